#include "api/product.h"

#include <algorithm>

#include "api/job.h"
#include "plan/copies.h"
#include "plan/lowering.h"

namespace anygemm {
namespace {

/// The route of a variant whose main kernel will not compile, and why.
std::optional<std::pair<Route, std::string>> compile_fault(Device& device, const Plan& plan) {
  for (const Variant& variant : plan.variants) {
    try {
      if (variant.gemm) device.pipeline(plan.kernels[*variant.gemm]);
    } catch (const CompileError& error) {
      return std::pair(variant.estimate.tactic.route, error.what());
    }
  }
  return std::nullopt;
}

Product::Part make_part(Device& device, const Problem& problem, const Request& request) {
  for (Product::Part part{problem, device.caps()};;) {
    part.plan = make_plan(problem, *part.caps, request);
    // Whatever is too large for the device fails here, before the caller allocates it.
    const std::vector<Dispatch> dispatches = lower(part.plan, *part.caps, part.plan.problem.m, {});
    if (const auto fault = compile_fault(device, part.plan)) {
      if (request.route || request.tactic) throw CompileError(fault->second);
      device.add_notice(concat("a plan avoids ", name_of(fault->first), ": ", fault->second));
      auto caps = std::make_shared<DeviceCaps>(*part.caps);
      caps->faults.insert(*fault);
      if (caps->faults.size() == kRoutes.size()) throw CompileError(fault->second);
      part.caps = caps;
      continue;
    }
    part.pipelines = device.pipelines(part.plan.kernels);
    if (part.caps->exclusive_writes ||
        std::ranges::count(dispatches, kCopyKernel, &Dispatch::kernel) > 0) {
      device.pipeline(CopyKernel{});  // Lest binding compile it.
    }
    return part;
  }
}

}  // namespace

Product::Product(Device& device, const Problem& problem, const Request& request)
    : cuts_(problem, *device.caps()) {
  if (problem.empty()) parts_.push_back(make_part(device, problem, request));
  cuts_.for_each(problem.m, [&](const Piece& piece) {
    ++piece_count_;
    if (part_of_.emplace(piece.key(), parts_.size()).second) {
      parts_.push_back(make_part(device, piece.problem, request));
    }
  });
}

u64 Product::workspace_bytes() const {
  u64 most = 0;
  for (const Part& part : parts_) most = std::max(most, part.plan.workspace_bytes());
  return most;
}

Job Product::bind(Device& device, u64 m, const ArgBuffers& arguments, const ArgOffsets& starts,
                  std::span<const BufferPtr> weights) const {
  const BufferPtr carry = cuts_.carry_bytes() > 0 ? device.allocate(cuts_.carry_bytes()) : nullptr;
  JobBuilder job(device);
  cuts_.for_each(m, [&](const Piece& piece) {
    ArgBuffers buffers = arguments;
    ArgOffsets offsets = starts;
    for (size_t i = 0; i < kArgs; ++i) offsets[i] += piece.offsets[i];
    const auto use_carry = [&](Arg arg) {
      buffers[static_cast<size_t>(arg)] = carry;
      offsets[static_cast<size_t>(arg)] = 0;
    };
    if (piece.reads_carry) use_carry(Arg::C);
    if (piece.writes_carry) use_carry(Arg::Out);
    if (!weights.empty()) buffers[static_cast<size_t>(Arg::B)] = weights[piece.panel];

    const Part& part = parts_[part_of_.at(piece.key())];
    // Only a plan for one size is ever reshaped, so a smaller m means the same in both problems.
    const u64 rows = piece.m < piece.problem.m ? piece.m : part.plan.problem.m;
    job.add(lower(part.plan, *part.caps, rows, offsets), part.pipelines, std::move(buffers));
  });
  return job.take();
}

}  // namespace anygemm
