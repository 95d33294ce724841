// What a kernel is once its C++ function has run: a tree that printers turn into source text.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "core/integers.h"

namespace anygemm::shader {

/// The first four exist everywhere. The rest are optional: see DeviceCaps.
enum class Scalar { Bool, U32, I32, F32, F16, BF16, I8, U16 };

enum class MatrixUse { None, A, B, Sum };

/// A scalar, a vector of `columns` scalars, or a matrix that a subgroup holds together.
struct Type {
  Scalar scalar = Scalar::U32;
  u32 columns = 1;
  u32 rows = 1;
  MatrixUse use = MatrixUse::None;

  u32 bytes() const { return columns * (scalar == Scalar::I8 ? 1 : scalar <= Scalar::F32 ? 4 : 2); }
  bool operator==(const Type&) const = default;
};

inline constexpr Type kBool{Scalar::Bool};
inline constexpr Type kU32{Scalar::U32};
inline constexpr Type kI32{Scalar::I32};
inline constexpr Type kF32{Scalar::F32};
inline constexpr Type kF16{Scalar::F16};
inline constexpr Type kF16x2{Scalar::F16, 2};

enum class Op {
  Constant,
  Name,
  Builtin,
  Index,    // array[index + bits]
  Element,  // of a vector, or of the share of a matrix that this lane holds
  Construct,
  Bitcast,
  Select,
  Below,  // operand 0, which is less than operand 1
  // Operators
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  ShiftLeft,
  ShiftRight,
  BitAnd,
  BitOr,
  BitXor,
  Less,
  LessEqual,
  Equal,
  And,
  // Functions
  Min,
  Max,
  Abs,
  Exp,
  Fma,
  Round,
  PackHalves,
  UnpackHalves,
  DotBytes,
  MatrixMultiplyAdd,
  MatrixLength,
};

/// A grid is one row of workgroups, so GroupZ is 0.
enum class Builtin { Invocation, GroupX, GroupZ, Subgroup, Lane };

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

struct Expr {
  Op op;
  Type type;
  std::vector<ExprPtr> operands;
  u32 bits = 0;  ///< A constant's bits, a Builtin, or the constant part of an index.
  std::string name;
  u32 alignment = 1;  ///< A power of two that is known to divide it.
};

enum class Action {
  Let,          // name, value
  Precise,      // name, value
  Declare,      // name, [value]
  Assign,       // target, value
  AtomicAnd,    // target, value
  AtomicOr,     // target, value
  Increment,    // name for the old value, target
  If,           // condition
  For,          // counter, begin, end, step, never_unroll
  Break,        //
  Return,       //
  Barrier,      //
  MatrixLoad,   // matrix, array, offset, stride, column_major
  MatrixStore,  // matrix, array, offset, stride, column_major
};

struct Statement {
  Action action;
  std::vector<ExprPtr> operands;
  std::vector<Statement> body;
};

/// Optional: the binding is an image, whose texels are indexed by vectors.
struct ImageDecl {
  u32 dimensions = 0;              ///< 0 for a buffer.
  Scalar component = Scalar::U32;  ///< As it is stored. F16 is read and written as F32.
};

/// A view of a storage buffer. A binding that is only read may have several.
struct BufferDecl {
  std::string name;
  Type element;
  u32 binding = 0;
  bool writable = false;
  bool by_address = false;  ///< Optional: reached through a pointer, in place of the binding.
  ImageDecl image;
};

struct SharedDecl {
  std::string name;
  Type element;
  u32 count = 0;
};

/// A 32-bit value that the host passes with each dispatch. `id` is the host's key for it.
struct ParameterDecl {
  std::string name;
  Type type;
  u32 id = 0;
};

struct Kernel {
  u32 invocations = 1;
  bool uses_subgroups = false;  ///< If so, they must be full and of the device's usual size.
  std::vector<BufferDecl> buffers;
  std::vector<SharedDecl> shared;
  std::vector<ParameterDecl> parameters;
  std::vector<Statement> body;

  std::set<u32> addressed_bindings() const {
    std::set<u32> bindings;
    for (const BufferDecl& buffer : buffers) {
      if (buffer.by_address) bindings.insert(buffer.binding);
    }
    return bindings;
  }
};

}  // namespace anygemm::shader
