#pragma once

#include "plan/staging.h"
#include "plan/workload.h"

namespace anygemm {

/// Predicts one call's time from a model of the device.
class CostModel {
 public:
  CostModel(const Problem& problem, const Staging& staging, const GemmKernel& kernel,
            const DeviceCaps& caps);

  double microseconds(u32 splits) const;

 private:
  const Problem& problem_;
  const Staging& staging_;
  const GemmKernel& kernel_;
  const DeviceCaps& caps_;
  Workload work_;
};

}  // namespace anygemm
