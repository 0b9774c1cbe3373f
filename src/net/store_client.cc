#include "net/store_client.h"

#include "base/secrets/secret_file.h"
#include "base/text/strings.h"
#include "net/url.h"

namespace runlens {

Result<StoreClient> StoreClient::Create(StoreAddress address, std::string_view product) {
  const std::string name = ToLower(product);
  const Result<Url> url = Url::Parse(address.url);
  if (!url || !url->is_http() || !url->query.empty()) {
    return Fail(Code::kInvalid, "give {0}'s base URL, as in {1}:https://{1}.example.com", product, name);
  }
  std::string password;
  if (const auto login = LoginIn(address.url)) {
    if (address.user.empty()) address.user = UnescapeUrl(Before(*login, ":")).value_or("");
    password = UnescapeUrl(After(*login, ":")).value_or("");
  }
  address.url = url->scheme + "://" + url->Authority() + url->path.substr(0, url->path.find_last_not_of('/') + 1);
  if (!address.token_file.empty() && !address.user.empty()) {
    return Fail(Code::kInvalid, "give a user or a token file, not both");
  }
  if (!address.password_file.empty() && address.user.empty())
    return Fail(Code::kInvalid, "a password needs --{}-user", name);
  HttpClientOptions http;
  if (!address.ca_file.empty()) {
    Result<std::string> pem = ReadSecretFile(address.ca_file, "CA file");
    RETURN_IF_ERROR(pem);
    http.tls.ca_pem = std::move(*pem);
  }
  StoreClient client(std::move(address), std::move(password), HttpClient(std::move(http)));
  RETURN_IF_ERROR(client.WithLogin({}));
  return client;
}

Result<Fields> StoreClient::WithLogin(Fields headers) const {
  if (!address_.tenant.empty()) headers.emplace_back("X-Scope-OrgID", address_.tenant);
  if (!address_.token_file.empty()) {
    const Result<std::string> token = ReadSecretFile(address_.token_file, "token file");
    RETURN_IF_ERROR(token);
    headers.emplace_back("Authorization", "Bearer " + *token);
  } else if (!address_.user.empty()) {
    const auto password =
        address_.password_file.empty() ? password_ : ReadSecretFile(address_.password_file, "password file");
    RETURN_IF_ERROR(password);
    headers.emplace_back("Authorization", "Basic " + EncodeBase64(address_.user + ":" + *password));
  }
  return headers;
}

Result<HttpResponse> StoreClient::Query(std::string_view path, const Fields& parameters, Fields headers,
                                        Duration idle_timeout, const std::stop_token& stop) const {
  // Proxies refuse long URLs; read-only gateways refuse a POST.
  constexpr std::size_t kMaxUrlBytes = 4'000;
  Result<Fields> all_headers = WithLogin(std::move(headers));
  RETURN_IF_ERROR(all_headers);
  HttpRequest request{.url = address_.url + std::string(path),
                      .headers = std::move(*all_headers),
                      .idle_timeout = idle_timeout,
                      .stop = stop};
  std::string form = EncodeQuery(parameters);
  if (form.size() <= kMaxUrlBytes) {
    request.url += "?" + form;
  } else {
    request.method = "POST";
    request.headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
    request.body = std::move(form);
  }
  return http_.Send(request);
}

}  // namespace runlens
