#include "app/remote_wiring.h"

#include <algorithm>
#include <utility>

#include "app/context_settings.h"
#include "app/settings.h"
#include "base/secrets/secret_file.h"
#include "base/text/strings.h"
#include "clients/kubernetes/authenticator.h"
#include "clients/kubernetes/find_access.h"
#include "net/pem.h"

namespace runlens {
namespace {

Result<std::string> CheckedToken(std::string_view token, std::string_view origin) {
  if (std::ranges::all_of(token, [](unsigned char c) { return c > ' ' && c <= '~'; })) return std::string(token);
  return Fail(Code::kInvalid, "{} must hold one token and nothing else", origin);
}

// Read for each request, so that the token can rotate. A pipe gives its token only once.
RemoteOptions::TokenSource TokenOfFile(const std::string& path) {
  return [path, last = std::string()](const std::stop_token& /*stop*/) mutable -> Result<std::string> {
    const Result<std::string> text = ReadSecretFile(path, "--remote-token-file");
    if (last.empty()) RETURN_IF_ERROR(text);
    if (text) last = *text;
    return CheckedToken(last, "--remote-token-file " + path);
  };
}

Result<RemoteOptions::TokenSource> TokenOfKubeconfig(const Arguments& settings) {
  const Result<std::optional<ClusterAccess>> found =
      FindAccess({.kubeconfig = std::string(settings.Get("kubeconfig")), .context = FirstContext(settings)});
  if (!found) return Wrap(found.error(), "--remote-kube-token");
  if (!found->has_value()) return Fail(Code::kInvalid, "--remote-kube-token needs a kubeconfig, or to run in a pod");
  const ClusterAccess& access = **found;
  if (!access.impersonation.empty()) {
    return Fail(Code::kInvalid, "--remote-kube-token: the kubeconfig acts as another user, which a token cannot do");
  }
  const auto authenticator = std::make_shared<Authenticator>(access.user, access.http);
  return [authenticator](const std::stop_token& stop) -> Result<std::string> {
    const Result<LoginPtr> login = authenticator->Get(stop);
    if (!login) return Wrap(login.error(), "--remote-kube-token");
    if (!(*login)->credential.token.empty()) return (*login)->credential.token;
    return Fail(Code::kInvalid,
                "--remote-kube-token: the kubeconfig's user has no token, and a client certificate cannot be used; "
                "`kubectl create token` makes one for --remote-token-file");
  };
}

Result<RemoteOptions::TokenSource> ChooseToken(const Arguments& settings) {
  if (settings.Has("remote-kube-token")) return TokenOfKubeconfig(settings);
  if (settings.Has("remote-token-file")) return TokenOfFile(std::string(settings.Get("remote-token-file")));
  // It has no flag, which `ps` would show.
  constexpr const char* kVariable = "RUNLENS_REMOTE_TOKEN";
  if (Trim(Environment(kVariable)).empty()) return nullptr;
  return [](const std::stop_token& /*stop*/) { return CheckedToken(Trim(Environment(kVariable)), kVariable); };
}

Result<std::string> ReadRemoteAuthority(const Arguments& settings) {
  if (!settings.Has("remote-ca-file")) return "";
  const std::string path(settings.Get("remote-ca-file"));
  Result<std::string> pem = ReadSecretFile(path, "--remote-ca-file");
  RETURN_IF_ERROR(pem);
  if (const auto parsed = ParseCertificates(*pem); !parsed) return Wrap(parsed.error(), "--remote-ca-file {}", path);
  return pem;
}

}  // namespace

Result<std::unique_ptr<Remote>> WireRemote(const Arguments& settings) {
  if (settings.Has("as") || settings.Has("as-group")) {
    return Fail(Code::kInvalid, "--as does not work with --remote: a server reads with its own credentials");
  }
  const Result<Duration> timeout = DurationSetting(settings, "request-timeout");
  RETURN_IF_ERROR(timeout);
  Result<std::string> ca_pem = ReadRemoteAuthority(settings);
  RETURN_IF_ERROR(ca_pem);
  Result<RemoteOptions::TokenSource> token = ChooseToken(settings);
  RETURN_IF_ERROR(token);
  const std::vector<std::string_view> contexts = settings.GetAll("context");
  return Remote::Create({.url = std::string(settings.Get("remote")),
                         .timeout = *timeout,
                         .ca_pem = *std::move(ca_pem),
                         .token = *std::move(token),
                         .context_of_token = settings.Has("remote-kube-token") ? FirstContext(settings) : "",
                         .contexts = {contexts.begin(), contexts.end()}});
}

}  // namespace runlens
