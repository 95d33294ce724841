// The C++ handles as Python classes. Shapes, broadcasting and NumPy's types are left to Python.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "anygemm/anygemm.hpp"

namespace nb = nanobind;
using namespace nb::literals;

namespace {

using Sizes = std::vector<uint64_t>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;
template <class Byte>
using Bytes = nb::ndarray<Byte, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const ag::Error& error) {
    PyObject* type = error.status() == AG_OUT_OF_MEMORY ? PyExc_MemoryError : PyExc_RuntimeError;
    if (error.status() <= AG_UNSUPPORTED) type = PyExc_ValueError;
    PyErr_SetString(type, error.what());
  }
}

/// A longer list is cut short here, and refused by the library for its rank.
void copy_batch(const Sizes& sizes, std::span<uint64_t> to) {
  std::copy_n(sizes.begin(), std::min(sizes.size(), to.size()), to.begin());
}

ag_slice slice_of(const ag::Buffer* buffer) { return buffer ? buffer->slice() : ag_slice{}; }

void define_memory(nb::module_& module) {
  nb::class_<ag::Device>(module, "Device")
      .def(nb::new_([] { return ag::Device(ag::options_from_environment()); }))
      .def_prop_ro("name", [](const ag::Device& self) { return std::string(self.info().name); })
      .def("finish", &ag::Device::finish, Unlocked());

  nb::class_<ag::Buffer>(module, "Buffer")
      .def(nb::init<const ag::Device&, uint64_t>())
      .def(
          "write",
          [](const ag::Buffer& self, const Bytes<const uint8_t>& data) {
            self.write(std::span(data.data(), data.size()));
          },
          Unlocked())
      .def(
          "read",
          [](const ag::Buffer& self, const Bytes<uint8_t>& data) {
            ag::check(ag_buffer_read(self.get(), 0, data.data(), data.size()));
          },
          Unlocked());

  nb::class_<ag_matrix>(module, "Matrix")
      .def(nb::new_([](ag_type type, uint64_t row_stride, uint64_t column_stride,
                       const Sizes& batch_strides) {
        ag_matrix matrix{type, 0, row_stride, column_stride};
        copy_batch(batch_strides, matrix.batch_stride);
        return matrix;
      }));
}

void define_weights(nb::module_& module) {
  nb::class_<ag_weights_desc>(module, "WeightsDesc")
      .def(nb::init<>())
      .def_rw("n", &ag_weights_desc::n)
      .def_rw("k", &ag_weights_desc::k)
      .def_rw("count", &ag_weights_desc::count)
      .def_rw("values", &ag_weights_desc::values);

  nb::class_<ag::Weights>(module, "Weights")
      .def(nb::new_([](const ag::Device& device, const ag_weights_desc& desc,
                       const ag::Buffer& values) {
        const nb::gil_scoped_release unlocked;
        return ag::Weights(device, desc, {values.slice()});
      }))
      .def_prop_ro("size", &ag::Weights::size);
}

void define_plans(nb::module_& module) {
  nb::class_<ag_gemm>(module, "Gemm")
      .def(nb::new_([](const Sizes& batch, uint64_t m, uint64_t n, uint64_t k) {
        ag_gemm gemm{.m = m, .n = n, .k = k, .batch_rank = static_cast<uint32_t>(batch.size())};
        copy_batch(batch, gemm.batch);
        return gemm;
      }))
      .def_rw("a", &ag_gemm::a)
      .def_rw("b", &ag_gemm::b)
      .def_rw("c", &ag_gemm::c)
      .def_rw("out", &ag_gemm::out)
      .def_rw("alpha", &ag_gemm::alpha)
      .def_rw("beta", &ag_gemm::beta)
      .def_rw("activation", &ag_gemm::activation)
      .def_rw("flags", &ag_gemm::flags);

  nb::class_<ag::Plan>(module, "Plan")
      .def(nb::new_([](const ag::Device& device, ag_gemm gemm, const ag::Weights* weights,
                       const std::string& route) {
             const nb::gil_scoped_release unlocked;
             gemm.weights = weights ? weights->get() : nullptr;
             ag::check(ag_route_from_name(route.c_str(), &gemm.route));
             return ag::Plan(device, gemm);
           }),
           "device"_a, "gemm"_a, "weights"_a.none(), "route"_a)
      .def_prop_ro("route",
                   [](const ag::Plan& self) { return ag_route_name(self.info().tactic.route); })
      .def("explain", [](const ag::Plan& self) { return self.explain(); })
      .def(
          "run",
          [](const ag::Plan& self, const ag::Buffer& a, const ag::Buffer* b,
             const ag::Weights* weights, const ag::Buffer* c, const ag::Buffer& out) {
            self.bind({.a = a.slice(),
                       .b = slice_of(b),
                       .c = slice_of(c),
                       .out = out.slice(),
                       .weights = weights ? weights->get() : nullptr})
                .run();
          },
          "a"_a, "b"_a.none(), "weights"_a.none(), "c"_a.none(), "out"_a, Unlocked());
}

}  // namespace

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature.
  nb::set_leak_warnings(false);  // Cached plans live until the interpreter is gone.
  nb::register_exception_translator(translate);
  module.attr("version") = ag_version();
  define_memory(module);
  define_weights(module);
  define_plans(module);
}
