// Cuts a product into pieces whose tensors a device can bind and a kernel can index.
#pragma once

#include <functional>

#include "core/problem.h"
#include "plan/dispatch.h"
#include "plan/panels.h"

namespace anygemm {

struct Piece {
  using Key = std::array<u64, kMaxBatchRank + 7>;

  Problem problem;       ///< What to plan. If the whole has a range of rows, so has this.
  u64 m = 0;             ///< The rows that it has in this call.
  ArgOffsets offsets{};  ///< From where each of the caller's arguments starts.
  size_t panel = 0;
  // The backward pass sums over panels, and carries the sums from one to the next in f32.
  bool reads_carry = false;   ///< As its c.
  bool writes_carry = false;  ///< As its out.

  /// Equal for pieces of one product that one plan can serve.
  Key key() const;
};

class Cuts {
 public:
  using Visitor = std::function<void(const Piece&)>;

  /// Throws if no cut makes the problem fit.
  Cuts(const Problem& whole, const DeviceCaps& caps);

  /// Visits the pieces of a call with `m` rows, in the order that they must run.
  void for_each(u64 m, const Visitor& visit) const;
  u64 carry_bytes() const;
  /// The first piece's problem. It stands for the whole when tactics are compared.
  Problem first() const;

 private:
  bool carries() const { return whole_.backward && largest_.k < whole_.k; }
  /// One of largest_'s sizes that must shrink, or null if all of its tensors fit.
  u64* oversized_axis(u64 most_bytes);
  using Index = std::array<u64, kMaxBatchRank>;
  /// Visits the pieces that start at one row of one matrix of the batch.
  void cut_columns(u64 m, u64 row, const Index& index, const Visitor& visit) const;
  /// Narrows a piece to one panel, and returns whether it has any part in it.
  bool take_panel(Piece& piece, u64 matrix) const;

  Problem whole_;
  Problem largest_;  ///< The first piece.
  std::vector<Panel> panels_;
};

}  // namespace anygemm
