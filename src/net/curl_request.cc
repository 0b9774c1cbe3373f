#include "net/curl_request.h"

#include <algorithm>
#include <mutex>
#include <system_error>

#include "base/text/strings.h"
#include "net/descriptor_limit.h"
#include "net/system_authorities.h"

namespace runlens {
namespace {

constexpr auto kConnectTimeout = 10s;

void SetNumber(CURL* easy, CURLoption option, std::int64_t value) { curl_easy_setopt(easy, option, value); }

void SetText(CURL* easy, CURLoption option, const std::string& text) {
  curl_easy_setopt(easy, option, text.empty() ? nullptr : text.c_str());
}

CURLcode InstallMaterial(CURL* /*easy*/, void* context, void* material) {
  const bool installed = static_cast<const TlsMaterial*>(material)->InstallIn(static_cast<SSL_CTX*>(context));
  return installed ? CURLE_OK : CURLE_SSL_CERTPROBLEM;
}

void ApplyTls(CURL* easy, const TlsOptions& tls, const TlsMaterial& material) {
  const bool trusts_system = tls.ca_pem.empty() && !tls.skip_verification;
  const SystemAuthorities system = trusts_system ? FindSystemAuthorities() : SystemAuthorities();
  SetText(easy, CURLOPT_CAINFO, system.file);
  SetText(easy, CURLOPT_CAPATH, system.folder);
  // As in Go programs, this holds for an https proxy too.
  curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, InstallMaterial);
  curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, &material);
  if (!tls.skip_verification) return;
  for (const CURLoption check :
       {CURLOPT_SSL_VERIFYPEER, CURLOPT_SSL_VERIFYHOST, CURLOPT_PROXY_SSL_VERIFYPEER, CURLOPT_PROXY_SSL_VERIFYHOST}) {
    SetNumber(easy, check, 0);
  }
}

void ApplyTransport(CURL* easy) {
  curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
  // HTTP/1.1 lets TCP hold the server back, where libcurl's HTTP/2 would buffer megabytes for each stream.
  SetNumber(easy, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  // Over TLS, one step of libcurl fills its buffer up to 100 times, and a merge of logs holds a step for each stream.
  // Pausing the transfer instead loses the end of a chunked body in libcurl 7.88.
  SetNumber(easy, CURLOPT_BUFFERSIZE, 1 << 10);
  SetNumber(easy, CURLOPT_UPLOAD_BUFFERSIZE, 16 << 10);
  SetNumber(easy, CURLOPT_NOSIGNAL, 1);
  SetNumber(easy, CURLOPT_QUICK_EXIT, 1);  // Cancelling does not wait for a slow name server.
  SetNumber(easy, CURLOPT_PATH_AS_IS, 1);
  SetNumber(easy, CURLOPT_CONNECTTIMEOUT, kConnectTimeout.count());
  SetNumber(easy, CURLOPT_TCP_KEEPALIVE, 1);
  SetNumber(easy, CURLOPT_TCP_KEEPIDLE, 15);
  SetNumber(easy, CURLOPT_TCP_KEEPINTVL, 3);
  SetNumber(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1);
  curl_easy_setopt(easy, CURLOPT_USERAGENT, "runlens");
}

void ApplyMethod(CURL* easy, const HttpRequest& request) {
  if (request.method == "HEAD") {
    SetNumber(easy, CURLOPT_NOBODY, 1);
  } else if (request.method != "GET" || !request.body.empty()) {
    SetNumber(easy, CURLOPT_POSTFIELDSIZE_LARGE, std::ssize(request.body));
    curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request.body.data());
    SetText(easy, CURLOPT_CUSTOMREQUEST, request.method);
  }
}

struct FailureRow {
  CURLcode curl_code;       // CURLE_OK matches any.
  std::string_view detail;  // A part of libcurl's own message.
  Code code;
  std::string_view words;
};

