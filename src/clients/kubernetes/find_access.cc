#include "clients/kubernetes/find_access.h"

#include <filesystem>
#include <system_error>

#include "base/io/files.h"
#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "clients/kubernetes/credential_checks.h"
#include "clients/kubernetes/kubeconfig_files.h"
#include "clients/kubernetes/kubeconfig_user.h"
#include "net/url.h"

namespace runlens {
namespace {

std::vector<std::string> Quoted(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  quoted.reserve(names.size());
  for (const std::string& name : names) quoted.push_back(fmt::format("\"{}\"", name));
  return quoted;
}

// What to choose in place of `typed`.
std::string Alternatives(const KubeconfigEntries& entries, const std::string& typed) {
  std::vector<std::string> names;
  for (const auto& [name, entry] : entries) names.push_back(name);
  if (names.empty()) return "it has none";
  const std::vector<std::string> near = typed.empty() ? std::vector<std::string>()  //
                                                      : NearNames(typed, {names.begin(), names.end()});
  if (near.empty()) return "it has " + ListInWords(Quoted(names), 6);
  return fmt::format("did you mean {}?", Join(Quoted(near), " or "));
}

Result<KubeconfigEntry> FindEntry(const Kubeconfig& config, const KubeconfigEntries& entries, std::string_view noun,
                                  const std::string& name) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  return Fail(Code::kInvalid, "kubeconfig {} has no {} \"{}\"; {}", Join(config.files, ":"), noun, name,
              Alternatives(entries, name));
}

Failure InEntry(const Error& error, std::string_view noun, const KubeconfigEntry& entry) {
  return Wrap(error, "kubeconfig {}: {} \"{}\"", entry.file, noun, entry.name);
}

Result<std::string> ReadAuthority(const Secret& authority) {
  if (!authority.is_set()) return "";
  Result<std::string> pem = ReadSecret(authority, "certificate authority");
  if (pem && !CertificateExpiry(*pem))
    return Fail(Code::kInvalid, "the certificate authority is not a PEM certificate");
  return pem;
}

Result<std::string> ParseServer(const KubeconfigEntry& cluster) {
  std::string server(Trim(cluster.String("server")));
  if (server.empty()) return Fail(Code::kInvalid, "it has no server");
  if (!Contains(server, "://")) {
    const bool has_tls = cluster.Flag("insecure-skip-tls-verify") || !cluster.String("certificate-authority").empty() ||
                         !cluster.String("certificate-authority-data").empty();
    server.insert(0, has_tls ? "https://" : "http://");
  }
  Result<Url> url = Url::Parse(server);
  if (!url) return Wrap(url.error(), "server");
  if (!url->is_http()) {
    return Fail(Code::kInvalid, "server must start with https:// or http://");
  }
  while (url->path.ends_with('/')) url->path.pop_back();
  return fmt::format("{}://{}{}", url->scheme, url->Authority(), url->path);
}

Result<void> ApplyProxy(const std::string& proxy, ClusterAccess& access) {
  if (proxy.empty()) return {};
  const Result<Url> url = Url::Parse(proxy);
  if (!url || (!url->is_http() && url->scheme != "socks5")) {
    return Fail(Code::kInvalid, "proxy-url must be an http://, https:// or socks5:// URL");
  }
  access.http.proxy = proxy;
  return {};
}

Result<ClusterAccess> ParseCluster(const KubeconfigEntry& cluster) {
  const Result<std::string> server = ParseServer(cluster);
  RETURN_IF_ERROR(server);
  ClusterAccess access{.description = fmt::format("cluster \"{}\"", cluster.name),
                       .server = *server,
                       .compress = !cluster.Flag("disable-compression")};
  RETURN_IF_ERROR(ApplyProxy(cluster.String("proxy-url"), access));
  if (!server->starts_with("https:")) return access;
  const Result<std::string> authority = PemField(cluster, "certificate-authority").and_then(ReadAuthority);
  RETURN_IF_ERROR(authority);
  access.http.tls = {.ca_pem = *authority,
                     .server_name = cluster.String("tls-server-name"),
                     .skip_verification = cluster.Flag("insecure-skip-tls-verify")};
  if (access.http.tls.skip_verification && !authority->empty()) {
    return Fail(Code::kInvalid, "insecure-skip-tls-verify and a certificate authority are both set");
  }
  return access;
}

// The `spec.cluster` of an ExecCredential.
std::string DescribeForPlugin(const KubeconfigEntry& cluster, const ClusterAccess& access) {
  JsonWriter json;
  json.BeginObject();
  for (const std::string_view key : {"server", "tls-server-name", "proxy-url"}) {
    if (!cluster.String(key).empty()) json.Field(key, cluster.String(key));
  }
  for (const std::string_view key : {"insecure-skip-tls-verify", "disable-compression"}) {
    if (cluster.Flag(key)) json.Field(key, true);
  }
  if (!access.http.tls.ca_pem.empty()) json.Field("certificate-authority-data", EncodeBase64(access.http.tls.ca_pem));
  for (const Json& extension : cluster.fields["extensions"].items()) {
    if (extension["name"].string() == "client.authentication.k8s.io/exec") json.Field("config", extension["extension"]);
  }
  return json.EndObject().Take();
}

Result<void> ApplyUser(const KubeconfigEntry& user, const KubeconfigEntry& cluster, ClusterAccess& access) {
  Result<ClusterUser> parsed = ParseUser(user, DescribeForPlugin(cluster, access));
  RETURN_IF_ERROR(parsed);
  access.user = *std::move(parsed);
  RETURN_IF_ERROR(ReadStoredCredential(access.user));
  return {};
}

Result<ClusterAccess> FromContext(const Kubeconfig& config, const std::string& name, const KubernetesOptions& options) {
  const Result<KubeconfigEntry> context = FindEntry(config, config.contexts, "context", name);
  RETURN_IF_ERROR(context);
  const Result<KubeconfigEntry> cluster = FindEntry(config, config.clusters, "cluster", context->String("cluster"));
  RETURN_IF_ERROR(cluster);
  Result<ClusterAccess> access = ParseCluster(*cluster);
  if (!access) return InEntry(access.error(), "cluster", *cluster);
  if (!context->String("namespace").empty()) access->ns = context->String("namespace");

  const Result<KubeconfigEntry> user = FindEntry(config, config.users, "user", context->String("user"));
  // Like kubectl, send no credentials in the clear.
  if (access->server.starts_with("https:") && !context->String("user").empty()) {
    RETURN_IF_ERROR(user);
    const Result<void> applied = ApplyUser(*user, *cluster, *access);
    if (!applied) return InEntry(applied.error(), "user", *user);
  }
  const Result<Fields> impersonation = ParseImpersonation(user.value_or(KubeconfigEntry{}), options);
  RETURN_IF_ERROR(impersonation);
  access->impersonation = *impersonation;
  return access;
}

bool IsInPod(const std::string& folder) {
  std::error_code error;
  return !Environment("KUBERNETES_SERVICE_HOST").empty() && !Environment("KUBERNETES_SERVICE_PORT").empty() &&
         std::filesystem::exists(folder + "/token", error);
}

Result<ClusterAccess> FromPod(const std::string& folder, const KubernetesOptions& options) {
  const std::string host = Environment("KUBERNETES_SERVICE_HOST");
  ClusterAccess access{.description = "this pod's cluster",
                       .server = fmt::format("https://{}:{}", Contains(host, ":") ? "[" + host + "]" : host,
                                             Environment("KUBERNETES_SERVICE_PORT")),
                       .user = {.description = "this pod's service account", .token = {.file = folder + "/token"}}};
  RETURN_IF_ERROR(ReadStoredCredential(access.user));
  const Result<std::string> authority = ReadAuthority({.file = folder + "/ca.crt"});
  RETURN_IF_ERROR(authority);
  access.http.tls.ca_pem = *authority;
  std::string ns = Environment("POD_NAMESPACE");
  if (ns.empty()) ns = Trim(ReadTextFile(folder + "/namespace").value_or(""));
  if (!ns.empty()) access.ns = ns;
  const Result<Fields> impersonation = ParseImpersonation({}, options);
  RETURN_IF_ERROR(impersonation);
  access.impersonation = *impersonation;
  return access;
}

}  // namespace

Result<std::optional<ClusterAccess>> FindAccess(const KubernetesOptions& options,
                                                const std::string& service_account_folder) {
  const Result<Kubeconfig> config = Kubeconfig::Load(options.kubeconfig);
  RETURN_IF_ERROR(config);
  const std::string& context = options.context.empty() ? config->current_context : options.context;
  if (!context.empty() && config->files.empty()) {
    return Fail(Code::kInvalid, "there is no kubeconfig to look for context \"{}\" in", context);
  }
  if (!context.empty() || config->contexts.contains("")) return FromContext(*config, context, options);
  if (IsInPod(service_account_folder)) return FromPod(service_account_folder, options);
  if (config->empty() && options.kubeconfig.empty()) return std::nullopt;
  const std::string files = Join(config->files, ":");
  if (config->contexts.empty()) return Fail(Code::kInvalid, "kubeconfig {} has no contexts", files);
  return Fail(Code::kInvalid, "kubeconfig {} has no current-context, so choose one with --context; {}", files,
              Alternatives(config->contexts, ""));
}

}  // namespace runlens
