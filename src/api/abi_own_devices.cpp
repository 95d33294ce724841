// The C ABI: finding and opening devices of the library's own.
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "api/calibration.h"
#include "api/convert.h"
#include "backends/paper.h"
#include "backends/vulkan/own_device.h"
#include "backends/webgpu/native/own_device.h"
#include "plan/profiles.h"

using namespace anygemm;

namespace {

struct Api {
  std::vector<DeviceCaps> (*list_devices)();
  OwnDevice (*open_device)(u32 index);
};

Api api_of(ag_backend backend) {
  require(backend <= AG_WEBGPU, "backend is ", backend, ", which is not an ag_backend");
  if (backend == AG_VULKAN) return {vulkan::list_devices, vulkan::open_device};
#ifdef ANYGEMM_WEBGPU
  return {webgpu::list_devices, webgpu::open_device};
#else
  fail(Status::Unsupported, "this build has no WebGPU backend: configure it with ANYGEMM_WEBGPU");
#endif
}

/// Null if the variable is unset or empty.
const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

std::string default_cache_directory() {
  for (const char* name : {"XDG_CACHE_HOME", "LOCALAPPDATA"}) {
    if (const char* root = setting(name)) return concat(root, "/anygemm");
  }
  const char* home = setting("HOME");
  return home != nullptr ? concat(home, "/.cache/anygemm") : "off";
}

}  // namespace

ag_status ag_device_options_from_environment(ag_device_options* options) {
  return guard([&] {
    ag_device_options result{.profile = setting("ANYGEMM_PROFILE")};
    if (const char* name = setting("ANYGEMM_BACKEND")) {
      const std::string_view backend = name;
      require(backend == "vulkan" || backend == "webgpu", "ANYGEMM_BACKEND is '", backend,
              "'; there are vulkan and webgpu");
      result.backend = backend == "vulkan" ? AG_VULKAN : AG_WEBGPU;
    }
    if (const char* number = setting("ANYGEMM_DEVICE")) {
      const char* const last = number + std::strlen(number);
      const auto [end, error] = std::from_chars(number, last, result.index);
      require(error == std::errc() && end == last, "ANYGEMM_DEVICE is '", number,
              "', not a device's number as 'anygemm info' lists them");
    }
    if (const char* route = setting("ANYGEMM_ROUTE")) {
      require(ag_route_from_name(route, &result.route) == AG_OK,
              "ANYGEMM_ROUTE: ", ag_last_error());
    }
    static const std::string usual = default_cache_directory();
    const char* chosen = setting("ANYGEMM_CACHE");
    result.cache_directory = chosen != nullptr ? chosen : usual.c_str();
    if (std::string_view(result.cache_directory) == "off") result.cache_directory = nullptr;
    deref(options, "options") = result;
  });
}

ag_status ag_list_devices(ag_backend backend, ag_device_info* infos, size_t capacity,
                          size_t* count) {
  return guard([&] { to_c_list(api_of(backend).list_devices(), infos, capacity, count); });
}

const char* ag_profile_name(size_t index) {
  const char* name = nullptr;
  guard([&] { name = index < profiles().size() ? profiles()[index].name.c_str() : nullptr; });
  return name;
}

ag_status ag_device_create_on_paper(const ag_device_options* options, ag_device** device) {
  return guard([&] {
    ag_device_options given = deref(options, "options");
    const DeviceCaps& caps =
        profile_named(&deref(std::exchange(given.profile, nullptr), "options.profile"));
    hand_over(make_device(paper_backend(caps), nullptr, &given), device, "device");
  });
}

ag_status ag_device_create(const ag_device_options* options, ag_device** device) {
  return guard([&] {
    const ag_device_options given = options != nullptr ? *options : ag_device_options{};
    auto [backend, queue] = api_of(given.backend).open_device(given.index);
    const ag_device opened = make_device(std::move(backend), std::move(queue), options);
    calibrate(*opened.device, opened.device->queue());
    hand_over(opened, device, "device");
  });
}
