#include "kernels/tactic.h"

#include <algorithm>
#include <array>
#include <regex>

#include "core/error.h"

namespace anygemm {
namespace {

constexpr std::array kRoutes{"matrix", "tiled", "skinny"};
constexpr std::array kStaged{"none", "a", "ab"};

std::string name_of(const Extent& extent) { return concat(extent.m, "x", extent.n, "x", extent.k); }

}  // namespace

const char* name_of(Route route) { return kRoutes.at(static_cast<size_t>(route) - 1); }

std::string name_of(const Tactic& tactic) {
  return concat(name_of(tactic.route), ":t", name_of(tactic.tile), ":w", name_of(tactic.workers),
                ":", kStaged.at(static_cast<size_t>(tactic.staged)), ":p",
                static_cast<int>(tactic.prefetch), ":s", tactic.splits,
                tactic.copy_a || tactic.copy_b ? ":copy-" : "", tactic.copy_a ? "a" : "",
                tactic.copy_b ? "b" : "");
}

Tactic parse_tactic(std::string_view name) {
  constexpr size_t kLongestName = 64;
  static const std::regex pattern(std::regex_replace(
      "(matrix|tiled|skinny):t#x#x#:w#x#x#:(none|a|ab):p([012]):s#(?::copy-(a|b|ab))?",
      std::regex("#"), "([1-9]\\d{0,2})"));
  std::match_results<std::string_view::const_iterator> field;
  require(name.size() <= kLongestName && std::regex_match(name.begin(), name.end(), field, pattern),
          "tactic '", name.substr(0, kLongestName),
          "' is not of the form matrix:t64x64x32:w2x4x1:a:p1:s1");
  const auto number = [&](size_t i) { return static_cast<u32>(std::stoul(field.str(i))); };
  const auto choice = [&](const auto& names, size_t i) {
    return std::ranges::find(names, field.str(i)) - names.begin();
  };
  return {.route = static_cast<Route>(choice(kRoutes, 1) + 1),
          .tile = {number(2), number(3), number(4)},
          .workers = {number(5), number(6), number(7)},
          .staged = static_cast<Staged>(choice(kStaged, 8)),
          .prefetch = static_cast<Prefetch>(number(9)),
          .splits = number(10),
          .copy_a = field.str(11).starts_with('a'),
          .copy_b = field.str(11).ends_with('b')};
}

}  // namespace anygemm
