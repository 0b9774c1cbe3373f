#include "clients/kubernetes/kubeconfig_user.h"

#include <algorithm>
#include <cctype>

#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::string_view kExecV1 = "client.authentication.k8s.io/v1";
constexpr std::string_view kExecV1Beta1 = "client.authentication.k8s.io/v1beta1";

struct RemovedProvider {
  std::string_view name;
  std::string_view successor;
};

constexpr RemovedProvider kRemovedProviders[] = {
    {"gcp", "gke-gcloud-auth-plugin"},
    {"azure", "kubelogin"},
    {"openstack", "client-keystone-auth"},
};

std::vector<std::string> Strings(const Json& list) {
  std::vector<std::string> strings;
  for (const Json& item : list.items()) strings.push_back(ScalarText(item));
  return strings;
}

Result<ExecPlugin::Terminal> ParseInteractiveMode(const std::string& mode) {
  if (mode.empty() || mode == "IfAvailable") return ExecPlugin::Terminal::kIfAvailable;
  if (mode == "Never") return ExecPlugin::Terminal::kNever;
  if (mode == "Always") return ExecPlugin::Terminal::kAlways;
  return Fail(Code::kInvalid, "exec interactiveMode \"{}\" must be Never, IfAvailable or Always", mode);
}

Result<ExecPlugin> ParsePlugin(const KubeconfigEntry& exec, const std::string& cluster_json) {
  ExecPlugin plugin{.api_version = exec.String("apiVersion"),
                    .command = Contains(exec.String("command"), "/") ? exec.Path("command") : exec.String("command"),
                    .arguments = Strings(exec.fields["args"]),
                    .install_hint = exec.String("installHint"),
                    .cluster_json = exec.Flag("provideClusterInfo") ? cluster_json : ""};
  if (plugin.command.empty()) return Fail(Code::kInvalid, "exec has no command");
  if (plugin.api_version != kExecV1 && plugin.api_version != kExecV1Beta1) {
    return Fail(Code::kInvalid, "exec apiVersion \"{}\" must be {} or {}", plugin.api_version, kExecV1, kExecV1Beta1);
  }
  if (const Json& args = exec.fields["args"]; !args.is_null() && !args.is_array()) {
    return Fail(Code::kInvalid, "exec args must be a list");
  }
  for (const Json& variable : exec.fields["env"].items()) {
    if (ScalarText(variable["name"]).empty()) return Fail(Code::kInvalid, "an exec env entry has no name");
    plugin.environment.emplace_back(ScalarText(variable["name"]), ScalarText(variable["value"]));
  }
  const Result<ExecPlugin::Terminal> terminal = ParseInteractiveMode(exec.String("interactiveMode"));
  RETURN_IF_ERROR(terminal);
  plugin.terminal = *terminal;
  return plugin;
}

Result<void> ApplyAuthProvider(const Json& provider, ClusterUser& user) {
  const std::string& name = provider["name"].string();
  if (const auto* removed = std::ranges::find(kRemovedProviders, name, &RemovedProvider::name);
      removed != std::end(kRemovedProviders)) {
    return Fail(Code::kInvalid, "auth-provider \"{}\" was removed from Kubernetes; use the exec plugin {}", name,
                removed->successor);
  }
  if (name != "oidc") return Fail(Code::kInvalid, "auth-provider \"{}\" is not known; use an exec plugin", name);
  if (user.token.is_set()) return {};
  user.token.value = provider["config"]["id-token"].string();
  user.renewal_hint = "any kubectl command renews the stored id-token";
  if (!user.token.is_set()) return Fail(Code::kUnauthenticated, "oidc has no id-token; {}", user.renewal_hint);
  return {};
}