// First match wins.
constexpr FailureRow kFailures[] = {
    {CURLE_OK, "alert certificate expired", Code::kUnauthenticated, "the client certificate has expired"},
    {CURLE_OK, "alert certificate required", Code::kUnauthenticated, "the server wants a client certificate"},
    {CURLE_OK, "alert bad certificate", Code::kUnauthenticated, "the server rejected the client certificate"},
    {CURLE_OK, "alert unknown ca", Code::kUnauthenticated, "the server rejected the client certificate"},
    {CURLE_OK, "wrong version number", Code::kUnavailable, "the server does not speak TLS"},
    {CURLE_OK, "reset by peer", Code::kUnavailable, "connection reset by peer"},
    {CURLE_OK, "response 407", Code::kUnavailable, "proxy authentication required (HTTP 407)"},
    {CURLE_PEER_FAILED_VERIFICATION, "has expired", Code::kUnavailable, "the server's certificate has expired"},
    {CURLE_PEER_FAILED_VERIFICATION, "issuer", Code::kUnavailable,
     "the server's certificate is signed by an unknown authority"},
    {CURLE_PEER_FAILED_VERIFICATION, "self", Code::kUnavailable,
     "the server's certificate is signed by an unknown authority"},
    {CURLE_SSL_CACERT_BADFILE, "", Code::kInvalid, "the file of certificate authorities cannot be read"},
    {CURLE_SSL_CERTPROBLEM, "", Code::kInvalid, "the client certificate or its key cannot be used"},
    {CURLE_COULDNT_RESOLVE_HOST, "", Code::kUnavailable, "no such host"},
    {CURLE_COULDNT_RESOLVE_PROXY, "", Code::kUnavailable, "no such host"},
    {CURLE_OPERATION_TIMEDOUT, "", Code::kUnavailable, "connection timed out"},
    {CURLE_GOT_NOTHING, "", Code::kUnavailable, "the server closed the connection without a reply"},
    {CURLE_PARTIAL_FILE, "", Code::kUnavailable, "the connection closed before the reply was complete"},
    {CURLE_RECV_ERROR, "eof", Code::kUnavailable, "the connection closed before the reply was complete"},
    {CURLE_UNSUPPORTED_PROTOCOL, "", Code::kUnavailable, "the reply is not HTTP"},
    {CURLE_WEIRD_SERVER_REPLY, "", Code::kUnavailable, "the reply is not HTTP"},
};

}  // namespace

void SetUpCurl() {
  static std::once_flag once;
  std::call_once(once, [] {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    RaiseDescriptorLimit();
  });
}

void CurlRequest::Append(List& list, const std::string& line) {
  list.reset(curl_slist_append(list.release(), line.c_str()));
}

Result<void> CurlRequest::ApplyHeaders(const HttpRequest& request) {
  constexpr std::string_view kLineBreaks("\r\n\0", 3);
  for (const auto& [name, value] : request.headers) {
    if ((name + value).find_first_of(kLineBreaks) != std::string::npos) {
      return Fail(Code::kInvalid, "the {} header holds a line break", name.substr(0, name.find_first_of(kLineBreaks)));
    }
    Append(headers_, value.empty() ? name + ";" : fmt::format("{}: {}", name, value));
  }
  if (request.accept_gzip) Append(headers_, "Accept-Encoding: gzip");
  Append(headers_, "Expect:");
  return {};
}

Result<void> CurlRequest::ApplyProxy(CURL* easy, const HttpClientOptions& options, const Url& url) {
  std::string proxy = options.unix_socket.empty() ? options.proxy.value_or(ProxyFromEnvironment(url)) : "";
  if (!proxy.empty()) {
    if (!Contains(proxy, "://")) proxy.insert(0, "http://");
    // The proxy resolves the name, as it does for kubectl.
    if (proxy.starts_with("socks5://")) proxy = "socks5h://" + std::string(After(proxy, "://"));
    const Result<Url> parsed = Url::Parse(proxy);
    if (!parsed) return Wrap(parsed.error(), "proxy");
    proxy_ = parsed->Authority();
    SetText(easy, CURLOPT_PROXY_CAINFO, FindSystemAuthorities().file);
    SetText(easy, CURLOPT_PROXY_CAPATH, FindSystemAuthorities().folder);
    SetNumber(easy, CURLOPT_PROXYPORT, ParseInteger(parsed->PortOrDefault()).value_or(0));
  }
  // Empty strings keep libcurl from reading the environment by its own rules.
  curl_easy_setopt(easy, CURLOPT_PROXY, proxy.c_str());
  curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
  return {};
}

