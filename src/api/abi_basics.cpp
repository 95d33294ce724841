// The C ABI: errors and names.
#include <string_view>

#include "api/handles.h"

using namespace anygemm;

namespace {

// Fixed in size, so that reporting a lack of memory needs none.
thread_local std::array<char, 2048> last_error{};

ag_status report(Status status, std::string_view message) noexcept {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return static_cast<ag_status>(status);
}

bool is_type(ag_type type) { return type >= AG_F32 && type <= AG_I32; }

}  // namespace

ag_status anygemm::report_current_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return report(Status::OutOfMemory, "out of host memory");
  } catch (const std::exception& error) {
    return report(Status::Internal, error.what());
  } catch (...) {
    return report(Status::Internal, "an unknown exception");
  }
}

const char* ag_last_error() { return last_error.data(); }
const char* ag_version() { return ANYGEMM_VERSION; }

size_t ag_type_size(ag_type type) { return is_type(type) ? size_of(static_cast<DType>(type)) : 0; }

const char* ag_type_name(ag_type type) {
  return is_type(type) ? name_of(static_cast<DType>(type)) : "none";
}

const char* ag_route_name(ag_route route) {
  if (route == AG_ROUTE_AUTO) return "auto";
  return route <= AG_ROUTE_SKINNY ? name_of(static_cast<Route>(route)) : "none";
}

ag_status ag_route_from_name(const char* name, ag_route* route) {
  return guard([&] {
    const std::string_view wanted = &deref(name, "name");
    ag_route found = AG_ROUTE_AUTO;
    while (found <= AG_ROUTE_SKINNY && wanted != ag_route_name(found)) ++found;
    require(found <= AG_ROUTE_SKINNY, "unknown route '", wanted,
            "'; there are auto, matrix, tiled and skinny");
    deref(route, "route") = found;
  });
}