Result<void> ApplyCertificate(const KubeconfigEntry& entry, ClusterUser& user) {
  const Result<Secret> certificate = PemField(entry, "client-certificate");
  RETURN_IF_ERROR(certificate);
  if (!certificate->is_set()) return {};
  const Result<Secret> key = PemField(entry, "client-key");
  RETURN_IF_ERROR(key);
  if (!key->is_set()) return Fail(Code::kInvalid, "a client certificate needs client-key or client-key-data");
  user.certificate = *certificate;
  user.key = *key;
  return {};
}

// `kubectl config view` prints these words in the place of certificates and secrets.
Result<void> CheckNotLeftOut(const KubeconfigEntry& entry, std::string_view key) {
  const std::string value = entry.String(key);
  if (value != "DATA+OMITTED" && value != "REDACTED") return {};
  return Fail(Code::kInvalid, "{} is {}; save the file with: kubectl config view --raw", key, value);
}

}  // namespace

Result<Secret> PemField(const KubeconfigEntry& entry, std::string_view key) {
  std::string encoded = entry.String(fmt::format("{}-data", key));
  if (encoded.empty()) return Secret{.file = entry.Path(key)};
  if (!entry.String(key).empty()) return Fail(Code::kInvalid, "{0} and {0}-data are both set", key);
  RETURN_IF_ERROR(CheckNotLeftOut(entry, fmt::format("{}-data", key)));
  std::erase_if(encoded, [](unsigned char c) { return std::isspace(c) != 0; });
  std::optional<std::string> pem = DecodeBase64(encoded);
  if (!pem) return Fail(Code::kInvalid, "{}-data is not base64", key);
  return Secret{.value = *std::move(pem)};
}

Result<ClusterUser> ParseUser(const KubeconfigEntry& user, const std::string& cluster_json) {
  ClusterUser parsed{.description = fmt::format("user \"{}\"", user.name),
                     .token = {.value = user.String("token"), .file = user.Path("tokenFile")}};
  for (const char* key : {"token", "password"}) RETURN_IF_ERROR(CheckNotLeftOut(user, key));
  RETURN_IF_ERROR(ApplyCertificate(user, parsed));
  if (!user.String("username").empty() || !user.String("password").empty()) {
    if (parsed.token.is_set()) return Fail(Code::kInvalid, "a token and a username or password are both set");
    parsed.basic_auth = user.String("username") + ":" + user.String("password");
  }
  const Json& exec = user.fields["exec"];
  if (const Json& provider = user.fields["auth-provider"]; !provider.is_null()) {
    if (!exec.is_null()) return Fail(Code::kInvalid, "exec and auth-provider are both set");
    RETURN_IF_ERROR(ApplyAuthProvider(provider, parsed));
  }
  if (exec.is_null() || parsed.token.is_set() || parsed.certificate.is_set() || !parsed.basic_auth.empty()) {
    return parsed;
  }
  Result<ExecPlugin> plugin = ParsePlugin({.file = user.file, .fields = exec}, cluster_json);
  RETURN_IF_ERROR(plugin);
  parsed.plugin = *std::move(plugin);
  return parsed;
}

Result<Fields> ParseImpersonation(const KubeconfigEntry& user, const KubernetesOptions& flags) {
  Fields headers;
  if (!user.String("as-uid").empty()) headers.emplace_back("Impersonate-Uid", user.String("as-uid"));
  for (const std::string& group : flags.as_groups.empty() ? Strings(user.fields["as-groups"]) : flags.as_groups) {
    headers.emplace_back("Impersonate-Group", group);
  }
  for (const auto& [key, values] : user.fields["as-user-extra"].members()) {
    for (const std::string& value : Strings(values)) headers.emplace_back("Impersonate-Extra-" + EscapeUrl(key), value);
  }
  const std::string name = flags.as_user.empty() ? user.String("as") : flags.as_user;
  if (name.empty() && !headers.empty()) {
    return Fail(Code::kInvalid, "impersonating a group, a UID or extra fields needs a user too: add --as");
  }
  if (!name.empty()) headers.emplace_back("Impersonate-User", name);
  return headers;
}

}  // namespace runlens
