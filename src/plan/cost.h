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
  /// For `resident` workgroups on each of `cores` cores to run from start to end.
  double wave_cycles(double resident, double cores, u32 splits) const;

  const Problem& problem_;
  const Staging& staging_;
  const GemmKernel& kernel_;
  const DeviceCaps& caps_;
  Workload work_;
  double tiles_m_;
  double tiles_n_;
};

}  // namespace anygemm
