#include "clients/kubernetes/exec_plugin.h"

#include <unistd.h>

#include "base/io/subprocess.h"
#include "base/json/json_writer.h"
#include "base/json/yaml.h"
#include "base/notice.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

// Long enough for a person to sign in with a browser.
constexpr Duration kPluginTimeout = 5min;

std::string ExecInfo(const ExecPlugin& plugin, bool interactive) {
  JsonWriter json;
  json.BeginObject().Field("kind", "ExecCredential").Field("apiVersion", plugin.api_version);
  json.Key("spec").BeginObject().Field("interactive", interactive);
  if (!plugin.cluster_json.empty()) json.Key("cluster").Raw(plugin.cluster_json);
  return json.EndObject().EndObject().Take();
}

Result<IssuedCredential> ParseOutput(const ExecPlugin& plugin, std::string_view output) {
  const Result<std::vector<Json>> documents = ParseYaml(output);
  if (!documents || documents->empty() || !documents->front().is_object()) {
    return Fail(Code::kInvalid, "printed no ExecCredential");
  }
  const Json& reply = documents->front();
  if (const std::string& version = reply["apiVersion"].string(); !version.empty() && version != plugin.api_version) {
    return Fail(Code::kInvalid, "printed apiVersion {}, but the kubeconfig says {}", version, plugin.api_version);
  }
  const Json& status = reply["status"];
  IssuedCredential issued{.credential = {.token = std::string(Trim(status["token"].string())),
                                         .certificate_pem = status["clientCertificateData"].string(),
                                         .key_pem = status["clientKeyData"].string()},
                          .expires_at = ParseRfc3339(status["expirationTimestamp"].string())};
  if (issued.credential == Credential{}) return Fail(Code::kInvalid, "printed neither a token nor a certificate");
  RETURN_IF_ERROR(CheckCredential(issued.credential));
  return issued;
}

Result<IssuedCredential> Run(const ExecPlugin& plugin, const std::stop_token& stop) {
  const bool interactive = plugin.terminal != ExecPlugin::Terminal::kNever && isatty(STDIN_FILENO) == 1;
  if (plugin.terminal == ExecPlugin::Terminal::kAlways && !interactive) {
    return Fail(Code::kInvalid, "it needs a terminal (interactiveMode: Always), and standard input is none");
  }
  Subprocess process{.command = plugin.command,
                     .arguments = plugin.arguments,
                     .environment = plugin.environment,
                     .inherits_input = interactive,
                     .timeout = kPluginTimeout};
  process.environment.emplace_back("KUBERNETES_EXEC_INFO", ExecInfo(plugin, interactive));
  ClearProgress();
  const Result<std::string> output = RunForOutput(process, stop);
  if (!output && output.error().code == Code::kNotFound && !plugin.install_hint.empty()) {
    return Fail(Code::kNotFound, "not found. {}", Printable(Trim(plugin.install_hint)));
  }
  RETURN_IF_ERROR(output);
  return ParseOutput(plugin, *output);
}

}  // namespace

Result<IssuedCredential> RunExecPlugin(const ExecPlugin& plugin, const std::stop_token& stop) {
  Result<IssuedCredential> issued = Run(plugin, stop);
  if (issued || issued.error().code == Code::kCancelled) return issued;
  return Fail(Code::kUnauthenticated, "credential plugin {}: {}", plugin.command, issued.error().message);
}

}  // namespace runlens
