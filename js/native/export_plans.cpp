#include "exports.h"
#include "structs.h"

namespace anygemm::js {
namespace {

val tactic_to_js(const ag_tactic& tactic) {
  return object_of({{"route", val(ag_route_name(tactic.route))},
                    {"name", val::u8string(tactic.name)},
                    {"predictedMicroseconds", val(tactic.predicted_us)}});
}

val list_tactics(Fields& arguments) {
  const auto* device = arguments["device"].handle<ag_device>();
  const Gemm gemm(arguments["gemm"]);
  size_t count = 0;
  check(ag_gemm_tactics(device, gemm.get(), nullptr, 0, &count));
  std::vector<ag_tactic> tactics(count);
  check(ag_gemm_tactics(device, gemm.get(), tactics.data(), count, &count));
  const val list = val::array();
  for (const ag_tactic& tactic : tactics) list.call<void>("push", tactic_to_js(tactic));
  return list;
}

val create_plan(Fields& arguments) {
  ag_plan* plan = nullptr;
  check(ag_plan_create(arguments["device"].handle<ag_device>(), Gemm(arguments["gemm"]).get(),
                       &plan));
  ag_plan_info info{};
  check(ag_plan_get_info(plan, &info));
  std::vector<val> kernels;
  for (const Product::Part& part : plan->product.parts()) {
    for (const PipelinePtr& pipeline : part.pipelines) kernels.push_back(to_js(pipeline));
  }
  kernels.push_back(to_js(plan->device->pipeline(CopyKernel{})));  // Any binding may need it.
  return object_of({{"plan", handle_of(plan)},
                    {"kernels", val::array(kernels)},
                    {"tactic", tactic_to_js(info.tactic)},
                    {"workspaceBytes", number(info.workspace_bytes)}});
}

/// Nothing if all routes share the kernel.
std::optional<Route> route_of(const val& kernel, const Product& product) {
  for (const Product::Part& part : product.parts()) {
    for (const Variant& variant : part.plan.variants) {
      if (variant.gemm && to_js(part.pipelines[*variant.gemm]).strictlyEquals(kernel)) {
        return variant.estimate.tactic.route;
      }
    }
  }
  return std::nullopt;
}

/// Keeps later plans off the route of a kernel that failed, and tells whether it has one. Product
/// cannot do so itself here, since WebGPU reports the failure only after planning has returned.
val avoid_route(Fields& arguments) {
  const ag_plan& plan = *arguments["plan"].handle<ag_plan>();
  const std::optional<Route> route = route_of(arguments["kernel"].value(), plan.product);
  if (!route) return val(false);
  const auto fault = arguments["fault"].as<std::string>();
  DeviceCaps caps = *plan.device->caps();
  caps.faults[*route] = fault;
  plan.device->set_caps(caps);
  plan.device->add_notice(concat("not using the ", name_of(*route), " route: ", fault));
  return val(true);
}

val explain_plan(Fields& arguments) {
  const char* text = nullptr;
  check(ag_plan_explain(arguments["plan"].handle<ag_plan>(), arguments["source"].as<bool>() ? 1 : 0,
                        &text));
  return val::u8string(text);
}

val bind_plan(Fields& arguments) {
  const auto* plan = arguments["plan"].handle<ag_plan>();
  Slices slices(plan->device);
  ag_args args = slices.args(arguments["args"]);
  if (!Fields(arguments["args"])["m"]) args.m = plan->problem.m;
  require(plan->variable_m || args.m == plan->problem.m, "args.m is ", args.m,
          ", and the plan is only for ", plan->problem.m, " rows; give it a minM");
  ag_job* job = nullptr;
  check(ag_plan_bind(plan, &args, &job));
  return job_to_js(job);
}

EMSCRIPTEN_BINDINGS(plans) {
  export_as<list_tactics>("listTactics");
  export_as<create_plan>("createPlan");
  export_as<destroy<ag_plan, ag_plan_destroy>>("destroyPlan");
  export_as<avoid_route>("avoidRoute");
  export_as<explain_plan>("explainPlan");
  export_as<bind_plan>("bindPlan");
  export_as<destroy<ag_job, ag_job_destroy>>("destroyJob");
}

}  // namespace
}  // namespace anygemm::js
