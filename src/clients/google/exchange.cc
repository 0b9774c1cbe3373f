#include "clients/google/exchange.h"

#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"

namespace runlens {
namespace {

// A full page of Cloud Logging's largest entries.
constexpr std::size_t kMaxReplyBytes = std::size_t{300} << 20U;
constexpr std::size_t kMaxQuotedBytes = 400;

std::string ReasonIn(std::string_view body) {
  const Json reply = Json::Parse(body).value_or(Json());
  std::string reason = reply["error"].is_string() ? reply["error"].string() : reply["error"]["message"].string();
  if (const std::string& more = reply["error_description"].string(); !more.empty()) reason += " (" + more + ")";
  return reason.empty() ? "" : fmt::format(": {}", CutAtCharacter(MaskSecrets(Printable(reason)), kMaxQuotedBytes));
}

}  // namespace

Result<std::string> Exchange(const HttpClient& http, const HttpRequest& request, ServerClock* clock) {
  const Time sent_at = SystemNow();
  const Result<HttpResponse> response = http.Send(request);
  RETURN_IF_ERROR(response);
  if (clock != nullptr) clock->Observe(response->headers, sent_at, SystemNow());
  Result<std::string> body = ReadAll(*response->body, kMaxReplyBytes);
  if (response->status / 100 == 2) return body;
  return Fail(CodeOfStatus(response->status), "HTTP {}{}", response->status, ReasonIn(body.value_or("")));
}

Result<Json> ExchangeForJson(const HttpClient& http, const HttpRequest& request, ServerClock* clock) {
  const Result<std::string> body = Exchange(http, request, clock);
  RETURN_IF_ERROR(body);
  Result<Json> reply = Json::Parse(*body);
  if (!reply || !reply->is_object()) return Fail(Code::kUnavailable, "the reply is not a JSON object");
  return reply;
}

}  // namespace runlens
