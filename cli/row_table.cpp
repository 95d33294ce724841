#include "row_table.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace cli {
namespace {

using Cells = std::array<std::string, 5>;

Cells cells_of(const Row& row) {
  return {row.group, row.scheme, std::to_string(row.m), std::to_string(row.n),
          std::to_string(row.k)};
}

}  // namespace

void tabulate(const Report& report, const std::vector<Row>& rows, std::string_view headings,
              const Examine& examine, const std::function<void()>& conclude) {
  const Cells names{"group", "scheme", "M", "N", "K"};
  std::array<size_t, names.size()> widths{};
  for (const Row& row : rows) {
    const Cells cells = cells_of(row);
    for (size_t i = 0; i < cells.size(); ++i) {
      widths[i] = std::max({widths[i], names[i].size(), cells[i].size()});
    }
  }
  const auto line = [&](const Cells& cells, std::string_view rest) {
    report.line("{:<{}}  {:<{}}  {:>{}}  {:>{}}  {:>{}}  {}", cells[0], widths[0], cells[1],
                widths[1], cells[2], widths[2], cells[3], widths[3], cells[4], widths[4], rest);
  };

  line(names, headings);
  Json list = Json::array();
  size_t failures = 0;
  for (size_t place = 0; const Row& row : rows) {
    const std::string label = fmt::format("row {} of {}, {} {}x{}x{}", ++place, rows.size(),
                                          row.scheme, row.m, row.n, row.k);
    report.progress(label);
    Json fields{
        {"group", row.group}, {"scheme", row.scheme}, {"M", row.m}, {"N", row.n}, {"K", row.k}};
    Finding finding{.fields = fields};
    try {
      examine(row, label, finding);
      list.push_back(fields);
    } catch (const std::runtime_error& error) {
      finding.cells = fmt::format("failed: {}", error.what());
      finding.failed = true;
    }
    line(cells_of(row), finding.cells);
    failures += finding.failed ? 1 : 0;
  }
  if (conclude) conclude();
  report.finish(list);
  if (failures > 0) {
    throw std::runtime_error(fmt::format("{} of {} rows failed", failures, rows.size()));
  }
}

}  // namespace cli
