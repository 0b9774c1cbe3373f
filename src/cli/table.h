#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/output.h"

namespace runlens {

struct Cell {
  Cell(std::string_view cell_text, Colour cell_colour = Colour::kNone);  // Made printable; "-" if empty.
  Cell(const std::string& cell_text) : Cell(std::string_view(cell_text)) {}
  Cell(const char* cell_text) : Cell(std::string_view(cell_text)) {}

  std::string text;
  Colour colour;
};

using Row = std::vector<Cell>;

// Aligned columns that fit the terminal: the last column is cut first, and then the widest.
class Table {
 public:
  explicit Table(const std::vector<std::string_view>& headings);

  void Add(Row row);
  // With a `cluster`, which all rows or none must have, the table starts with a column of that name.
  void Add(Row row, std::optional<Cell> cluster);
  // Prints the headings and all rows, and forgets the rows.
  void Print(Output& out);
  // Prints one more row under those, in the same columns.
  void PrintRow(const Row& row, Output& out) const;

 private:
  void Fit(std::size_t terminal_width);

  std::vector<Row> rows_;
  std::vector<std::size_t> widths_;
};

// One line of CSV that is safe to open in a spreadsheet.
std::string CsvLine(const std::vector<std::string>& fields);

}  // namespace runlens
