#include "shader/builder.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.h"

namespace anygemm::shader {
namespace {

struct Builder {
  Kernel kernel;
  std::vector<Statement> block;  ///< The innermost open block.
  std::map<std::string, u32, std::less<>> name_uses;
};

// Ambient, so that kernel code need not thread a builder through every expression.
thread_local Builder* current = nullptr;

Value leaf(Expr expr) { return Value(std::make_shared<const Expr>(std::move(expr))); }

Value named(std::string name, Type type, u32 alignment = 1) {
  return leaf({.op = Op::Name, .type = type, .name = std::move(name), .alignment = alignment});
}

Value fresh_name(std::string_view hint, Type type, u32 alignment = 1) {
  const u32 uses = current->name_uses[std::string(hint)]++;
  return uses == 0 ? named(std::string(hint), type, alignment)
                   : fresh_name(concat(hint, "_", uses), type, alignment);
}

void emit(Action action, const Values& operands, const Body& body = nullptr) {
  Statement statement{.action = action};
  for (const Value& operand : operands) statement.operands.push_back(operand.expr());
  if (body) {
    std::vector<Statement> outer = std::exchange(current->block, {});
    body();
    statement.body = std::exchange(current->block, std::move(outer));
  }
  current->block.push_back(std::move(statement));
}

void assign(Action action, const Value& target, const Value& value) {
  ensure(target.type() == value.type(), "an assignment keeps the type");
  emit(action, {target, value});
}

Value builtin(Builtin which) {
  if (which >= Builtin::Subgroup) current->kernel.uses_subgroups = true;
  return leaf({.op = Op::Builtin, .type = kU32, .bits = static_cast<u32>(which)});
}

Value declare_buffer(std::string_view hint, u32 binding, Type element, bool writable,
                     bool by_address, ImageDecl image = {}) {
  for (const BufferDecl& known : current->kernel.buffers) {
    if (known.binding == binding && known.element == element && known.by_address == by_address) {
      return named(known.name, element);
    }
  }
  Value name = fresh_name(hint, element);
  current->kernel.buffers.push_back(
      {name.expr()->name, element, binding, writable, by_address, image});
  return name;
}

}  // namespace

Kernel build(u32 invocations, const Body& body) {
  Builder builder{.kernel = {.invocations = invocations}};
  const std::unique_ptr<Builder, void (*)(Builder*)> scope(current = &builder,
                                                           [](Builder*) { current = nullptr; });
  body();
  builder.kernel.body = std::move(builder.block);
  return std::move(builder.kernel);
}

Value let(std::string_view name, const Value& value) {
  if (value.expr()->op == Op::Constant) return value;
  const auto [variable, constant] = value.split_constant();
  const Value result = fresh_name(name, value.type(), variable.expr()->alignment);
  emit(Action::Let, {result, variable});
  return constant == 0 ? result : result + constant;
}

Value precisely(std::string_view name, const Value& value) {
  Value result = fresh_name(name, value.type());
  emit(Action::Precise, {result, value});
  return result;
}

Value opaque(u32 constant) { return builtin(Builtin::GroupZ) * invocation_index() + constant; }

Var::Var(std::string_view name, const Value& initial) : Value(fresh_name(name, initial.type())) {
  emit(Action::Declare, {*this, initial});
}

Var::Var(std::string_view name, Type type) : Value(fresh_name(name, type)) {
  emit(Action::Declare, {*this});
}

void Var::set(const Value& value) const { assign(Action::Assign, *this, value); }

void Var::set_element(u32 index, const Value& value) const {
  assign(Action::Assign, (*this)[index], value);
}

Array Array::input(std::string_view name, u32 binding, Type element, bool by_address) {
  return Array(declare_buffer(name, binding, element, false, by_address));
}

Array Array::output(std::string_view name, u32 binding, Type element, bool by_address) {
  return Array(declare_buffer(name, binding, element, true, by_address));
}

Array Array::image(std::string_view name, u32 binding, ImageDecl image, bool writable) {
  const Type texel{image.component == Scalar::U32 ? Scalar::U32 : Scalar::F32, 4};
  return Array(declare_buffer(name, binding, texel, writable, false, image));
}

Array Array::shared(std::string_view name, Type element, u32 count) {
  const Value array = fresh_name(name, element);
  current->kernel.shared.push_back({array.expr()->name, element, count});
  return Array(array);
}

Value Array::at(const Value& index) const {
  ensure(index.type().scalar == Scalar::U32, "an index is unsigned");
  const auto [variable, constant] = index.split_constant();
  return leaf({.op = Op::Index,
               .type = element(),
               .operands = {name_.expr(), variable.expr()},
               .bits = constant});
}

Value Array::load(const Value& index) const {
  return let(concat("from_", name_.expr()->name), at(index));
}

void Array::store(const Value& index, const Value& value) const {
  assign(Action::Assign, at(index), value);
}

void Array::atomic_and(const Value& index, const Value& value) const {
  assign(Action::AtomicAnd, at(index), value);
}

void Array::atomic_or(const Value& index, const Value& value) const {
  assign(Action::AtomicOr, at(index), value);
}

Value Array::increment(const Value& index) const {
  Value old = fresh_name("old", kU32);
  emit(Action::Increment, {old, at(index)});
  return old;
}

Value Array::load_matrix(Type type, const Value& offset, u32 stride, Major major) const {
  const Var matrix("fragment", type);
  emit(Action::MatrixLoad, {matrix, name_, offset, stride, boolean(major == Major::Column)});
  return Value(matrix.expr());
}

void Array::store_matrix(const Value& matrix, const Value& offset, u32 stride, Major major) const {
  emit(Action::MatrixStore, {matrix, name_, offset, stride, boolean(major == Major::Column)});
}

Value parameter(u32 id, std::string_view name, Type type) {
  std::vector<ParameterDecl>& parameters = current->kernel.parameters;
  if (std::ranges::count(parameters, id, &ParameterDecl::id) == 0) {
    parameters.push_back({std::string(name), type, id});
  }
  return named(concat("params.", name), type);
}

Value invocation_index() { return builtin(Builtin::Invocation); }

Value workgroup_index() { return builtin(Builtin::GroupX); }

Value subgroup_index() { return builtin(Builtin::Subgroup); }
Value lane_index() { return builtin(Builtin::Lane); }

void when(const Value& condition, const Body& body) {
  const std::optional<u32> known = condition.known();
  if (!known) {
    emit(Action::If, {condition}, body);
  } else if (*known != 0) {
    body();
  }
}

void loop(std::string_view counter, const Value& begin, const Value& end, const Value& step,
          const std::function<void(const Value&)>& body, Unroll unroll) {
  const Value name = fresh_name(counter, kU32);
  emit(Action::For, {name, begin, end, step, boolean(unroll == Unroll::Never)},
       [&] { body(name); });
}

void break_if(const Value& condition) {
  when(condition, [] { emit(Action::Break, {}); });
}

void return_if(const Value& condition) {
  when(condition, [] { emit(Action::Return, {}); });
}

void barrier() { emit(Action::Barrier, {}); }

}  // namespace anygemm::shader
