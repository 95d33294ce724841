#include "kernels/tactic.h"

#include <algorithm>
#include <array>

#include "core/error.h"

namespace anygemm {
namespace {

constexpr std::array kRouteNames{"matrix", "tiled", "skinny"};
constexpr std::array kStaged{"none", "a", "ab"};

std::string name_of(const Extent& extent) { return concat(extent.m, "x", extent.n, "x", extent.k); }

}  // namespace

const char* name_of(Route route) { return kRouteNames.at(static_cast<size_t>(route) - 1); }

std::string name_of(const Tactic& tactic) {
  return concat(name_of(tactic.route), ":t", name_of(tactic.tile), ":w", name_of(tactic.workers),
                ":", kStaged.at(static_cast<size_t>(tactic.staged)), ":p",
                static_cast<int>(tactic.prefetch), ":s", tactic.splits,
                tactic.copy_a || tactic.copy_b ? ":copy-" : "", tactic.copy_a ? "a" : "",
                tactic.copy_b ? "b" : "", tactic.sorts ? ":sorted" : "");
}

Tactic parse_tactic(std::string_view name) {
  constexpr size_t kLongestName = 64;
  // Reading is lenient, since only a name that prints back the same is accepted.
  std::string_view rest = name;
  const auto number = [&] {
    u32 value = 0;
    rest.remove_prefix(std::min(rest.find_first_of("0123456789"), rest.size()));
    const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), value).ptr;
    rest.remove_prefix(end - rest.data());
    return value;
  };
  const auto size = [&] { return std::clamp(number(), 1U, 999U); };
  const auto has = [&](const char* part) { return name.find(part) != std::string_view::npos; };
  const Tactic tactic{.route = has("matrix")  ? Route::Matrix
                               : has("tiled") ? Route::Tiled
                                              : Route::Skinny,
                      .tile = {size(), size(), size()},
                      .workers = {size(), size(), size()},
                      .staged = has(":ab:")  ? Staged::Both
                                : has(":a:") ? Staged::A
                                             : Staged::None,
                      .prefetch = static_cast<Prefetch>(std::min(number(), 3U)),
                      .splits = size(),
                      .copy_a = has("copy-a"),
                      .copy_b = has("copy-b") || has("copy-ab"),
                      .sorts = has("sorted")};
  require(name_of(tactic) == name, "tactic '", name.substr(0, kLongestName),
          "' is not of the form matrix:t64x64x32:w2x4x1:a:p1:s1");
  return tactic;
}

}  // namespace anygemm
