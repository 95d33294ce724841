#include "host/audit.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/text.h"

namespace anygemm {
namespace {

using namespace shader;
using Number = std::optional<u32>;  ///< Nothing, if it depends on data.

Number calculate(Op op, u32 a, u32 b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return b != 0 ? Number(a / b) : std::nullopt;
    case Op::Modulo: return b != 0 ? Number(a % b) : std::nullopt;
    case Op::ShiftLeft: return a << (b % 32);
    case Op::ShiftRight: return a >> (b % 32);
    case Op::BitAnd:
    case Op::And: return a & b;
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::Less: return a < b;
    case Op::LessEqual: return a <= b;
    case Op::Equal: return a == b;
    case Op::Below: return a < b ? Number(a) : std::nullopt;
    case Op::Min: return std::min(a, b);
    case Op::Max: return std::max(a, b);
    default: return std::nullopt;
  }
}

struct Auditor {
  std::array<u32, 5> builtins;
  std::unordered_map<std::string, Number> names;
  std::unordered_map<std::string, u64> lengths;
  std::string fault;
  bool reads_routes = false;  ///< If so, some addresses depend on data.

  bool breaking = false;

  Number value(const Expr& e) {
    if (e.type != kU32 && e.type != kBool) return std::nullopt;
    if (e.op == Op::Constant) return e.bits;
    if (e.op == Op::Builtin) return builtins.at(e.bits);
    if (e.op == Op::Name) return names[e.name];
    if (e.op == Op::Index || e.operands.size() < 2) return std::nullopt;
    const Number a = value(*e.operands[0]);
    if (!a) return a;
    if (e.op == Op::Select) return value(*e.operands[*a != 0 ? 1 : 2]);
    const Number b = value(*e.operands[1]);
    return b ? calculate(e.op, *a, *b) : b;
  }

  void check(const std::string& array, const Expr& index, u64 beyond) {
    const Number first = value(index);
    if (!first && reads_routes) return;
    if (first && *first + beyond < lengths.at(array)) return;
    fault = concat(array, "[", first ? concat(*first + beyond) : "?", "] of ", lengths.at(array));
  }

  void check_matrix(const Statement& s) {
    const Type& type = s.operands[0]->type;
    const bool by_columns = s.operands[4]->bits != 0;
    const u32 lines = by_columns ? type.columns : type.rows;
    const u32 size = s.operands[1]->type.bytes();
    const u32 line_bytes = (by_columns ? type.rows : type.columns) * Type{type.scalar}.bytes();
    const u32 stride = s.operands[3]->bits;
    check(s.operands[1]->name, *s.operands[2], (lines - 1) * stride + (line_bytes - 1) / size);
    if ((value(*s.operands[2]).value_or(1) | stride) * size % std::min(line_bytes, 16U) != 0) {
      fault = "a misaligned matrix";
    }
  }

  /// Returns whether to go on.
  bool run(const Statement& s) {
    for (const ExprPtr& e : s.operands) {
      if (e->op == Op::Index) check(e->operands[0]->name, *e->operands[1], e->bits);
    }
    if (s.action == Action::MatrixLoad || s.action == Action::MatrixStore) {
      check_matrix(s);
    } else if (s.action == Action::If) {
      const Number condition = value(*s.operands[0]);
      // A return that depends on data may not be taken.
      return condition == 0U || run(s.body) || (!condition && fault.empty());
    } else if (s.action == Action::For) {
      const u32 end = value(*s.operands[2]).value_or(0);
      for (u32 i = value(*s.operands[1]).value_or(end); i < end;
           i += value(*s.operands[3]).value()) {
        names[s.operands[0]->name] = i;
        if (!run(s.body)) return std::exchange(breaking, false);
      }
    } else if (s.action == Action::Break) {
      breaking = true;
      return false;
    } else if (s.operands.size() == 2 && s.operands[0]->op == Op::Name &&
               s.operands[0]->type.scalar <= Scalar::U32) {
      names[s.operands[0]->name] = value(*s.operands[1]);
    }
    return s.action != Action::Return && fault.empty();
  }

  bool run(const std::vector<Statement>& block) {
    return std::ranges::all_of(block, [&](const Statement& statement) { return run(statement); });
  }
};

}  // namespace

std::string audit(const Kernel& kernel, const Dispatch& dispatch, u32 subgroup_size, u32 workgroup,
                  u32 invocation) {
  Auditor auditor{
      {invocation, workgroup, 0, invocation / subgroup_size, invocation % subgroup_size}};
  for (const ParameterDecl& parameter : kernel.parameters) {
    auditor.names["params." + parameter.name] = dispatch.params.at(parameter.id);
  }
  for (const SharedDecl& array : kernel.shared) auditor.lengths[array.name] = array.count;
  for (const BufferDecl& buffer : kernel.buffers) {
    const u64 bytes = dispatch.ranges.at(buffer.binding).value_or(Range{}).size;
    auditor.reads_routes |= buffer.name == "ids" || buffer.name == "routes";
    auditor.lengths[buffer.name] = bytes / buffer.element.bytes();
  }
  auditor.run(kernel.body);
  return auditor.fault;
}

}  // namespace anygemm
