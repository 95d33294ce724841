// Statements and declarations of the kernel language. Each call appends to the kernel that
// build() is making on this thread. A C++ loop therefore unrolls, and loop() does not.
#pragma once

#include <functional>
#include <string_view>

#include "shader/value.h"

namespace anygemm::shader {

using Body = std::function<void()>;

Kernel build(u32 invocations, const Body& body);

/// Evaluates `value` here, once, and names it.
Value let(std::string_view name, const Value& value);

/// The same, and forbids the compiler to rearrange its arithmetic, for a difference that must be
/// taken before anything else.
Value precisely(std::string_view name, const Value& value);

/// A constant that the compiler cannot see through, and so keeps in a register.
Value opaque(u32 constant);

/// A variable. Used as a Value, it is read where that expression is finally used.
class Var : public Value {
 public:
  Var(std::string_view name, const Value& initial);
  Var(std::string_view name, Type type);

  void set(const Value& value) const;
  void set_element(u32 index, const Value& value) const;
};

enum class Major { Row, Column };

/// A storage buffer, an image or an array in shared memory.
class Array {
 public:
  static Array input(std::string_view name, u32 binding, Type element, bool by_address = false);
  static Array output(std::string_view name, u32 binding, Type element, bool by_address = false);
  static Array image(std::string_view name, u32 binding, ImageDecl image, bool writable);
  static Array shared(std::string_view name, Type element, u32 count);

  const Type& element() const { return name_.type(); }
  Value load(const Value& index) const;
  void store(const Value& index, const Value& value) const;
  void atomic_and(const Value& index, const Value& value) const;
  void atomic_or(const Value& index, const Value& value) const;

  /// Atomically, in shared memory. Gives the old value.
  Value increment(const Value& index) const;
  /// Offset and stride count the array's elements, and are the same in all lanes.
  Value load_matrix(Type type, const Value& offset, u32 stride, Major major) const;
  void store_matrix(const Value& matrix, const Value& offset, u32 stride, Major major) const;

 private:
  explicit Array(Value name) : name_(std::move(name)) {}
  Value at(const Value& index) const;

  Value name_;
};

/// A value from the host. Asking for the same id twice declares it once.
Value parameter(u32 id, std::string_view name, Type type);

Value invocation_index();
Value workgroup_index();
Value subgroup_index();
Value lane_index();

/// A driver that unrolls a loop which already fills the registers makes it spill.
enum class Unroll { IfTheDriverLikes, Never };

void when(const Value& condition, const Body& body);
void loop(std::string_view counter, const Value& begin, const Value& end, const Value& step,
          const std::function<void(const Value&)>& body, Unroll unroll = Unroll::IfTheDriverLikes);
void break_if(const Value& condition);
void return_if(const Value& condition);
/// Waits for the whole workgroup, and makes its writes to shared memory visible.
void barrier();

}  // namespace anygemm::shader
