#include "clients/prometheus/client.h"

#include <utility>

#include "base/json/json.h"
#include "base/secrets/quote_store.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxMatrixBytes = std::size_t{256} << 20U;
constexpr Duration kQueryPatience = 30s;

Failure QueryRefusal(int status, const std::string& body) {
  const Result<Json> reply = Json::Parse(body);
  const std::string said = QuoteStore(reply && (*reply)["error"].is_string() ? (*reply)["error"].string() : body);
  std::string_view advice;
  if (status == 401 || status == 403)
    advice = "; check --prometheus-tenant, and --prometheus-user or --prometheus-token-file";
  if (Contains(said, "no org id")) advice = "; name a tenant with --prometheus-tenant";
  if (status == 404) advice = "; give the base URL, without /api/v1";
  return Fail(Code::kUnavailable, "HTTP {}{}{}{}", status, said.empty() ? "" : ": ", said, advice);
}

}  // namespace

Result<PrometheusClient> PrometheusClient::Create(StoreAddress address, bool logs_in_to_google) {
  Result<StoreClient> store = StoreClient::Create(std::move(address), "Prometheus");
  RETURN_IF_ERROR(store);
  if (logs_in_to_google && store->has_login())
    return Fail(Code::kInvalid, "give --prometheus-google or another login, not both");
  PrometheusClient client(*std::move(store));
  const bool is_googles = client.url().starts_with("https://monitoring.googleapis.com/");
  if (logs_in_to_google || (is_googles && !client.store_.has_login()))
    client.google_ = std::make_unique<GoogleCredentials>("https://www.googleapis.com/auth/monitoring.read", false);
  return client;
}

Result<Fields> PrometheusClient::Headers(const std::stop_token& stop) const {
  Fields headers;
  if (!store_.tenant().empty()) headers.emplace_back("THANOS-TENANT", store_.tenant());
  if (google_ == nullptr) return headers;
  const Result<GoogleIdentity> identity = google_->Get(stop);
  RETURN_IF_ERROR(identity);
  headers.emplace_back("Authorization", "Bearer " + identity->token);
  if (!identity->quota_project.empty()) headers.emplace_back("X-Goog-User-Project", identity->quota_project);
  return headers;
}

Result<std::vector<std::string>> PrometheusClient::Query(const PrometheusRange& range,
                                                         const MatrixVisitor& visit) const {
  Result<Fields> headers = Headers(range.stop);
  RETURN_IF_ERROR(headers);
  const Fields parameters = {{"query", range.query},
                             {"start", std::to_string(ToUnixSeconds(range.first))},
                             {"end", std::to_string(ToUnixSeconds(range.last))},
                             {"step", std::to_string(range.step / 1s)}};
  const Result<HttpResponse> response =
      store_.Query("/api/v1/query_range", parameters, *std::move(headers), kQueryPatience, range.stop);
  RETURN_IF_ERROR(response);
  Result<std::string> body = ReadAll(*response->body, kMaxMatrixBytes);
  if (response->status != 200) return QueryRefusal(response->status, body.value_or(""));
  RETURN_IF_ERROR(body);
  return ParseMatrix(*std::move(body), visit);
}

std::string PromString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += static_cast<unsigned char>(c) < ' ' ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return quoted + '"';
}

std::string PromLiteralPattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace runlens
