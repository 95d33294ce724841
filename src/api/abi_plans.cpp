// The C ABI: plans and jobs.
#include "api/arguments.h"
#include "api/convert.h"
#include "api/explain.h"
#include "plan/views.h"

using namespace anygemm;

namespace {

std::span<const BufferPtr> panels_for(const ag_plan& plan, const ag_weights* given) {
  if (!plan.problem.weights) return {};
  const ag_weights& weights = deref(given, "args.weights");
  require(weights.device == plan.device, "args.weights belong to another device");
  if (weights.format != *plan.problem.weights) {
    fail(Status::InvalidArgument, "args.weights are ", describe(weights.format),
         ", and the plan is for ", describe(*plan.problem.weights));
  }
  return weights.panels;
}

ag_slice slice_of(const ag_args& args, Arg arg) {
  const std::array slices{
      args.a,        args.b,          args.c,  args.a_scales, args.a_zero_points,
      args.residual, args.expert_ids, args.out};
  return slices.at(static_cast<size_t>(arg));
}

ag_job bind(const ag_plan& plan, const ag_args& args) {
  Problem problem = plan.problem;
  if (plan.variable_m) {
    require(args.m == 0 || (args.m >= problem.min_m && args.m <= problem.m), "args.m is ", args.m,
            ", and the plan is for ", problem.min_m, " to ", problem.m, " rows");
    problem.m = args.m;
  }
  if (problem.empty()) return {plan.device};

  Arguments arguments(plan.device);
  for_each_view(problem, [&](Arg arg, const View& view) {
    arguments.add(arg, name_of(arg), slice_of(args, arg), sized(problem, arg, view));
  });
  if (args.workspace.buffer != nullptr) {
    arguments.add_bytes(Arg::Workspace, "workspace", args.workspace,
                        plan.product.workspace_bytes());
  }
  arguments.check_overlaps();
  return {plan.device, plan.product.bind(*plan.device, problem.m, arguments.buffers(),
                                         arguments.offsets(), panels_for(plan, args.weights))};
}

}  // namespace

ag_gemm ag_gemm_dense(ag_type type, uint64_t m, uint64_t n, uint64_t k) {
  return {.m = m,
          .n = n,
          .k = k,
          .a = {type, 0, k, 1},
          .b = {type, 0, n, 1},
          .out = {type, 0, n, 1},
          .alpha = 1,
          .beta = 1,
          .a_affine = {1, 0},
          .b_affine = {1, 0},
          .out_affine = {1, 0}};
}

ag_gemm ag_gemm_linear(ag_type type, uint64_t m, const ag_weights* weights) {
  const WeightFormat format = weights != nullptr ? weights->format : WeightFormat{};
  ag_gemm gemm = ag_gemm_dense(type, m, format.n / (format.gated ? 2 : 1), format.k);
  gemm.b = {};
  gemm.weights = weights;
  return gemm;
}

ag_gemm ag_gemm_backward(ag_type type, uint64_t m, const ag_weights* weights) {
  ag_gemm gemm = ag_gemm_linear(type, m, weights);
  std::swap(gemm.n, gemm.k);
  std::swap(gemm.a, gemm.out);
  gemm.backward = 1;
  return gemm;
}

ag_gemm ag_gemm_weight_gradient(ag_type type, uint64_t m, uint64_t n, uint64_t k) {
  ag_gemm gemm = ag_gemm_dense(type, n, k, m);
  gemm.a = {type, 0, 1, n};
  return gemm;
}

ag_status ag_gemm_tactics(const ag_device* device, const ag_gemm* gemm, ag_tactic* tactics,
                          size_t capacity, size_t* count) {
  return guard([&] {
    const Device& owner = *deref(device, "device").device;
    const Problem problem = Cuts(to_problem(deref(gemm, "gemm")), *owner.caps()).first();
    to_c_list(rank(problem, *owner.caps(), to_request(*gemm, owner)).tactics, tactics, capacity,
              count);
  });
}

ag_status ag_device_prefer(ag_device* device, const ag_gemm* gemm) {
  return guard([&] {
    Device& owner = *deref(device, "device").device;
    const Problem problem = Cuts(to_problem(deref(gemm, "gemm")), *owner.caps()).first();
    require(gemm->tactic != nullptr, "gemm.tactic is NULL");
    const Request request = to_request(*gemm, owner);
    owner.prefer(tuning_key(problem, request.route ? request.route : owner.forced_route()),
                 rank(problem, *owner.caps(), request).tactics[0].tactic);
  });
}

ag_status ag_plan_create(ag_device* device, const ag_gemm* gemm, ag_plan** plan) {
  return guard([&] {
    const DevicePtr& owner = deref(device, "device").device;
    const Problem problem = to_problem(deref(gemm, "gemm"));
    hand_over(
        {owner, problem, gemm->min_m != 0, Product(*owner, problem, to_request(*gemm, *owner))},
        plan, "plan");
  });
}

void ag_plan_destroy(ag_plan* plan) { delete plan; }

ag_status ag_plan_get_info(const ag_plan* plan, ag_plan_info* info) {
  return guard([&] {
    const Product& self = deref(plan, "plan").product;
    deref(info, "info") = {to_c(self.first().plan.variants.back().estimate),
                           self.workspace_bytes()};
  });
}

ag_status ag_plan_explain(const ag_plan* plan, int with_source, const char** text) {
  return guard([&] {
    thread_local std::string latest;
    latest = explain(deref(plan, "plan"), with_source != 0);
    deref(text, "text") = latest.c_str();
  });
}

ag_status ag_plan_bind(const ag_plan* plan, const ag_args* args, ag_job** job) {
  return guard([&] { hand_over(bind(deref(plan, "plan"), deref(args, "args")), job, "job"); });
}

void ag_job_destroy(ag_job* job) { delete job; }

size_t ag_job_step_count(const ag_job* job) { return job != nullptr ? job->steps.size() : 0; }

ag_status ag_job_step(const ag_job* job, size_t index, ag_job** step) {
  return guard([&] {
    const ag_job& self = deref(job, "job");
    require(index < self.steps.size(), "index is ", index, ", and the job has ", self.steps.size(),
            " steps");
    hand_over({self.device, {self.steps[index]}}, step, "step");
  });
}

ag_status ag_job_run(const ag_job* job) {
  return guard([&] {
    const ag_job& self = deref(job, "job");
    self.device->run(self.steps);
  });
}

ag_status ag_job_time(const ag_job* const* jobs, size_t count, uint32_t calls,
                      double* microseconds) {
  return guard([&] {
    require(jobs != nullptr && count > 0, "there are no jobs to time");
    double& result = deref(microseconds, "microseconds");
    std::vector<Job> cycle;
    for (const ag_job* job : std::span(jobs, count)) {
      cycle.push_back(deref(job, "a job").steps);
      require(job->device == jobs[0]->device, "the jobs belong to different devices");
    }
    result = jobs[0]->device->queue().time(cycle, calls);
  });
}
