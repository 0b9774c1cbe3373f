#include "clients/loki/client.h"

#include <algorithm>

#include "base/json/json.h"
#include "base/secrets/secret_file.h"
#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "net/url.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxReplyBytes = std::size_t{256} << 20U;
constexpr std::size_t kMaxQuotedBytes = 300;
// Proxies refuse long URLs; read-only gateways refuse a POST.
constexpr std::size_t kMaxUrlBytes = 4'000;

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
  const std::string said(CutAtCharacter(MaskSecrets(Printable(Trim(body))), kMaxQuotedBytes));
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

Result<LokiClient> LokiClient::Create(LokiOptions options) {
  const Result<Url> url = Url::Parse(options.url);
  if (!url || !url->is_http() || !url->query.empty()) {
    return Fail(Code::kInvalid, "give Loki's base URL, as in loki:https://loki.example.com");
  }
  std::string password;
  if (const auto login = LoginIn(options.url)) {
    if (options.user.empty()) options.user = UnescapeUrl(Before(*login, ":")).value_or("");
    password = UnescapeUrl(After(*login, ":")).value_or("");
  }
  options.url = url->scheme + "://" + url->Authority() + url->path.substr(0, url->path.find_last_not_of('/') + 1);
  if (!options.token_file.empty() && !options.user.empty()) {
    return Fail(Code::kInvalid, "give a user or a token file, not both");
  }
  if (!options.password_file.empty() && options.user.empty())
    return Fail(Code::kInvalid, "a password needs --loki-user");
  HttpClientOptions http;
  if (!options.ca_file.empty()) {
    Result<std::string> pem = ReadSecretFile(options.ca_file, "CA file");
    RETURN_IF_ERROR(pem);
    http.tls.ca_pem = std::move(*pem);
  }
  LokiClient client(std::move(options), std::move(password), HttpClient(std::move(http)));
  RETURN_IF_ERROR(client.Headers());
  return client;
}

Result<Fields> LokiClient::Headers() const {
  // Keeps structured metadata apart from labels.
  Fields headers = {{"X-Loki-Response-Encoding-Flags", "categorize-labels"}};
  if (!options_.tenant.empty()) headers.emplace_back("X-Scope-OrgID", options_.tenant);
  if (!options_.token_file.empty()) {
    const Result<std::string> token = ReadSecretFile(options_.token_file, "token file");
    RETURN_IF_ERROR(token);
    headers.emplace_back("Authorization", "Bearer " + *token);
  } else if (!options_.user.empty()) {
    const auto password =
        options_.password_file.empty() ? password_ : ReadSecretFile(options_.password_file, "password file");
    RETURN_IF_ERROR(password);
    headers.emplace_back("Authorization", "Basic " + EncodeBase64(options_.user + ":" + *password));
  }
  return headers;
}

Result<std::vector<LokiEntry>> LokiClient::Query(const LokiRange& range) const {
  Result<Fields> headers = Headers();
  RETURN_IF_ERROR(headers);
  HttpRequest request{.url = options_.url + "/loki/api/v1/query_range",
                      .headers = std::move(*headers),
                      .idle_timeout = 90s,
                      .stop = range.stop};
  std::string form = EncodeQuery({{"query", range.query},
                                  {"start", Nanoseconds(range.since)},
                                  {"end", Nanoseconds(range.until + 1ns)},
                                  {"limit", std::to_string(range.limit)},
                                  {"direction", range.newest_first ? "backward" : "forward"}});
  if (form.size() <= kMaxUrlBytes) {
    request.url += "?" + form;
  } else {
    request.method = "POST";
    request.headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
    request.body = std::move(form);
  }
  const Result<HttpResponse> response = http_.Send(request);
  RETURN_IF_ERROR(response);
  const Result<std::string> body = ReadAll(*response->body, kMaxReplyBytes);
  if (response->status != 200) return Refusal(response->status, body.value_or(""));
  RETURN_IF_ERROR(body);
  return ParseEntries(*body, range.newest_first);
}

}  // namespace runlens
