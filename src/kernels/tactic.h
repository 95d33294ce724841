#pragma once

#include <string>
#include <string_view>

#include "core/caps.h"

namespace anygemm {

const char* name_of(Route route);

/// Which operands pass through shared memory on their way to the multiplier.
enum class Staged { None, A, Both };

/// When the matrix route asks for the next step's operands. Early covers the most latency; late
/// reuses the registers that the step has just multiplied. Staged operands are always a step ahead,
/// in a second stage. InPlace is late, and takes a second barrier instead: steps can be twice as
/// deep.
enum class Prefetch { None, Early, Late, InPlace };

/// One way to run a product: a route, and how its work is cut up. A worker is a subgroup on the
/// matrix route and an invocation on the others.
struct Tactic {
  Route route = Route::Tiled;
  Extent tile;     ///< What one worker multiplies in one step.
  Extent workers;  ///< Workers in a workgroup, along each axis.
  Staged staged = Staged::None;
  Prefetch prefetch = Prefetch::None;
  u32 splits = 1;  ///< Workgroups that share the K of one tile.
  // Whether a pass first copies an operand into the workspace, in the layout that is read fastest.
  bool copy_a = false;
  bool copy_b = false;
  bool sorts = false;  ///< Whether a grouped product sorts its rows, or takes them one by one.

  /// What one workgroup multiplies in one step.
  Extent group_tile() const { return {tile.m * workers.m, tile.n * workers.n, tile.k * workers.k}; }
  auto operator<=>(const Tactic&) const = default;
};

/// For example "matrix:t64x64x32:w2x4x1:a:p1:s1", which ":copy-a", ":copy-b", ":copy-ab" or
/// ":sorted" may follow.
std::string name_of(const Tactic& tactic);
Tactic parse_tactic(std::string_view name);

}  // namespace anygemm
