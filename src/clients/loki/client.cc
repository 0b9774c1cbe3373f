#include "clients/loki/client.h"

#include <algorithm>

#include "base/json/json.h"
#include "base/secrets/quote_store.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxReplyBytes = std::size_t{256} << 20U;

// Loki would read a small number as seconds.
std::string Nanoseconds(Time time) { return fmt::format("{:011}", time.time_since_epoch().count()); }

Fields FieldsOf(const Json& object) {
  Fields fields;
  for (const auto& [name, value] : object.members()) fields.emplace_back(name, value.string());
  std::ranges::sort(fields);
  return fields;
}

Result<std::vector<LokiEntry>> ParseEntries(std::string_view body, bool newest_first) {
  const Result<Json> reply = Json::Parse(body);
  if (!reply || (*reply)["status"].string() != "success" || (*reply)["data"]["resultType"].string() != "streams") {
    return Fail(Code::kUnavailable, "its reply is not the result of a log query; is this Loki's base URL?");
  }
  std::vector<LokiEntry> entries;
  for (const Json& stream : (*reply)["data"]["result"].items()) {
    const auto labels = std::make_shared<const Fields>(FieldsOf(stream["stream"]));
    for (const Json& value : stream["values"].items()) {
      const Json::Array& parts = value.items();
      const auto time = parts.size() < 2 ? std::nullopt : ParseInteger(parts[0].string());
      if (!time) return Fail(Code::kUnavailable, "its reply has an entry without a time or a line");
      entries.push_back({Time(Duration(*time)), parts[1].string(), labels,
                         parts.size() > 2 ? FieldsOf(parts[2]["structuredMetadata"]) : Fields()});
    }
  }
  std::ranges::stable_sort(entries, [&](const LokiEntry& a, const LokiEntry& b) {
    return newest_first ? a.time > b.time : a.time < b.time;
  });
  return entries;
}

Failure Refusal(int status, std::string_view body) {
  const std::string said = QuoteStore(body);
  std::string_view advice;
  if (status == 401 || status == 403) advice = "; check --loki-tenant, and --loki-user or --loki-token-file";
  if (Contains(said, "no org id")) advice = "; name a tenant with --loki-tenant";
  if (status == 404) advice = "; give Loki's base URL, without /loki/api/v1";
  if (status == 429) advice = "; it limits the rate of queries, so try again shortly";
  if (status == 504) advice = "; narrow the search with --since";
  const Code code = status == 404 ? Code::kUnavailable : CodeOfStatus(status);
  return Fail(code, "HTTP {}{}{}{}", status, said.empty() ? "" : ": ", said, advice);
}

}  // namespace

std::string_view LokiEntry::Find(std::string_view name) const {
  for (const Fields* fields : {labels.get(), &metadata}) {
    const auto field = std::ranges::find(*fields, name, &Fields::value_type::first);
    if (field != fields->end()) return field->second;
  }
  return {};
}

Result<LokiClient> LokiClient::Create(StoreAddress address) {
  return StoreClient::Create(std::move(address), "Loki").map([](StoreClient&& store) {
    return LokiClient(std::move(store));
  });
}

Result<std::vector<LokiEntry>> LokiClient::Query(const LokiRange& range) const {
  const Fields parameters = {{"query", range.query},
                             {"start", Nanoseconds(range.since)},
                             {"end", Nanoseconds(range.until + 1ns)},
                             {"limit", std::to_string(range.limit)},
                             {"direction", range.newest_first ? "backward" : "forward"}};
  // Keeps structured metadata apart from labels.
  const Fields headers = {{"X-Loki-Response-Encoding-Flags", "categorize-labels"}};
  const Result<HttpResponse> response = store_.Query("/loki/api/v1/query_range", parameters, headers, 90s, range.stop);
  RETURN_IF_ERROR(response);
  const Result<std::string> body = ReadAll(*response->body, kMaxReplyBytes);
  if (response->status != 200) return Refusal(response->status, body.value_or(""));
  RETURN_IF_ERROR(body);
  return ParseEntries(*body, range.newest_first);
}

}  // namespace runlens
