// The C ABI: devices and buffers.
#include <cstdlib>

#include "api/cache.h"
#include "api/calibration.h"
#include "api/convert.h"
#include "backends/vulkan/own_device.h"

using namespace anygemm;

namespace {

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

void check_transfer(const ag_buffer& buffer, u64 offset, const void* data, size_t size) {
  require(data != nullptr || size == 0, "data is NULL");
  require(saturating_add(offset, size) <= buffer.buffer->size(), size, " bytes from offset ",
          offset, " do not fit in a buffer of ", buffer.buffer->size());
}

}  // namespace

ag_status ag_device_options_from_environment(ag_device_options* options) {
  return guard([&] {
    if (const char* backend = setting("ANYGEMM_BACKEND")) {
      require(std::string_view(backend) == "vulkan", "ANYGEMM_BACKEND is '", backend,
              "'; this build has only vulkan");
    }
    ag_device_options result{.profile = setting("ANYGEMM_PROFILE")};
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

ag_status ag_list_devices(ag_device_info* infos, size_t capacity, size_t* count) {
  return guard([&] { to_c_list(vulkan::list_devices(), infos, capacity, count); });
}

ag_status ag_device_create(const ag_device_options* options, ag_device** device) {
  return guard([&] {
    auto [backend, queue] = vulkan::open_device(options != nullptr ? options->index : 0);
    const ag_device opened = make_device(std::move(backend), std::move(queue), options);
    calibrate(*opened.device, opened.device->queue());
    hand_over(opened, device, "device");
  });
}

void ag_device_destroy(ag_device* device) { delete device; }

ag_status ag_device_get_info(const ag_device* device, ag_device_info* info) {
  return guard([&] {
    const Device& self = *deref(device, "device").device;
    deref(info, "info") = to_c(*self.caps());
    info->kernels_compiled = self.kernels_compiled();
  });
}

const char* ag_device_notice(const ag_device* device) {
  return device != nullptr ? device->notice.c_str() : "";
}

ag_status ag_device_save_cache(const ag_device* device) {
  return guard([&] {
    const ag_device& self = deref(device, "device");
    if (!self.cache_directory.empty()) save_cache(*self.device, self.cache_directory);
  });
}

ag_status ag_device_export_cache(const ag_device* device, const void** data, size_t* size) {
  return guard([&] {
    thread_local std::string latest;
    const void*& start = deref(data, "data");
    size_t& length = deref(size, "size");
    latest = export_cache(*deref(device, "device").device);
    start = latest.data();
    length = latest.size();
  });
}

ag_status ag_device_finish(ag_device* device) {
  return guard([&] { deref(device, "device").device->queue().finish(); });
}

ag_status ag_buffer_create(ag_device* device, uint64_t size, ag_buffer** buffer) {
  return guard([&] {
    const DevicePtr& owner = deref(device, "device").device;
    hand_over({owner, owner->backend().allocate(whole_words(size))}, buffer, "buffer");
  });
}

void ag_buffer_destroy(ag_buffer* buffer) { delete buffer; }

ag_status ag_buffer_write(ag_buffer* buffer, uint64_t offset, const void* data, size_t size) {
  return guard([&] {
    check_transfer(deref(buffer, "buffer"), offset, data, size);
    buffer->device->queue().write(buffer->buffer, offset,
                                  {static_cast<const std::byte*>(data), size});
  });
}

ag_status ag_buffer_read(const ag_buffer* buffer, uint64_t offset, void* data, size_t size) {
  return guard([&] {
    check_transfer(deref(buffer, "buffer"), offset, data, size);
    buffer->device->queue().read(buffer->buffer, offset, {static_cast<std::byte*>(data), size});
  });
}
