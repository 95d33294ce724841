#pragma once

#include <array>

#include "core/integers.h"

namespace anygemm {

/// The values are those of the C ABI's ag_type.
enum class DType { F32 = 1, F16, BF16, I8, U8, I32 };

constexpr u32 size_of(DType type) {
  switch (type) {
    case DType::F16:
    case DType::BF16: return 2;
    case DType::I8:
    case DType::U8: return 1;
    default: return 4;
  }
}

/// Elements in one 32-bit word.
constexpr u32 per_word(DType type) { return 4 / size_of(type); }

constexpr bool is_float(DType type) { return type <= DType::BF16; }

constexpr bool is_byte(DType type) { return size_of(type) == 1; }
/// The least value of a type of bytes.
constexpr int lowest_of(DType type) { return type == DType::I8 ? -128 : 0; }

constexpr const char* name_of(DType type) {
  constexpr std::array kNames{"f32", "f16", "bf16", "i8", "u8", "i32"};
  return kNames.at(static_cast<size_t>(type) - 1);
}

}  // namespace anygemm
