// Packed weights that one binding cannot hold lie in several buffers.
#pragma once

#include "core/caps.h"
#include "core/weight_format.h"

namespace anygemm {

/// Some whole matrices of a set of weights, or else some rows of one.
struct Panel {
  u32 first_matrix = 0;
  u32 first_row = 0;
  WeightFormat format;
};

/// By matrix, and then by row. The first is the largest.
std::vector<Panel> panels_of(const WeightFormat& format, const DeviceCaps& caps);

/// The rows (m) and columns (n) of texels that weights take in an image.
Extent image_size(const WeightFormat& format);

/// Whether the weights fit in one of this device's images.
bool fits_in_image(const WeightFormat& format, const DeviceCaps& caps);

}  // namespace anygemm
