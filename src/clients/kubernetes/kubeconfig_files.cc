#include "clients/kubernetes/kubeconfig_files.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <system_error>

#include "base/json/yaml.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kMostKubeconfigBytes = std::size_t{16} << 20U;

std::vector<std::string> DefaultFiles() {
  std::string list = Environment("KUBECONFIG");
  if (list.empty() && !Environment("HOME").empty()) list = Environment("HOME") + "/.kube/config";
  std::vector<std::string> files;
  for (const std::string_view file : Split(list, ':')) {
    std::error_code error;
    const bool is_missing = std::filesystem::status(file, error).type() == std::filesystem::file_type::not_found;
    if (!is_missing && std::ranges::find(files, file) == files.end()) files.emplace_back(file);
  }
  return files;
}

Result<void> MergeEntries(const Json& document, std::string_view noun, const std::string& file,
                          KubeconfigEntries& entries) {
  const Json& list = document[fmt::format("{}s", noun)];
  if (!list.is_null() && !list.is_array()) return Fail(Code::kInvalid, "\"{}s\" must be a list", noun);
  std::set<std::string> seen;
  for (const Json& item : list.items()) {
    const std::string name = ScalarText(item["name"]);
    if (!item.is_object() || !(item[noun].is_object() || item[noun].is_null())) {
      return Fail(Code::kInvalid, R"(each item of "{0}s" must have a "name" and a "{0}" with fields)", noun);
    }
    if (!seen.insert(name).second) return Fail(Code::kInvalid, "{} \"{}\" is defined twice", noun, name);
    entries.try_emplace(name, KubeconfigEntry{name, file, item[noun]});
  }
  return {};
}

Result<void> CheckIsKubeconfig(const Json& document) {
  const std::string& kind = document["kind"].string();
  if (document.is_object() && (kind.empty() || kind == "Config")) return {};
  return Fail(Code::kInvalid, "not a kubeconfig: {}; save one with: kubectl config view --raw",
              kind.empty() ? "expected clusters, users and contexts" : fmt::format("its kind is \"{}\"", kind));
}

// kubectl reads only the first document. Later ones count as later files do: they add, and override nothing.
Result<void> MergeFile(const std::string& file, Kubeconfig& config) {
  const Result<std::vector<Json>> documents = ReadYamlFile(file, kMostKubeconfigBytes);
  RETURN_IF_ERROR(documents);
  config.files.push_back(file);
  if (!documents->empty()) RETURN_IF_ERROR(CheckIsKubeconfig(documents->front()));
  for (const Json& document : *documents) {
    if (!CheckIsKubeconfig(document)) continue;
    if (config.current_context.empty()) config.current_context = ScalarText(document["current-context"]);
    RETURN_IF_ERROR(MergeEntries(document, "cluster", file, config.clusters));
    RETURN_IF_ERROR(MergeEntries(document, "user", file, config.users));
    RETURN_IF_ERROR(MergeEntries(document, "context", file, config.contexts));
  }
  return {};
}

}  // namespace

std::string ScalarText(const Json& value) {
  return value.is_number() || value.is_bool() ? value.Dump() : value.string();
}

std::string KubeconfigEntry::String(std::string_view key) const { return ScalarText(fields[key]); }

bool KubeconfigEntry::Flag(std::string_view key) const {
  const std::string word = ToLower(String(key));
  return word == "true" || word == "yes" || word == "on" || word == "y";  // kubectl reads YAML 1.1.
}

std::string KubeconfigEntry::Path(std::string_view key) const {
  const std::string path = String(key);
  if (path.empty()) return "";
  std::error_code error;
  return (std::filesystem::absolute(file, error).parent_path() / path).lexically_normal();
}

Result<Kubeconfig> Kubeconfig::Load(const std::string& path) {
  Kubeconfig config;
  for (const std::string& file : path.empty() ? DefaultFiles() : std::vector{path}) {
    if (const Result<void> merged = MergeFile(file, config); !merged) {
      return Fail(Code::kInvalid, "kubeconfig {}: {}", file, merged.error().message);
    }
  }
  return config;
}

}  // namespace runlens
