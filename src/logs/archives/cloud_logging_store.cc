#include <algorithm>

#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "clients/google/logging_client.h"
#include "logs/archives/archive.h"
#include "logs/archives/gke_cluster.h"
#include "logs/pod_names.h"
#include "logs/position.h"
#include "logs/severity.h"
#include "logs/stores.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxPageSize = 1'000;
constexpr std::string_view kClientLabels[] = {"openrl_client", "k8s-pod/openrl_client"};
constexpr std::string_view kJobUidLabels[] = {"k8s-pod/batch_kubernetes_io/controller-uid",
                                              "k8s-pod/batch.kubernetes.io/controller-uid", "k8s-pod/controller-uid"};

template <std::size_t kCount>
std::string FirstLabel(const Json& entry, const std::string_view (&names)[kCount]) {
  for (const std::string_view name : names) {
    if (const std::string& value = entry["labels"][name].string(); !value.empty()) return value;
  }
  return {};
}

// A JSON line as its message, followed by its other fields: an exception's trace is often among them.
std::string TextOfPayload(const Json& payload) {
  const std::string_view key = payload["message"].is_string() ? "message" : "msg";
  if (!payload[key].is_string()) return payload.Dump();
  Json::Object rest = payload.members();
  std::erase_if(rest, [&](const auto& member) { return member.first == key; });
  const std::string_view message = payload[key].string();
  if (rest.empty()) return std::string(message);
  return fmt::format("{} {}", message.substr(0, message.find_last_not_of('\n') + 1), Json(std::move(rest)).Dump());
}

// GKE files all that goes to standard error as ERROR, unless it is JSON with a `severity`. Where the text names a
// level, that counts in the end; this is for the rest.
Severity SeverityOf(const Json& entry) {
  const Severity filed = SeverityOfWord(entry["severity"].string()).value_or(Severity::kUnknown);
  if (entry["jsonPayload"].is_object()) {
    const Severity said = DetectSeverity(entry["jsonPayload"].Dump());
    return said == Severity::kUnknown ? filed : said;
  }
  return filed == Severity::kError && Trim(Printable(entry["textPayload"].string())).empty() ? Severity::kInfo : filed;
}

ArchiveEntry EntryOf(const Json& entry, Time time) {
  const Json& place = entry["resource"]["labels"];
  ArchiveEntry converted{.time = time,
                         .serial = StableHash(entry["insertId"].string(), StableHash(entry["logName"].string())),
                         .origin = {place["namespace_name"].string(), place["pod_name"].string(),
                                    place["container_name"].string(), entry["labels"][kGkeNodeLabel].string()},
                         .job_uid = FirstLabel(entry, kJobUidLabels),
                         .client_id = FirstLabel(entry, kClientLabels),
                         .cluster = GkeClusterOf(entry).Describe(),
                         .severity = SeverityOf(entry),
                         .text = entry["textPayload"].string()};
  if (entry["jsonPayload"].is_object()) converted.text = TextOfPayload(entry["jsonPayload"]);
  if (entry["protoPayload"].is_object()) converted.text = entry["protoPayload"].Dump();
  // Only a text line that GKE filed as INFO or ERROR has a level that nobody chose.
  const bool is_by_stream = converted.severity == Severity::kInfo || converted.severity == Severity::kError;
  converted.is_graded = converted.severity != Severity::kUnknown && !(is_by_stream && entry["textPayload"].is_string());
  return converted;
}

// A page token works only with the very filter that it came from, and only for a day. The last entry is kept beside
// it, so that a scan can also go on after its pods have changed or its token has expired.
struct TokenPosition {
  Time since;
  Time until;
  std::uint64_t filter_hash = 0;
  std::string token;
  Time last_time;
  std::uint64_t last_serial = 0;
  bool is_catching_up = false;  // What `token` leads to starts with entries that were given.

  std::string Encode() const {
    PositionWriter writer;
    writer.Add(since).Add(until).Add(filter_hash).Add(token).Add(last_time).Add(last_serial);
    return writer.Add(is_catching_up ? 1U : 0U).Take();
  }

  static Result<TokenPosition> Of(const ArchiveScan& scan) {
    if (scan.position.empty()) return TokenPosition{scan.since, scan.until};
    PositionReader reader(scan.position);
    TokenPosition position{std::max(reader.ReadTime(), scan.since),
                           std::min(reader.ReadTime(), scan.until),
                           reader.ReadNumber(),
                           reader.ReadText(),
                           reader.ReadTime(),
                           reader.ReadNumber(),
                           reader.ReadNumber() != 0};
    RETURN_IF_ERROR(reader.Finish());
    return position;
  }

  void DropToken(bool newest_first) {
    token.clear();
    is_catching_up = IsSet(last_time);
    if (is_catching_up && newest_first) until = std::min(until, last_time);
    if (is_catching_up && !newest_first) since = std::max(since, last_time);
  }

