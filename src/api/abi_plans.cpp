// The C ABI: plans and jobs.
#include "api/arguments.h"
#include "api/convert.h"
#include "api/explain.h"
#include "api/job.h"
#include "kernels/weights/layout.h"
#include "plan/lowering.h"

using namespace anygemm;

namespace {

void add_weights(Arguments& arguments, const WeightFormat& planned, const ag_weights* given) {
  const ag_weights& weights = deref(given, "args.weights");
  if (weights.format != planned) {
    fail(Status::InvalidArgument, "args.weights are ", describe(weights.format),
         ", and the plan is for ", describe(planned));
  }
  arguments.add_bytes(Arg::B, "weights", {&weights.storage}, packed_bytes(planned));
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
  arguments.add(Arg::A, "a", args.a, problem.sized_a());
  if (problem.weights) {
    add_weights(arguments, *problem.weights, args.weights);
  } else {
    arguments.add(Arg::B, "b", args.b, problem.sized_b());
  }
  if (problem.c) arguments.add(Arg::C, "c", args.c, problem.sized(*problem.c));
  if (problem.rows) {
    arguments.add(Arg::Scales, "a_scales", args.a_scales, problem.sized_rows(problem.rows->scales));
    arguments.add(Arg::Zeros, "a_zero_points", args.a_zero_points,
                  problem.sized_rows(problem.rows->zeros));
  }
  arguments.add(Arg::Out, "out", args.out, problem.sized(problem.out));

  // Only a plan for one size is ever reshaped, so a smaller m means the same in both problems.
  const u64 m = problem.m < plan.problem.m ? problem.m : plan.plan.problem.m;
  if (args.workspace.buffer != nullptr) {
    arguments.add_bytes(Arg::Workspace, "workspace", args.workspace,
                        plan.plan.variant_for(m).workspace_bytes);
  }
  arguments.check_overlaps();
  JobBuilder job(*plan.device);
  job.add(lower(plan.plan, *plan.caps, m, arguments.offsets()), plan.pipelines,
          arguments.buffers());
  return {plan.device, job.take()};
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
  ag_gemm gemm = ag_gemm_dense(type, m, format.n, format.k);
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
    const Problem problem = to_problem(deref(gemm, "gemm"));
    to_c_list(rank(problem, *owner.caps(), to_request(*gemm, owner)).tactics, tactics, capacity,
              count);
  });
}

ag_status ag_device_prefer(ag_device* device, const ag_gemm* gemm) {
  return guard([&] {
    Device& owner = *deref(device, "device").device;
    const Problem problem = to_problem(deref(gemm, "gemm"));
    require(gemm->tactic != nullptr, "gemm.tactic is NULL");
    const Request request = to_request(*gemm, owner);
    owner.prefer(tuning_key(problem, request.route ? request.route : owner.forced_route()),
                 rank(problem, *owner.caps(), request).tactics[0].tactic);
  });
}

ag_status ag_plan_create(ag_device* device, const ag_gemm* gemm, ag_plan** plan) {
  return guard([&] {
    const DevicePtr& owner = deref(device, "device").device;
    ag_plan result{owner, owner->caps(), to_problem(deref(gemm, "gemm")), gemm->min_m != 0};
    result.plan = make_plan(result.problem, *result.caps, to_request(*gemm, *owner));
    // Whatever is too large for the device fails here, before the caller allocates it.
    lower(result.plan, *result.caps, result.plan.problem.m, {});
    result.pipelines = owner->pipelines(result.plan.kernels);
    if (result.caps->exclusive_writes) owner->pipeline(CopyKernel{});  // Lest binding compile.
    hand_over(std::move(result), plan, "plan");
  });
}

void ag_plan_destroy(ag_plan* plan) { delete plan; }

ag_status ag_plan_get_info(const ag_plan* plan, ag_plan_info* info) {
  return guard([&] {
    const Plan& self = deref(plan, "plan").plan;
    deref(info, "info") = {to_c(self.variants.back().estimate), self.workspace_bytes()};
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
