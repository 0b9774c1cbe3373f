#include "clients/nomad/client.h"

#include <utility>

#include "base/json/json_splitter.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kMostDocumentBytes = std::size_t{256} << 20U;
constexpr std::size_t kMostQuotedBytes = 200;

Failure NotNomad(const Error& error) {
  if (error.code != Code::kInvalid) return Failure(error);
  return Fail(Code::kUnavailable, "the reply is not Nomad's: {}", error.message);
}

Result<void> ReadItems(ByteStream& body, const std::function<void(const Json&)>& on_item) {
  JsonSplitter splitter(body, "");
  const Result<char> first = splitter.Peek();
  RETURN_IF_ERROR(first);
  if (*first == 'n') return {};  // An empty list can be null.
  if (*first != '[') return Fail(Code::kInvalid, "it is no JSON list");
  while (true) {
    const Result<std::optional<JsonPart>> part = splitter.Next();
    RETURN_IF_ERROR(part);
    if (!*part) return {};
    if ((*part)->type != JsonPart::Type::kElement) continue;
    const Result<Json> item = Json::Parse((*part)->json);
    RETURN_IF_ERROR(item);
    on_item(*item);
  }
}

}  // namespace

Result<NomadClientPtr> NomadClient::Create(const std::string& address, Duration request_timeout) {
  Result<NomadAccess> access = FindNomadAccess(address);
  RETURN_IF_ERROR(access);
  return std::make_shared<const NomadClient>(*std::move(access), request_timeout);
}

NomadClient::NomadClient(NomadAccess access, Duration request_timeout)
    : access_(std::move(access)), request_timeout_(request_timeout), http_(access_.http) {}

Result<HttpResponse> NomadClient::Get(const NomadRequest& request) const {
  Fields query = request.query;
  if (!access_.region.empty()) query.emplace_back("region", access_.region);
  HttpRequest http{.url = access_.base_url + request.path + (query.empty() ? "" : "?" + EncodeQuery(query)),
                   .accept_gzip = !request.open_ended,
                   .timeout = request.open_ended ? Duration::zero() : request_timeout_,
                   .idle_timeout = request.idle_timeout,
                   .stop = request.stop};
  if (!access_.token.empty()) http.headers.emplace_back("X-Nomad-Token", access_.token);
  if (!access_.basic_auth.empty()) {
    http.headers.emplace_back("Authorization", "Basic " + EncodeBase64(access_.basic_auth));
  }
  const Time sent_at = SystemNow();
  Result<HttpResponse> response = http_.Send(http);
  if (response) clock_.Observe(response->headers, sent_at, SystemNow());
  if (response && response->status != 200) return Failure(ErrorOf(*response));
  return response;
}

Error NomadClient::ErrorOf(HttpResponse& response) const {
  const std::string body = ReadAtLeast(*response.body, kMostQuotedBytes).value_or("");
  std::string words = Printable(CutAtCharacter(Trim(body), kMostQuotedBytes));
  if (words.empty() || words.starts_with('<')) words = fmt::format("HTTP status {}", response.status);
  // Some endpoints refuse a token with a 500.
  if (response.status == 403 || Contains(words, "ACL token") || Contains(words, "Permission denied")) {
    return {Code::kForbidden,
            fmt::format("{} ({})", words, access_.token.empty() ? "NOMAD_TOKEN is not set" : "check NOMAD_TOKEN")};
  }
  if (Contains(words, "No path to region")) return {Code::kForbidden, fmt::format("no region \"{}\"", access_.region)};
  if (response.status == 404) return {Code::kNotFound, words};
  return {response.status == 401 ? Code::kUnauthenticated : Code::kUnavailable, words};
}

Result<Json> NomadClient::GetJson(const NomadRequest& request) const {
  const Result<HttpResponse> response = Get(request);
  RETURN_IF_ERROR(response);
  Result<Json> json = ReadAll(*response->body, kMostDocumentBytes).and_then(Json::Parse);
  if (!json) return NotNomad(json.error());
  return json;
}

Result<std::int64_t> NomadClient::List(NomadRequest request, const std::function<void(const Json&)>& on_item) const {
  const Fields query = request.query;
  std::optional<std::int64_t> index;
  std::string token;
  while (true) {
    const Result<HttpResponse> response = Get(request);
    RETURN_IF_ERROR(response);
    if (!index) index = IndexOf(*response);
    if (const Result<void> read = ReadItems(*response->body, on_item); !read) return NotNomad(read.error());
    const std::string_view next = FindHeader(response->headers, "X-Nomad-NextToken");
    if (next.empty()) return *index;
    if (next == token) return Fail(Code::kUnavailable, "the list's pages do not end");
    token = next;
    request.query = query;
    request.query.emplace_back("next_token", token);
  }
}

std::int64_t IndexOf(const HttpResponse& response) {
  return ParseInteger(FindHeader(response.headers, "X-Nomad-Index")).value_or(0);
}

}  // namespace runlens
