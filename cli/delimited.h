// Text as spreadsheets save it: records of cells, which may be quoted.
#pragma once

#include <string>
#include <vector>

namespace cli {

struct Record {
  size_t line = 1;  ///< Where it starts.
  std::vector<std::string> cells;
  bool has_open_quote = false;
};

/// Trims the cells, and leaves out the records whose cells are all empty.
std::vector<Record> split_records(std::string_view text, char delimiter);

}  // namespace cli