  // Whether `entry` is past the last one, which it then becomes.
  bool Pass(const ArchiveEntry& entry, bool newest_first) {
    if (is_catching_up && (newest_first ? entry.time >= last_time : entry.time <= last_time)) {
      is_catching_up = entry.time != last_time || entry.serial != last_serial;
      return false;
    }
    is_catching_up = false;
    last_time = entry.time;
    last_serial = entry.serial;
    return true;
  }
};

class CloudLoggingArchive : public LogArchive {
 public:
  CloudLoggingArchive(std::unique_ptr<CloudLoggingClient> client, const LogStoreOptions& options)
      : client_(std::move(client)), name_(Trim(options.store)), cluster_(options) {}

  std::string Name() const override { return name_; }
  bool IsRationed() const override { return true; }
  Pace pace() const override { return {.poll = 4s, .delay = 20s, .lines_read_again = 2 * kMaxPageSize}; }

  Result<ArchiveStep> Step(const ArchiveScan& scan, const EntrySink& sink) const override {
    Result<TokenPosition> position = TokenPosition::Of(scan);
    RETURN_IF_ERROR(position);
    RETURN_IF_ERROR(cluster_.Learn(*client_, scan));
    if (position->filter_hash != StableHash(Filter(scan, *position))) position->DropToken(scan.newest_first);
    Result<Json> reply = List(scan, *position);
    if (!reply && reply.error().code == Code::kExpired) {
      position->DropToken(scan.newest_first);
      reply = List(scan, *position);
    }
    RETURN_IF_ERROR(reply);
    bool has_room = true;
    for (const Json& item : (*reply)["entries"].items()) {
      if (!has_room) {
        position->is_catching_up = true;
        return ArchiveStep{position->Encode()};
      }
      const std::optional<Time> time = ParseRfc3339(item["timestamp"].string());
      if (!time) return Fail(Code::kUnavailable, "Cloud Logging sent an entry without a timestamp");
      ArchiveEntry entry = EntryOf(item, *time);
      if (position->Pass(entry, scan.newest_first)) has_room = sink(std::move(entry));
    }
    // An empty page can have a token: the search ran out of time.
    position->token = (*reply)["nextPageToken"].string();
    return position->token.empty() ? ArchiveStep{} : ArchiveStep{position->Encode()};
  }

 private:
  Result<Json> List(const ArchiveScan& scan, TokenPosition& position) const {
    const std::string filter = Filter(scan, position);
    position.filter_hash = StableHash(filter);
    const bool wants_all = scan.wanted == 0 || position.is_catching_up;
    return client_->List({.filter = filter,
                          .newest_first = scan.newest_first,
                          .page_size = wants_all ? kMaxPageSize : std::min(scan.wanted, kMaxPageSize),
                          .page_token = position.token,
                          .can_wait = scan.can_wait,
                          .stop = scan.query->stop});
  }

  // OR binds tighter than AND in this language, but every OR is in brackets all the same.
  std::string Filter(const ArchiveScan& scan, const TokenPosition& position) const {
    const auto& [selector, filter, stop, clock] = *scan.query;
    std::vector<std::string> terms;
    const auto require = [&](std::string_view field, std::string_view op, std::string_view value) {
      terms.push_back(fmt::format("{}{}{}", field, op, QuoteForQuery(value)));
    };
    if (selector.client_id.empty()) {
      require("resource.type", "=", "k8s_container");
      std::ranges::move(cluster_.Get().Terms(), std::back_inserter(terms));
      require("resource.labels.pod_name", "=~", "^(?:" + scan.pod_regex + ")$");
    } else {
      terms.push_back(fmt::format(R"((labels."{0}"={2} OR labels."{1}"={2}))", kClientLabels[0], kClientLabels[1],
                                  QuoteForQuery(selector.client_id)));
    }
    if (selector.ns.empty() && selector.readable)
      require("resource.labels.namespace_name", "=~", "^(?:" + RegexOfReadable(selector) + ")$");
    if (!selector.ns.empty()) require("resource.labels.namespace_name", "=", selector.ns);
    if (!filter.container.empty()) require("resource.labels.container_name", "=", filter.container);
    require("timestamp", ">=", FormatRfc3339(position.since, 9));
    require("timestamp", "<=", FormatRfc3339(position.until, 9));
    // The text can be in any field of a JSON line, so those are searched here and not there.
    if (!filter.text.empty() && IsPlainAscii(filter.text)) {
      terms.push_back(fmt::format("(textPayload:{} OR (NOT textPayload:*))", QuoteForQuery(filter.text)));
    }
    return Join(terms, " AND ");
  }

  std::unique_ptr<CloudLoggingClient> client_;
  std::string name_;
  GkeClusterFinder cluster_;
};

}  // namespace

Result<LogStorePtr> OpenCloudLoggingStore(std::string_view argument, const LogStoreOptions& options) {
  auto client = CloudLoggingClient::Create(argument, options.cloud_logging_endpoint);
  RETURN_IF_ERROR(client);
  return StoreOfArchive(std::make_unique<CloudLoggingArchive>(std::move(*client), options), KubeletIfAny(options));
}

}  // namespace runlens
