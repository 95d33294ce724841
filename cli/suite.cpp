#include "suite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <fstream>
#include <map>

namespace cli {
namespace {

using Fields = std::map<std::string, std::string>;

std::vector<std::string> split_cells(const std::string& line) {
  std::vector<std::string> cells = CLI::detail::split(line, '\t');
  for (std::string& cell : cells) cell = CLI::detail::trim_copy(cell, " \r\"");
  return cells;
}

template <class Number>
std::optional<Number> parse(const std::string& text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

Row to_row(Fields fields) {
  const auto size = [&](const char* name) {
    const std::optional<uint64_t> value = parse<uint64_t>(fields[name]);
    if (value.value_or(0) == 0) {
      throw std::runtime_error(
          fmt::format("{} is '{}', not a positive whole number", name, fields[name]));
    }
    return value.value();
  };
  Row row{fields["group"], CLI::detail::to_lower(fields["scheme"]), size("m"), size("n"),
          size("k")};
  case_of(row.scheme, row.m, row.n, row.k);
  for (const char* peer : {"ggml_us", "etvk_us"}) {
    const std::optional<double> time = parse<double>(fields[peer]);
    if (time) {
      row.peer_us = std::min(*time, row.peer_us.value_or(*time));
    } else if (!fields[peer].empty() && fields[peer] != "-") {
      throw std::runtime_error(fmt::format("{} is '{}', not a number or '-'", peer, fields[peer]));
    }
  }
  return row;
}

std::vector<std::string> to_header(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = CLI::detail::to_lower(cell);
  for (const char* name : {"group", "scheme", "m", "n", "k"}) {
    if (std::ranges::count(cells, name) != 1) {
      throw std::runtime_error(
          fmt::format("the header needs one '{}' column; expected group, scheme, M, N and K, "
                      "separated by tabs, "
                      "in UTF-8",
                      name));
    }
  }
  return cells;
}

}  // namespace

check::Case case_of(const Row& row, const ag::Device& device) {
  constexpr uint64_t kMostHostBytes = uint64_t{8} << 30;
  check::Case spec = case_of(row.scheme, row.m, row.n, row.k);
  const uint64_t limit = std::min(device.info().max_buffer_bytes, kMostHostBytes);
  const auto require_fit = [&](const char* name, ag_type type, const ag_shape& shape) {
    if (shape.rows * shape.columns <= limit / ag_type_size(type)) return;
    throw std::runtime_error(fmt::format("{} is {}x{}, and here a tensor may have {} bytes", name,
                                         shape.rows, shape.columns, limit));
  };
  const ag_gemm& gemm = spec.gemm;
  require_fit("a", gemm.a.type, {gemm.m, gemm.k});
  require_fit("b", spec.b_type(),
              spec.weights ? ag::describe(*spec.weights).values : ag_shape{gemm.k, gemm.n});
  require_fit("out", gemm.out.type, {gemm.m, gemm.n});
  return spec;
}

std::vector<Row> read_suite(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<std::string> header;
  std::vector<Row> rows;
  size_t number = 0;
  for (std::string line; std::getline(file, line);) {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    if (line.find_first_not_of(" \t\r\"") == std::string::npos) continue;
    const std::vector<std::string> cells = split_cells(line);
    try {
      if (header.empty()) {
        header = to_header(cells);
        continue;
      }
      Fields fields;
      for (size_t i = 0; i < std::min(header.size(), cells.size()); ++i) {
        fields[header[i]] = cells[i];
      }
      rows.push_back(to_row(fields));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}, line {}: {}", path.string(), number, error.what()));
    }
  }
  if (rows.empty()) throw std::runtime_error(fmt::format("{} has no rows", path.string()));
  return rows;
}

}  // namespace cli
