#include "cli/cluster_column.h"

#include <utility>

#include "base/text/safe_text.h"

namespace runlens {

std::optional<Cell> ClusterCell(const Json& row) {
  if (!row["cluster"].is_string()) return std::nullopt;
  const std::string& name = row["cluster"].string();
  return row["stale"].boolean() ? Cell(name + " (stale)", Colour::kYellow) : Cell(name);
}

std::string SummaryWithCluster(const Json& row) {
  const std::optional<Cell> cluster = ClusterCell(row);
  return (cluster ? fmt::format("In {}: ", cluster->text) : "") + Printable(row["summary"].string());
}

void CsvPrinter::Begin(bool has_clusters) {
  if (!headings_.empty()) out_->Write((has_clusters ? "cluster,stale," : "") + std::exchange(headings_, {}) + "\n");
}

void CsvPrinter::Add(const Json& row, std::vector<std::string> fields) {
  const bool has_cluster = row["cluster"].is_string();
  Begin(has_cluster);
  if (has_cluster) fields.insert(fields.begin(), {row["cluster"].string(), row["stale"].boolean() ? "true" : "false"});
  out_->Write(CsvLine(fields));
}

void CsvPrinter::Finish(const Json& reply) { Begin(reply["clusters"].is_array()); }

Json PartOfReply(const Json& reply, const Json& cluster) {
  Json::Object part;
  for (const auto& [key, value] : reply.members()) {
    if (!value.is_array()) {
      part.emplace_back(key, value);
      continue;
    }
    Json::Array own = value.items();
    std::erase_if(
        own, [&](const Json& row) { return row.is_object() && row["cluster"].string() != cluster["name"].string(); });
    part.emplace_back(key, Json(std::move(own)));
  }
  // Of two members of one name, the last counts.
  part.insert(part.end(), cluster.members().begin(), cluster.members().end());
  return Json(std::move(part));
}

}  // namespace runlens
