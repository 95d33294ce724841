#include "core/archive.h"

#include "core/error.h"

namespace anygemm {
namespace {

constexpr size_t kNumberBytes = 8;

std::string encoded(u64 number) {
  std::string bytes;
  for (size_t i = 0; i < kNumberBytes; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

std::string_view take(std::string_view& bytes, u64 count) {
  require(count <= bytes.size(), "it is damaged");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

u64 take_number(std::string_view& bytes) {
  const std::string_view digits = take(bytes, kNumberBytes);
  u64 number = 0;
  for (size_t i = 0; i < kNumberBytes; ++i) {
    number |= u64{static_cast<unsigned char>(digits[i])} << (8 * i);
  }
  return number;
}

}  // namespace

u64 fingerprint(std::string_view bytes) {
  u64 hash = 0xCBF29CE484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001B3;
  return hash;
}

std::string archive(const std::vector<std::string>& items) {
  std::string body;
  for (const std::string& item : items) body.append(encoded(item.size())).append(item);
  return encoded(fingerprint(body)) + body;
}

std::vector<std::string> unarchive(std::string_view bytes) {
  const u64 expected = take_number(bytes);
  require(fingerprint(bytes) == expected, "it is damaged");
  std::vector<std::string> items;
  while (!bytes.empty()) {
    const u64 size = take_number(bytes);
    items.emplace_back(take(bytes, size));
  }
  return items;
}

}  // namespace anygemm
