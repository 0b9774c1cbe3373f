#include "clients/prometheus/matrix.h"

#include <simdjson.h>

#include <charconv>
#include <cmath>

#include "base/secrets/quote_store.h"

namespace runlens {
namespace {

using simdjson::dom::element;

Failure NotAMatrix() {
  return Fail(Code::kUnavailable, "its reply is not the result of a range query; is this Prometheus's base URL?");
}

std::string_view TextOf(simdjson::simdjson_result<element> value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

bool ReadLabels(element series, std::vector<std::pair<std::string_view, std::string_view>>& labels) {
  simdjson::dom::object metric;
  if (series["metric"].get(metric) != simdjson::SUCCESS) return false;
  labels.clear();
  for (const simdjson::dom::key_value_pair label : metric) {
    std::string_view value;
    if (label.value.get(value) != simdjson::SUCCESS) return false;
    labels.emplace_back(label.key, value);
  }
  return true;
}

bool ReadPoints(element series, std::vector<MatrixSeries::Point>& points) {
  simdjson::dom::array values;
  if (series["values"].get(values) != simdjson::SUCCESS) return false;
  points.clear();
  for (const element pair : values) {
    MatrixSeries::Point point;
    const std::string_view text = TextOf(pair.at(1));
    if (pair.at(0).get(point.unix_seconds) != simdjson::SUCCESS || text.empty()) return false;
    const bool is_number = std::from_chars(text.data(), text.data() + text.size(), point.value).ec == std::errc();
    if (is_number && std::isfinite(point.value)) points.push_back(point);
  }
  return true;
}

// Thanos warns of a store that did not answer, and VictoriaMetrics sets a flag.
std::vector<std::string> ReasonsForMore(element reply) {
  std::vector<std::string> reasons;
  if (simdjson::dom::array warnings; reply["warnings"].get(warnings) == simdjson::SUCCESS) {
    for (const element warning : warnings) {
      std::string_view text;
      if (warning.get(text) == simdjson::SUCCESS && !text.starts_with("PromQL ")) reasons.push_back(QuoteStore(text));
    }
  }
  if (bool is_partial = false; reply["isPartial"].get(is_partial) == simdjson::SUCCESS && is_partial)
    reasons.emplace_back("some of its storage did not answer");
  return reasons;
}

}  // namespace

Result<std::vector<std::string>> ParseMatrix(std::string body, const MatrixVisitor& visit) {
  body.reserve(body.size() + simdjson::SIMDJSON_PADDING);
  simdjson::dom::parser parser;
  element reply;
  if (parser.parse(body).get(reply) != simdjson::SUCCESS) return NotAMatrix();
  if (TextOf(reply["status"]) == "error") return Fail(Code::kUnavailable, "{}", QuoteStore(TextOf(reply["error"])));
  if (TextOf(reply["status"]) != "success" || TextOf(reply["data"]["resultType"]) != "matrix") return NotAMatrix();
  if (simdjson::dom::array result; reply["data"]["result"].get(result) == simdjson::SUCCESS) {
    std::vector<std::pair<std::string_view, std::string_view>> labels;
    std::vector<MatrixSeries::Point> points;
    for (const element series : result) {
      if (!ReadLabels(series, labels) || !ReadPoints(series, points)) return NotAMatrix();
      visit({labels, points});
    }
  }
  return ReasonsForMore(reply);
}

}  // namespace runlens
