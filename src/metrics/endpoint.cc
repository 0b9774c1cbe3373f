#include "metrics/endpoint.h"

#include "base/io/files.h"
#include "base/notice.h"
#include "base/secrets/secret_file.h"
#include "base/secrets/secrets.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "metrics/curator.h"
#include "metrics/saved_scrape.h"
#include "metrics/socket_address.h"
#include "net/http_client.h"
#include "net/listen_address.h"
#include "net/url.h"

namespace runlens {
namespace {

constexpr std::string_view kEachAddress = "dns+";
constexpr std::size_t kMaxQuotedBytes = 200;

bool IsUrl(std::string_view address) { return Contains(address, "://"); }

// Empty without a `path`.
Result<std::string> ReadSetting(const std::string& path, std::string_view flag) {
  return path.empty() ? "" : ReadSecretFile(path, flag);
}

Result<Url> ParseUrl(const std::string& address) {
  Result<Url> url = Url::Parse(address.substr(address.starts_with(kEachAddress) ? kEachAddress.size() : 0));
  if (!url || !url->is_http()) {
    return Fail(Code::kInvalid, "Kueue's metrics are a file, or a URL such as https://HOST:8443/metrics");
  }
  // The URL becomes a tag.
  if (LoginIn(address)) {
    return Fail(Code::kInvalid, "the URL of Kueue's metrics cannot hold a user or a password; use --kueue-token-file");
  }
  return url;
}

Failure Refusal(HttpResponse& response, std::string_view token) {
  const std::string body = ReadAtLeast(*response.body, kMaxQuotedBytes).value_or("");
  const bool repeats_token = !token.empty() && Contains(body, token.substr(0, kMaxQuotedBytes / 10));
  const std::string said(repeats_token ? "" : CutAtCharacter(MaskSecrets(Printable(Trim(body))), kMaxQuotedBytes));
  std::string_view advice;
  if (response.status == 401)
    advice = token.empty() ? "; give a token with --kueue-token-file" : "; the token was refused";
  if (response.status == 403) advice = "; bind the token's account to the ClusterRole kueue-metrics-reader";
  if (response.status == 404) advice = "; the path is usually /metrics";
  return Fail(Code::kUnavailable, "HTTP {}{}{}{}", response.status, said.empty() ? "" : ": ", said, advice);
}

}  // namespace

Result<void> MetricsEndpoint::Check(const std::string& address, const EndpointOptions& options) {
  if (address.empty()) return Fail(Code::kInvalid, "the address of Kueue's metrics is empty");
  if (!IsUrl(address)) return {};
  const Result<Url> url = ParseUrl(address);
  RETURN_IF_ERROR(url);
  if (options.skips_verification && !options.ca_file.empty()) {
    return Fail(Code::kInvalid, "--kueue-ca-file and --kueue-insecure-skip-tls-verify exclude each other");
  }
  RETURN_IF_ERROR(ReadSetting(options.ca_file, "--kueue-ca-file"));
  RETURN_IF_ERROR(ReadSetting(options.token_file, "--kueue-token-file"));
  if (!options.token_file.empty() && url->scheme == "http" && !IsLoopbackAuthority(url->Authority())) {
    Warn(fmt::format("the token goes to {} unencrypted", address));
  }
  return {};
}

Result<std::vector<MetricsEndpoint>> MetricsEndpoint::Resolve(const std::string& address,
                                                              const EndpointOptions& options) {
  if (!IsUrl(address) || !address.starts_with(kEachAddress)) return std::vector{MetricsEndpoint(address, options)};
  Result<Url> url = ParseUrl(address);
  RETURN_IF_ERROR(url);
  const auto found = ResolveHost(url->host, url->PortOrDefault());
  RETURN_IF_ERROR(found);
  EndpointOptions named = options;
  if (named.server_name.empty() && url->scheme == "https") named.server_name = url->host;
  std::vector<MetricsEndpoint> endpoints;
  for (const SocketAddress& one : *found) {
    url->host = one.Host();
    const std::string query = url->query.empty() ? "" : "?" + url->query;
    endpoints.push_back({fmt::format("{}://{}{}{}", url->scheme, url->Authority(), url->path, query), named});
  }
  return endpoints;
}

Result<Scrape> MetricsEndpoint::Read(const Curation& curation, const std::stop_token& stop) {
  const bool is_url = IsUrl(name_);
  Result<Scrape> scrape = is_url ? Fetch(curation, stop) : OpenTextFile(name_).and_then([&](auto file) {
    return ReadSavedScrape(std::move(file), curation, SystemNow());
  });
  if (!scrape) scrape.error().code = is_url ? Code::kUnavailable : Code::kInvalid;
  return scrape;
}

Result<Scrape> MetricsEndpoint::Fetch(const Curation& curation, const std::stop_token& stop) {
  const Result<std::string> ca_pem = ReadSetting(options_.ca_file, "--kueue-ca-file");
  RETURN_IF_ERROR(ca_pem);
  const Result<std::string> token = ReadSetting(options_.token_file, "--kueue-token-file");
  RETURN_IF_ERROR(token);
  if (!http_ || *ca_pem != ca_pem_) {
    ca_pem_ = *ca_pem;
    http_ = std::make_shared<HttpClient>(HttpClientOptions{.tls = {.ca_pem = ca_pem_,
                                                                   .server_name = options_.server_name,
                                                                   .skip_verification = options_.skips_verification}});
  }
  HttpRequest request{.url = name_, .headers = {{"Accept", "text/plain"}}, .timeout = options_.timeout, .stop = stop};
  if (!token->empty()) request.headers.emplace_back("Authorization", "Bearer " + *token);
  Result<HttpResponse> response = http_->Send(request);
  if (!response && Contains(response.error().message, "certificate")) {
    return Fail(Code::kUnavailable, "{}; see --kueue-ca-file, --kueue-server-name and --kueue-insecure-skip-tls-verify",
                response.error().message);
  }
  RETURN_IF_ERROR(response);
  if (response->status != 200) return Refusal(*response, *token);
  const bool is_open_metrics = ContainsIgnoringCase(FindHeader(response->headers, "Content-Type"), "openmetrics-text");
  return ReadScrape(*response->body, is_open_metrics ? ExpositionFormat::kOpenMetrics : ExpositionFormat::kEither,
                    curation, SystemNow());
}

}  // namespace runlens
