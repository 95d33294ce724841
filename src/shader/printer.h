#pragma once

#include <span>

#include "shader/ir.h"

namespace anygemm::shader {

/// What GLSL and WGSL write alike: operators, calls and blocks.
class Printer {
 public:
  virtual ~Printer() = default;

 protected:
  std::string expr(const Expr& e);
  std::string list(std::span<const ExprPtr> operands);
  /// An operand of `parent`, in brackets unless school arithmetic makes them needless.
  std::string nested(const Expr& child, Op parent, bool on_left = false);
  /// An Op::Index, in the usual syntax.
  std::string subscript(const Expr& e);
  /// The part of an Action::For that follows its counter's type.
  std::string loop_control(const Statement& s);
  std::string block(const std::vector<Statement>& statements, size_t depth = 1);

  virtual std::string type(const Type& type) = 0;
  /// Any expression whose syntax is the language's own; empty for the others.
  virtual std::string own_syntax(const Expr& e) = 0;
  /// A statement without its body or its semicolon.
  virtual std::string head(const Statement& s) = 0;
};

/// A constant, with no suffix unless it is unsigned.
std::string literal(const Expr& constant);

}  // namespace anygemm::shader
