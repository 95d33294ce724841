#pragma once

#include "kernels/operands/operand.h"
#include "kernels/weights/layout.h"

namespace anygemm {

/// Loads the parts of packed weights. A corner's `outer` is n. One past an edge reads the nearest
/// cell inside instead.
class Cells {
 public:
  Cells(const WeightFormat& format, const Window& window);

  const Layout<shader::Value>& layout() const { return layout_; }
  /// Whether a step that is multiplied can reach past the padding.
  bool overhangs_k() const { return overhangs_k_; }

  /// The planes that hold `rows` rows of a cell.
  shader::Values planes(const Corner& corner, u32 rows) const;

  // Each of these is one load, of something that a cell's four rows have one each of.
  shader::Value high_words(const Corner& corner) const;
  /// For the k that lies `within` the cell.
  shader::Value terms(Term term, const Corner& corner, u32 within = 0) const;
  shader::Value channels(const shader::Value& n) const;
  shader::Value sums(const shader::Value& n) const;

 private:
  Corner clamped(const Corner& corner, u32 rows) const;
  shader::Value cell(const Corner& inside, u32 planes) const;
  /// Element `index` of the region that starts `region` vectors in.
  shader::Value load(u32 words, const shader::Value& region, const shader::Value& index) const;

  WeightFormat format_;
  Window window_;
  Layout<shader::Value> layout_;
  bool overhangs_n_;
  bool overhangs_k_;
};

}  // namespace anygemm
