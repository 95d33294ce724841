#pragma once

#include "api/device.h"
#include "plan/pieces.h"

namespace anygemm {

/// A planned product: its pieces, each with its plan and pipelines.
class Product {
 public:
  struct Part {
    Problem problem;
    /// The device's, less any route whose kernel would not compile.
    std::shared_ptr<const DeviceCaps> caps;
    Plan plan;
    std::vector<PipelinePtr> pipelines;
  };

  Product(Device& device, const Problem& problem, const Request& request);

  /// That of the first and largest piece.
  const Part& first() const { return parts_.front(); }
  const std::vector<Part>& parts() const { return parts_; }
  u64 piece_count() const { return piece_count_; }
  u64 workspace_bytes() const;

  /// `weights` holds the panels, if there are weights.
  Job bind(Device& device, u64 m, const ArgBuffers& arguments, const ArgOffsets& starts,
           std::span<const BufferPtr> weights) const;

 private:
  Cuts cuts_;
  std::vector<Part> parts_;
  std::map<Piece::Key, size_t> part_of_;
  u64 piece_count_ = 0;
};

}  // namespace anygemm
