#pragma once

#include <gmock/gmock.h>

#include <array>

#include "check/trial.h"

// Each backend's own tests define these. Of the implementations under test, wgpu-native lacks
// matrices.
ag_backend tested_backend();
bool has_matrices();

ag_device_options test_options(const char* profile = nullptr);
/// The same, held to the least that the backend's API promises.
ag_device_options minimal_options();

/// The library's own device, shared by all tests.
const ag::Device& device();

/// The routes that it must have, the fastest last.
std::vector<ag_route> routes();

check::Formula always(double value);

/// A row-major product of two live operands.
check::Case dense_case(ag_type type, uint64_t m, uint64_t n, uint64_t k);

/// q4gsw weights that all equal `code` - 8, with f16 activations and f32 output.
check::Case uniform_q4_case(uint64_t m, uint64_t n, uint64_t k, int code);

/// Checks every output of the last run for equality.
void expect_output(const check::Trial& trial, const check::Formula& expected);

/// Runs a case on each route that can serve its types, and expects exactly these outputs.
void expect_exactly(check::Case spec, const check::Formula& expected);

/// Expects a call to fail with this status, and a message that has these words.
void expect_error(ag_status status, const std::string& words, const std::function<void()>& call);
