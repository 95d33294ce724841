#pragma once

#include "kernels/weights/cells.h"

namespace anygemm {

/// The scales that a loop applies to its integer sums, one group of k at a time.
class GroupScales {
 public:
  GroupScales(const GemmKernel& kernel, const Tile& tile)
      : format_(std::get<PackedSpec>(kernel.b).format),
        cells_(format_, window_of(kernel, tile, Port::B, kCell)) {}

  /// Those of four columns. The corner is as for the operand B.
  shader::Value fetch(const Corner& corner) const {
    shader::Value scales = cells_.terms(Term::Scale, corner);
    if (!cells_.overhangs_k()) return scales;
    // Past the end, A is zero but its zero point is not.
    return shader::let("scales", select(corner.step + corner.k < cells_.layout().padded_k(), scales,
                                        shader::zero(scales.type())));
  }

  /// What fetch() gave, four f32 for each call.
  shader::Values decode(const shader::Values& fetched) const {
    shader::Values scales = unpack_all(format_.quantization->table(Term::Scale)->type,
                                       flatten(fetched), 4 * fetched.size());
    for (shader::Value& scale : scales) scale = shader::let("scale", scale);
    return scales;
  }

 private:
  WeightFormat format_;
  Cells cells_;
};

}  // namespace anygemm
