// The C ABI: devices and buffers.
#include "api/cache.h"
#include "api/convert.h"
#include "plan/profiles.h"

using namespace anygemm;

namespace {

/// Under half a second on the slow end of each kind. Watchdogs fire after about two.
u64 usual_budget(DeviceKind kind) {
  constexpr std::array kBits{40, 34, 31};
  return u64{1} << kBits.at(static_cast<size_t>(kind));
}

void check_transfer(const ag_buffer& buffer, u64 offset, const void* data, size_t size) {
  require(!buffer.buffer->texels(), "the buffer is an image");
  require(data != nullptr || size == 0, "data is NULL");
  require(saturating_add(offset, size) <= buffer.buffer->size(), size, " bytes from offset ",
          offset, " do not fit in a buffer of ", buffer.buffer->size());
}

}  // namespace

ag_device anygemm::make_device(std::unique_ptr<Backend> backend, std::unique_ptr<Queue> queue,
                               const ag_device_options* options) {
  const ag_device_options given = options != nullptr ? *options : ag_device_options{};
  DeviceCaps caps = backend->caps();
  if (given.profile != nullptr) caps = lowered_to(profile_named(given.profile), caps);
  caps.work_budget = given.work_budget > 0 ? given.work_budget : usual_budget(caps.kind);
  ag_device result{
      std::make_shared<Device>(std::move(backend), std::move(queue), caps, to_route(given.route))};
  if (given.cache_directory != nullptr) {
    result.cache_directory = given.cache_directory;
    load_cache(*result.device, result.cache_directory);
  }
  if (given.cache != nullptr) {
    import_cache(*result.device, {static_cast<const char*>(given.cache), given.cache_size});
  }
  return result;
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
  thread_local std::string latest;
  const ag_status status = guard([&] { latest = deref(device, "device").device->notice(); });
  return status == AG_OK ? latest.c_str() : "";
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
    hand_over({owner, owner->allocate(whole_words(size))}, buffer, "buffer");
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
