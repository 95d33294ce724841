// JavaScript's values, read and written by name.
#pragma once

#include <emscripten/val.h>

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "core/error.h"
#include "core/integers.h"

namespace anygemm::js {

using emscripten::val;

/// A value with the name that messages give it. Conversions check its type.
class Field {
 public:
  Field(val value, std::string name) : value_(std::move(value)), name_(std::move(name)) {}

  explicit operator bool() const { return !value_.isUndefined(); }
  const val& value() const { return value_; }

  void read(bool& target) const;
  void read(float& target) const;
  void read(int32_t& target) const;
  void read(u32& target) const;
  void read(u64& target) const;
  void read(std::string& target) const;
  /// Gives the length of the array.
  u32 read_list(std::span<u64> target) const;

  template <class T>
  T as() const {
    T result{};
    read(result);
    return result;
  }

  /// Leaves the target alone if the value is undefined.
  template <class T>
  void update(T& target) const {
    if (*this) read(target);
  }

  /// Whether it is true, and neither false nor undefined.
  bool is_set() const { return *this && as<bool>(); }

  /// Where a string lies among `names`.
  u32 choice(std::span<const char* const> names) const;

  /// An object that an earlier call handed out.
  template <class Handle>
  Handle* handle() const {
    return reinterpret_cast<Handle*>(as<u32>());
  }

  void expect(bool condition, std::string_view expected) const;

 private:
  friend class Fields;
  double whole_number(double least, double most) const;

  val value_;
  std::string name_;
};

/// An object whose properties are being read. Undefined counts as an empty one.
class Fields {
 public:
  explicit Fields(const Field& object);

  Field operator[](const char* key);
  /// Refuses any property that was never asked for, since it is probably misspelt.
  void finish() const;

 private:
  Field object_;
  std::set<std::string> known_;
};

val object_of(std::initializer_list<std::pair<const char*, val>> properties);

/// Sizes cross as numbers, where Embind would make a BigInt.
inline val number(u64 value) { return val(static_cast<double>(value)); }

template <class Handle>
val handle_of(Handle* handle) {
  return number(reinterpret_cast<uintptr_t>(handle));
}

}  // namespace anygemm::js
