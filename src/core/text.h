#pragma once

#include <string>
#include <string_view>
#include <type_traits>

namespace anygemm {

/// Joins strings and integers. Unlike a stream, it ignores the locale.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      text += std::to_string(part);
    } else {
      text += std::string_view(part);
    }
  };
  (append(parts), ...);
  return text;
}

}  // namespace anygemm
