#include "delimited.h"

#include <CLI/StringTools.hpp>
#include <algorithm>

namespace cli {

std::vector<Record> split_records(std::string_view text, char delimiter) {
  std::vector<Record> records{{.cells = {""}}};
  size_t line = 1;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i).starts_with("\r\n")) continue;
    const char letter = text[i] == '\r' ? '\n' : text[i];
    if (letter == '\n') ++line;
    Record& record = records.back();
    std::string& cell = record.cells.back();
    if (record.has_open_quote) {
      if (letter != '"') {
        cell += letter == '\n' ? ' ' : letter;
      } else if (text.substr(i).starts_with("\"\"")) {
        cell += text[++i];
      } else {
        record.has_open_quote = false;
      }
    } else if (letter == '"' && CLI::detail::trim_copy(cell).empty()) {
      record.has_open_quote = true;
    } else if (letter == delimiter) {
      record.cells.emplace_back();
    } else if (letter == '\n') {
      records.push_back({line, {""}});
    } else {
      cell += letter;
    }
  }
  for (Record& record : records) {
    for (std::string& cell : record.cells) CLI::detail::trim(cell);
  }
  std::erase_if(records, [](const Record& record) {
    return std::ranges::all_of(record.cells, &std::string::empty);
  });
  return records;
}

}  // namespace cli
