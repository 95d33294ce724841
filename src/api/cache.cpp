#include "api/cache.h"

#include <fstream>
#include <random>
#include <sstream>

#include "core/archive.h"
#include "core/error.h"

namespace anygemm {
namespace {

namespace fs = std::filesystem;
using Items = std::vector<std::string>;

// Kernels that old shapes needed are never asked for again, so a file this large starts afresh.
constexpr size_t kMostFileBytes = size_t{64} << 20;

std::string identity(const Device& device) {
  const auto caps = device.caps();
  return concat("anygemm " ANYGEMM_VERSION " on ", caps->name, ", ", caps->driver);
}

std::string seal(const Device& device, Items items) {
  items.push_back(identity(device));
  return archive(items);
}

Items unseal(const Device& device, std::string_view bytes) {
  Items items = unarchive(bytes);
  require(!items.empty() && items.back() == identity(device), "it is not for ", identity(device));
  items.pop_back();
  return items;
}

Items to_items(const Tuning& tuning) {
  Items items;
  for (const auto& [key, tactic] : tuning) items.insert(items.end(), {key, name_of(tactic)});
  return items;
}

Tuning to_tuning(const Items& items) {
  Tuning tuning;
  for (size_t i = 0; i + 1 < items.size(); i += 2) tuning[items[i]] = parse_tactic(items[i + 1]);
  return tuning;
}

Items kernel_items(const Device& device) {
  Items findings;
  for (const auto& [name, found] : device.findings()) {
    findings.insert(findings.end(), {name, found});
  }
  return {archive(device.backend().save_kernels()), archive(findings)};
}

void restore_kernels(Device& device, const Items& parts) {
  if (parts.size() < 2) return;
  const Items items = unarchive(parts[1]);
  Device::Findings findings;
  for (size_t i = 0; i + 1 < items.size(); i += 2) findings[items[i]] = items[i + 1];
  device.backend().restore_kernels(unarchive(parts[0]));
  device.restore_findings(findings);
}

template <class Action>
void or_notice(Device& device, const std::string& what, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.status() != Status::InvalidArgument) throw;
    device.add_notice(concat("ignoring ", what, ": ", error.what()));
  }
}

fs::path file_of(const Device& device, const fs::path& directory, const char* kind) {
  return directory / concat(fingerprint(identity(device)), kind);
}

Items read_file(const Device& device, const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) return {};
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return unseal(device, bytes.view());
}

void write_file(const fs::path& path, const std::string& bytes) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  fs::path draft = path;
  draft += concat(".", std::random_device()());
  std::ofstream file(draft, std::ios::binary);
  file << bytes;
  file.close();
  if (file) fs::rename(draft, path, error);
  if (file && !error) return;
  fs::remove(draft, error);
  fail(Status::InvalidArgument, "cannot write the cache file ", path.string());
}

}  // namespace

std::string export_cache(const Device& device) {
  Items items = kernel_items(device);
  items.push_back(archive(to_items(*device.tuning())));
  return seal(device, items);
}

void import_cache(Device& device, std::string_view blob) {
  or_notice(device, "options.cache", [&] {
    const Items parts = unseal(device, blob);
    require(parts.size() == 3, "it is not from ag_device_export_cache");
    device.restore_tuning(to_tuning(unarchive(parts[2])));
    restore_kernels(device, parts);
  });
}

void load_cache(Device& device, const fs::path& directory) {
  const fs::path kernels = file_of(device, directory, ".kernels");
  const fs::path tuning = file_of(device, directory, ".tuning");
  or_notice(device, kernels.string(), [&] { restore_kernels(device, read_file(device, kernels)); });
  or_notice(device, tuning.string(),
            [&] { device.restore_tuning(to_tuning(read_file(device, tuning))); });
}

void save_cache(Device& device, const fs::path& directory) {
  // Winners have a file of their own, and are merged into it, lest other processes' be lost.
  if (Tuning winners = device.new_tuning(); !winners.empty()) {
    const fs::path path = file_of(device, directory, ".tuning");
    or_notice(device, path.string(), [&] { winners.merge(to_tuning(read_file(device, path))); });
    write_file(path, seal(device, to_items(winners)));
  }
  if (device.backend().has_new_kernels() || device.has_new_findings()) {
    const std::string bytes = seal(device, kernel_items(device));
    write_file(file_of(device, directory, ".kernels"),
               bytes.size() < kMostFileBytes ? bytes : seal(device, {}));
  }
}

}  // namespace anygemm
