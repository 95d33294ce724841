#include "plan/panels.h"

#include <algorithm>

#include "core/error.h"
#include "kernels/weights/layout.h"
#include "plan/dispatch.h"

namespace anygemm {
namespace {

/// A panel's source must fit in a binding too, and may be a little larger.
u64 most_panel_bytes(const DeviceCaps& caps) { return most_tensor_bytes(caps) / 4 * 3; }

}  // namespace

std::vector<Panel> panels_of(const WeightFormat& format, const DeviceCaps& caps) {
  const u64 most = most_panel_bytes(caps);
  if (packed_bytes(format) <= most) return {{.format = format}};

  // Gated weights have half as many rows in their source, which is cut at whole blocks too.
  const u32 unit = kBlock.outer * (format.gated ? 2 : 1);
  WeightFormat largest = format;
  largest.count = 1;
  if (const u64 bytes = packed_bytes(largest); bytes <= most) {
    largest.count = most / bytes;
  } else {
    largest.n = unit;
    largest.n *= most / packed_bytes(largest);
    if (largest.n == 0) {
      fail(Status::Unsupported, "k is ", format.k, ", and ", unit,
           " rows of such weights exceed this device's limit of ", most, " bytes");
    }
  }
  if (u64{ceil_div(format.count, largest.count)} * ceil_div(format.n, largest.n) > kMostPieces) {
    fail(Status::Unsupported, "the weights would need more than ", kMostPieces, " buffers");
  }

  std::vector<Panel> panels;
  for (u32 matrix = 0; matrix < format.count; matrix += largest.count) {
    for (u32 row = 0; row < format.n; row += largest.n) {
      Panel& panel = panels.emplace_back(Panel{matrix, row, format});
      panel.format.count = std::min(largest.count, format.count - matrix);
      panel.format.n = std::min(largest.n, format.n - row);
    }
  }
  return panels;
}

Extent image_size(const WeightFormat& format) {
  constexpr Extent kRun = Image::kRectangle;
  const auto columns =
      static_cast<u32>(ceil_div(packed_bytes(format) / kVectorBytes, kRun.volume()) * kRun.n);
  return {ceil_div(columns, kWeightsImage.width()) * kRun.m,
          std::min(columns, kWeightsImage.width())};
}

bool fits_in_image(const WeightFormat& format, const DeviceCaps& caps) {
  const u64 bytes = packed_bytes(format);
  return bytes > 0 && bytes <= most_panel_bytes(caps) &&
         image_size(format).m <= caps.max_image_side;
}

}  // namespace anygemm
