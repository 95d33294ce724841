#pragma once

#include <functional>

#include "report.h"
#include "suite.h"

namespace cli {

/// What a command found for one row.
struct Finding {
  std::string cells;  ///< Under the command's headings.
  Json& fields;       ///< The row's object in the JSON, to add to.
  bool failed = false;
};

/// Fills in a finding, or throws. `label` names the row and its place, for progress.
using Examine = std::function<void(const Row& row, const std::string& label, Finding& finding)>;

/// Reports a table with a line for each row, and a JSON list without the rows that threw. Once
/// `conclude` has added its own lines, it throws if any row failed.
void tabulate(const Report& report, const std::vector<Row>& rows, std::string_view headings,
              const Examine& examine, const std::function<void()>& conclude = {});

}  // namespace cli
