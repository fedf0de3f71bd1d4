// Aligned columns for people. Cells may hold any bytes: they are made printable here.
#pragma once

#include <string>
#include <vector>

namespace rung::cli {

enum class Align { kLeft, kRight };

class Table {
 public:
  struct Column {
    std::string title;
    Align align = Align::kLeft;
  };

  // A column that is empty in every row is left out, so a table may offer every optional field.
  explicit Table(std::vector<Column> columns) : columns_(std::move(columns)) {}

  // Takes one cell for each column.
  void AddRow(std::vector<std::string> cells);

  bool empty() const { return rows_.empty(); }

  // The lines, each ending in a newline. A table with no rows has none.
  std::string Render() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

// The fields of one thing, a "label  value" line each. Fields with an empty value are left out.
Table Fields(const std::vector<std::pair<std::string, std::string>>& fields);

}  // namespace rung::cli
