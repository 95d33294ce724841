#pragma once

#include "plan/staging.h"
#include "plan/workload.h"

namespace anygemm {

/// Predicts one call's time from a model of the device. The planner only compares such times.
class CostModel {
 public:
  /// `problem` gives the sizes, and the others say how it is run.
  CostModel(const Problem& problem, const Staging& staging, const GemmKernel& kernel,
            const DeviceCaps& caps);

  double microseconds(u32 splits) const;

 private:
  /// The workgroups that fit on one core.
  double most_resident() const;

  // These give cycles, with `resident` workgroups on each of `cores` cores.
  double step(double resident, double cores) const;
  double wave(double resident, double cores, u32 splits) const;
  /// The dispatches before and after the product.
  double passes(u32 splits) const;

  const Problem& problem_;
  const Staging& staging_;
  const GemmKernel& kernel_;
  const DeviceCaps& caps_;
  Workload work_;
  Extent tile_;
  double rows_;  ///< Of a tile, that exist.
  double tiles_m_;
  double tiles_n_;
};

}  // namespace anygemm
