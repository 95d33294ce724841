// Between the C ABI's structs and the library's own. Values from callers are checked on the way.
#pragma once

#include "api/handles.h"

namespace anygemm {

std::optional<Route> to_route(ag_route route);
View to_view(const ag_matrix& matrix, const char* name);
MatrixUnit to_unit(const ag_matrix_unit& unit);
Problem to_problem(const ag_gemm& gemm);
Request to_request(const ag_gemm& gemm, const Device& device);

ag_device_info to_c(const DeviceCaps& caps);
ag_tactic to_c(const Estimate& estimate);

/// Fills a caller's list as far as it has room, and gives the whole length.
template <class Item, class CItem>
void to_c_list(const std::vector<Item>& items, CItem* list, size_t capacity, size_t* count) {
  size_t& length = deref(count, "count");
  require(list != nullptr || capacity == 0, "the list is NULL, and its capacity is ", capacity);
  for (size_t i = 0; i < std::min(capacity, items.size()); ++i) list[i] = to_c(items[i]);
  length = items.size();
}

}  // namespace anygemm
