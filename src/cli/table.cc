#include "cli/table.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kGap = 2;
// Other columns give way before the last is narrower than this, but never below their own floor.
constexpr std::size_t kUsefulLastWidth = 24;
constexpr std::size_t kNarrowestColumn = 12;

}  // namespace

Cell::Cell(std::string_view cell_text, Colour cell_colour)
    : text(cell_text.empty() ? "-" : Printable(cell_text)), colour(cell_colour) {}

Table::Table(const std::vector<std::string_view>& headings) : widths_(headings.size()) {
  Row row;
  for (const std::string_view heading : headings) row.emplace_back(heading, Colour::kBold);
  Add(std::move(row));
}

void Table::Add(Row row) {
  for (std::size_t i = 0; i < widths_.size(); ++i) widths_[i] = std::max(widths_[i], DisplayWidth(row.at(i).text));
  rows_.push_back(std::move(row));
}

void Table::Add(Row row, std::optional<Cell> cluster) {
  if (cluster) row.insert(row.begin(), *std::move(cluster));
  if (row.size() > widths_.size()) {
    const Cell heading("CLUSTER", Colour::kBold);
    widths_.insert(widths_.begin(), heading.text.size());
    rows_.front().insert(rows_.front().begin(), heading);
  }
  Add(std::move(row));
}

void Table::Fit(std::size_t terminal_width) {
  const auto last = widths_.end() - 1;
  const std::size_t wanted_last = std::min(*last, kUsefulLastWidth);
  std::size_t before_last = std::reduce(widths_.begin(), last) + (kGap * (widths_.size() - 1));
  for (; before_last + wanted_last > terminal_width && last != widths_.begin(); --before_last) {
    const auto widest = std::max_element(widths_.begin(), last);
    if (*widest <= kNarrowestColumn) break;
    --*widest;
  }
}

void Table::Print(Output& out) {
  if (out.width()) Fit(*out.width());
  for (const Row& row : rows_) PrintRow(row, out);
  rows_.clear();
}

void Table::PrintRow(const Row& row, Output& out) const {
  std::size_t room = out.width().value_or(SIZE_MAX);
  for (std::size_t i = 0; i < row.size() && room > 0; ++i) {
    const bool is_last = i + 1 == row.size();
    const std::size_t allowed = is_last || !out.width() ? room : std::min(widths_[i], room);
    const std::string text = FitToWidth(row[i].text, allowed);
    out.Write(out.Paint(text, row[i].colour));
    if (is_last) break;
    const std::size_t shown = DisplayWidth(text);
    const std::size_t taken = std::min(std::max(widths_[i], shown) + kGap, room);
    room -= taken;
    if (room > 0) out.Write(std::string(taken - shown, ' '));
  }
  out.Write("\n");
}

std::string CsvLine(const std::vector<std::string>& fields) {
  std::vector<std::string> safe(fields.size());
  std::ranges::transform(fields, safe.begin(), CsvField);
  return Join(safe, ",") + "\n";
}

}  // namespace runlens