// libcurl verifies the URL's host, so that becomes the server name, and the connection or tunnel is led elsewhere.
void CurlRequest::ApplyServerName(CURL* easy, const Url& url, const std::string& server_name) {
  const std::string host = Contains(server_name, ":") ? "[" + server_name + "]" : server_name;
  SetText(
      easy, CURLOPT_URL,
      fmt::format("https://{}:{}{}{}{}", host, url.PortOrDefault(), url.path, url.query.empty() ? "" : "?", url.query));
  Append(connect_to_, fmt::format("::{}:{}", url.host, url.PortOrDefault()));
  curl_easy_setopt(easy, CURLOPT_CONNECT_TO, connect_to_.get());
  Append(headers_, "Host: " + url.Authority());
}

Result<void> CurlRequest::Apply(CURL* easy, const HttpClientOptions& options, const TlsMaterial& material,
                                const HttpRequest& request) {
  const Result<Url> url = Url::Parse(request.url);
  RETURN_IF_ERROR(url);
  const bool uses_tls = url->scheme == "https";
  if (!url->is_http()) return Fail(Code::kInvalid, "the URL must start with http:// or https://");
  if (uses_tls) RETURN_IF_ERROR(material.validity());
  RETURN_IF_ERROR(ApplyHeaders(request));
  RETURN_IF_ERROR(ApplyProxy(easy, options, *url));
  ApplyTransport(easy);
  ApplyMethod(easy, request);
  SetText(easy, CURLOPT_URL, request.url);
  SetText(easy, CURLOPT_UNIX_SOCKET_PATH, options.unix_socket);
  if (uses_tls) ApplyTls(easy, options.tls, material);
  if (uses_tls && !options.tls.server_name.empty()) ApplyServerName(easy, *url, options.tls.server_name);
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, detail_.data());
  return {};
}

void CurlRequest::AllowMultiplexing(CURL* easy, const HttpRequest& request) {
  // Only a TLS handshake offers HTTP/2, so without one there is nothing to wait for.
  if (!request.url.starts_with("https://")) return;
  SetNumber(easy, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_2TLS);
  SetNumber(easy, CURLOPT_PIPEWAIT, 1);
  // When one stream's buffer is full, libcurl 7.88 pauses the whole connection, and then can miss that another was
  // reset. This is only address space: a page counts as memory once it is touched.
  SetNumber(easy, CURLOPT_BUFFERSIZE, kMostSharedReplyBytes + (64 << 10));
}

Error CurlRequest::Explain(CURL* easy, CURLcode code) const {
  const std::string_view detail = detail_[0] == '\0' ? curl_easy_strerror(code) : detail_.data();
  Error error{Code::kUnavailable, std::string(Trim(detail))};
  const auto* row = std::ranges::find_if(kFailures, [&](const FailureRow& failure) {
    return (failure.curl_code == CURLE_OK || failure.curl_code == code) && Contains(detail, failure.detail);
  });
  std::int64_t system_error = 0;
  curl_easy_getinfo(easy, CURLINFO_OS_ERRNO, &system_error);
  if (row != std::end(kFailures)) {
    error = {row->code, std::string(row->words)};
  } else if (code == CURLE_COULDNT_CONNECT && system_error != 0) {
    error.message = ToLower(std::generic_category().message(static_cast<int>(system_error)));
  }
  if (!proxy_.empty()) error.message += fmt::format(" (through proxy {})", proxy_);
  return error;
}

}  // namespace runlens
