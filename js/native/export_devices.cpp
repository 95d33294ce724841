#include <malloc.h>

#include "api/convert.h"
#include "exports.h"
#include "host_backend.h"
#include "structs.h"

namespace anygemm::js {
namespace {

// In the order of ag_device_kind.
constexpr std::array kKinds{"discrete", "integrated", "software"};

webgpu::Description to_description(const Field& object) {
  Fields fields(object);
  webgpu::Description device;
  fields["name"].read(device.name);
  fields["driver"].read(device.driver);
  device.kind = static_cast<DeviceKind>(fields["kind"].choice(kKinds));
  fields["cores"].update(device.cores);
  fields["subgroupMaxSize"].update(device.subgroup_max_size);
  fields["shaderF16"].read(device.shader_f16);
  fields["packedDot"].read(device.packed_dot);

  Fields limits(fields["limits"]);
  limits["maxComputeInvocationsPerWorkgroup"].read(device.max_compute_invocations_per_workgroup);
  limits["maxComputeWorkgroupSizeX"].read(device.max_compute_workgroup_size_x);
  limits["maxComputeWorkgroupStorageSize"].read(device.max_compute_workgroup_storage_size);
  limits["maxComputeWorkgroupsPerDimension"].read(device.max_compute_workgroups_per_dimension);
  limits["maxStorageBufferBindingSize"].read(device.max_storage_buffer_binding_size);
  limits["maxBufferSize"].read(device.max_buffer_size);
  limits["minStorageBufferOffsetAlignment"].read(device.min_storage_buffer_offset_alignment);

  for (const val& item : emscripten::vecFromJSArray<val>(fields["matrixConfigs"].value())) {
    Fields config({item, "a subgroup matrix config"});
    device.subgroup_matrix_configs.push_back(
        to_unit({config["M"].as<u32>(), config["N"].as<u32>(), config["K"].as<u32>(),
                 to_type(config["componentType"]), to_type(config["resultComponentType"])}));
  }
  return device;
}

val create_device(Fields& arguments) {
  Fields fields(arguments["options"]);
  ag_device_options options{.route = to_route(fields["route"])};
  fields["workBudget"].update(options.work_budget);
  fields.finish();
  auto backend = std::make_unique<HostBackend>(arguments["host"].value(),
                                               to_description(arguments["description"]));
  return handle_of(new ag_device(make_device(std::move(backend), nullptr, &options)));
}

val device_info(Fields& arguments) {
  const auto* device = arguments["device"].handle<ag_device>();
  ag_device_info info{};
  check(ag_device_get_info(device, &info));
  std::vector<val> units;
  for (const ag_matrix_unit& unit : std::span(info.matrix_units, info.matrix_unit_count)) {
    units.push_back(object_of({{"m", val(unit.m)},
                               {"n", val(unit.n)},
                               {"k", val(unit.k)},
                               {"input", val(ag_type_name(unit.input))},
                               {"sum", val(ag_type_name(unit.sum))}}));
  }
  return object_of({{"name", val::u8string(info.name)},
                    {"kind", val(kKinds.at(info.kind))},
                    {"cores", val(info.cores)},
                    {"float16", val(info.float16 != 0)},
                    {"integerDot", val(info.integer_dot != 0)},
                    {"calibrated", val(info.calibrated != 0)},
                    {"matrixUnits", val::array(units)},
                    {"kernelsCompiled", number(info.kernels_compiled)},
                    {"notice", val::u8string(ag_device_notice(device))}});
}

val add_notice(Fields& arguments) {
  arguments["device"].handle<ag_device>()->device->add_notice(
      arguments["sentence"].as<std::string>());
  return {};
}

val heap_bytes(Fields& /*arguments*/) { return number(mallinfo().uordblks); }

EMSCRIPTEN_BINDINGS(devices) {
  export_as<create_device>("createContext");
  export_as<destroy<ag_device, ag_device_destroy>>("destroyContext");
  export_as<device_info>("deviceInfo");
  export_as<add_notice>("addNotice");
  export_as<heap_bytes>("heapBytes");
}

}  // namespace
}  // namespace anygemm::js
