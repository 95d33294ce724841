#include "suite.h"

#include <CLI/StringTools.hpp>
#include <cmath>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "delimited.h"
#include "whole_number.h"

namespace cli {
namespace {

using Header = std::vector<std::string>;

constexpr std::array kNeededColumns{"group", "scheme", "M", "N", "K"};
constexpr std::array kPeerColumns{"ggml_us", "etvk_us"};

/// Spreadsheets' users retype "ggml_us" as "GGML us" or "ggml (us)".
std::string key_of(std::string name) {
  std::erase_if(name, [](char letter) {
    return std::string_view(" _-()").find(letter) != std::string_view::npos;
  });
  return CLI::detail::to_lower(name);
}

Header to_header(const Record& record) {
  Header header;
  std::ranges::transform(record.cells, std::back_inserter(header), key_of);
  const auto require_count = [&](const char* name, int least) {
    const auto count = std::ranges::count(header, key_of(name));
    if (count > 1) throw std::runtime_error(fmt::format("there are two '{}' columns", name));
    if (count >= least) return;
    throw std::runtime_error(
        fmt::format("the header needs a '{}' column. The first line must name group, scheme, M, N "
                    "and K, separated by tabs, commas or semicolons, in UTF-8",
                    name));
  };
  for (const char* name : kNeededColumns) require_count(name, 1);
  for (const char* name : kPeerColumns) require_count(name, 0);
  return header;
}

std::optional<double> peer_time(const char* name, const std::string& text) {
  if (text.empty() || text == "-") return std::nullopt;
  double time = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), time);
  if (error == std::errc() && end == text.data() + text.size() && std::isfinite(time) && time > 0) {
    return time;
  }
  throw std::runtime_error(
      fmt::format("{} is '{}', not a time such as 1234.5, or '-' for none", name, text));
}

void require_utf8(const char* name, const std::string& text) {
  try {
    static_cast<void>(nlohmann::json(text).dump());
  } catch (const nlohmann::json::type_error&) {
    throw std::runtime_error(fmt::format("{} is not UTF-8; save the file in that encoding", name));
  }
}

Row to_row(const Header& header, const Record& record) {
  if (record.has_open_quote) throw std::runtime_error("a quotation mark is never closed");
  std::map<std::string, std::string> cells;
  for (size_t i = 0; const std::string& cell : record.cells) {
    if (i < header.size()) {
      cells[header[i++]] = cell;
    } else if (!cell.empty()) {
      throw std::runtime_error(fmt::format("'{}' lies beyond the header's last column", cell));
    }
  }
  const auto size = [&](const char* name) {
    try {
      return whole_number(cells[key_of(name)], 1, kLargestSize);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{} is {}", name, error.what()));
    }
  };
  Row row{cells["group"], CLI::detail::to_lower(cells["scheme"]), size("M"), size("N"), size("K")};
  require_utf8("group", row.group);
  case_of(row.scheme, row.m, row.n, row.k);
  for (const char* peer : kPeerColumns) {
    if (const std::optional<double> time = peer_time(peer, cells[key_of(peer)])) {
      row.peer_us = std::min(*time, row.peer_us.value_or(*time));
    }
  }
  return row;
}

std::string read_text(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // A directory opens, and fails only here.
  if (file.fail()) throw fmt::system_error(errno, "cannot read {}", path.string());
  std::string text(std::istreambuf_iterator<char>(file), {});
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return text.starts_with(kByteOrderMark) ? text.substr(kByteOrderMark.size()) : text;
}

/// Whichever comes first, which is in the header or in an empty row above it.
char delimiter_of(std::string_view text) {
  const size_t first = text.find_first_of("\t,;");
  return first != std::string_view::npos ? text[first] : '\t';
}

}  // namespace

check::Case case_of(const Row& row, const ag::Device& device) {
  constexpr uint64_t kMostHostBytes = uint64_t{8} << 30;
  check::Case spec = case_of(row.scheme, row.m, row.n, row.k);
  const uint64_t limit = std::min(device.info().max_buffer_bytes, kMostHostBytes);
  const auto require_fit = [&](const char* name, ag_type type, ag_shape shape, uint64_t count) {
    if (shape.rows * shape.columns <= limit / ag_type_size(type) / count) return;
    throw std::runtime_error(fmt::format("{} is {}{}x{}, and here a tensor may have {} bytes", name,
                                         count > 1 ? fmt::format("{}x", count) : "", shape.rows,
                                         shape.columns, limit));
  };
  const ag_gemm& gemm = spec.gemm;
  require_fit("a", gemm.a.type, {gemm.m, gemm.k}, 1);
  if (spec.weights) {
    require_fit("b", spec.b_type(), ag::describe(*spec.weights).values, spec.weights->count);
  } else {
    require_fit("b", spec.b_type(), {gemm.k, gemm.n}, 1);
  }
  require_fit("out", gemm.out.type, {gemm.m, gemm.n}, spec.is_grouped() ? gemm.batch[0] : 1);
  return spec;
}

std::vector<Row> read_suite(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  Header header;
  std::vector<Row> rows;
  for (const Record& record : split_records(text, delimiter_of(text))) {
    try {
      if (header.empty()) {
        header = to_header(record);
      } else {
        rows.push_back(to_row(header, record));
      }
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(
          fmt::format("{}, line {}: {}", path.string(), record.line, error.what()));
    }
  }
  if (rows.empty()) throw std::runtime_error(fmt::format("{} has no rows", path.string()));
  return rows;
}

}  // namespace cli
