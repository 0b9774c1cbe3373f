#include "clients/nomad/access.h"

#include <filesystem>

#include "base/io/files.h"
#include "base/text/strings.h"
#include "net/pem.h"
#include "net/url.h"

namespace runlens {
namespace {

Result<std::string> ReadFileNamedBy(const char* variable) {
  const std::string path = Environment(variable);
  if (path.empty()) return "";
  Result<std::string> text = ReadTextFile(path);
  if (!text) return Fail(Code::kInvalid, "{}: read {}: {}", variable, path, text.error().message);
  if (!Contains(*text, "-----BEGIN ")) return Fail(Code::kInvalid, "{}: {} is not a PEM file", variable, path);
  return text;
}

Result<std::string> ReadAuthorities() {
  const std::string folder = Environment("NOMAD_CAPATH");
  if (folder.empty() || !Environment("NOMAD_CACERT").empty()) return ReadFileNamedBy("NOMAD_CACERT");
  std::string pem;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    const Result<std::string> text = ReadTextFile(at->path());
    if (text && ParseCertificates(*text)) pem += *text + "\n";
  }
  if (error) return Fail(Code::kInvalid, "NOMAD_CAPATH: read {}: {}", folder, ToLower(error.message()));
  if (pem.empty()) return Fail(Code::kInvalid, "NOMAD_CAPATH: {} holds no certificate", folder);
  return pem;
}

Result<bool> SkipsVerification() {
  const std::string value = ToLower(Environment("NOMAD_SKIP_VERIFY"));
  if (value == "1" || value == "t" || value == "true") return true;
  if (value.empty() || value == "0" || value == "f" || value == "false") return false;
  return Fail(Code::kInvalid, "NOMAD_SKIP_VERIFY must be true or false, not \"{}\"", value);
}

Result<TlsOptions> ReadTls() {
  const Result<std::string> authorities = ReadAuthorities();
  RETURN_IF_ERROR(authorities);
  const Result<std::string> certificate = ReadFileNamedBy("NOMAD_CLIENT_CERT");
  RETURN_IF_ERROR(certificate);
  const Result<std::string> key = ReadFileNamedBy("NOMAD_CLIENT_KEY");
  RETURN_IF_ERROR(key);
  if (certificate->empty() != key->empty()) {
    return Fail(Code::kInvalid, "NOMAD_CLIENT_CERT and NOMAD_CLIENT_KEY must be set together");
  }
  const Result<bool> skips = SkipsVerification();
  RETURN_IF_ERROR(skips);
  return TlsOptions{*authorities, *certificate, *key, Environment("NOMAD_TLS_SERVER_NAME"), *skips};
}

Result<void> ReadAddress(const std::string& address, NomadAccess& access) {
  if (address.starts_with("unix://")) {
    access.http.unix_socket = After(address, "unix://");
    access.http.proxy = "";
    access.base_url = "http://localhost";
    access.shown_address = address;
    if (access.http.unix_socket.empty()) return Fail(Code::kInvalid, "Nomad's address names no socket");
    return {};
  }
  const Result<Url> url = Url::Parse(address);
  if (!url || !Contains(address, "://") || !url->is_http()) {
    return Fail(Code::kInvalid, "Nomad's address must be a URL such as https://nomad.example:4646, or unix://PATH");
  }
  access.base_url = fmt::format("{}://{}{}", url->scheme, url->Authority(), url->path);
  while (access.base_url.ends_with('/')) access.base_url.pop_back();
  access.shown_address = access.base_url;
  if (const auto login = LoginIn(address)) access.basic_auth = UnescapeUrl(*login).value_or("");
  if (url->scheme != "https") return {};
  Result<TlsOptions> tls = ReadTls();
  RETURN_IF_ERROR(tls);
  access.http.tls = *std::move(tls);
  return {};
}

}  // namespace

Result<NomadAccess> FindNomadAccess(const std::string& address) {
  NomadAccess access{.token = std::string(Trim(Environment("NOMAD_TOKEN"))),
                     .basic_auth = Environment("NOMAD_HTTP_AUTH"),
                     .region = Environment("NOMAD_REGION"),
                     .ns = Environment("NOMAD_NAMESPACE")};
  RETURN_IF_ERROR(ReadAddress(std::string(Trim(address)), access));
  if (!access.basic_auth.empty() && !Contains(access.basic_auth, ":")) access.basic_auth += ':';
  if (access.ns.empty()) access.ns = "default";
  if (access.ns == "*") access.ns.clear();
  return access;
}

}  // namespace runlens
