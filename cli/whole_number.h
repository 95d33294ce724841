#pragma once

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <stdexcept>

namespace cli {

constexpr uint64_t kLargestSize = INT32_MAX;

/// Reads decimal digits and nothing else. The message of a failure starts with the text.
inline uint64_t whole_number(std::string_view text, uint64_t least, uint64_t most) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least || number > most) {
    throw std::runtime_error(
        fmt::format("'{}', not a whole number from {} to {} in plain digits", text, least, most));
  }
  return number;
}

}  // namespace cli
