#include "app/settings.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "app/context_settings.h"
#include "app/setting_table.h"
#include "base/json/yaml.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "mcp/tools.h"

namespace runlens {
namespace {

using Takes = Option::Takes;

constexpr std::int64_t kFileVersion = 1;
constexpr std::size_t kMostSettingsBytes = std::size_t{1} << 20U;

std::string VariableOf(std::string_view key) {
  std::string name = "RUNLENS_";
  for (const char c : key) name += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  return name;
}

Result<void> AddValue(const Option& option, std::string_view value, Arguments& layer) {
  if (option.takes != Takes::kNothing) {
    layer.Add(option.key, value);
    return {};
  }
  const std::string word = ToLower(value);
  const bool is_on = word == "true" || word == "1" || word == "yes" || word == "on";
  if (!is_on && word != "false" && word != "0" && word != "no" && word != "off") {
    return Fail(Code::kInvalid, "must be true or false, not \"{}\"", value);
  }
  layer.Add(option.key, is_on ? "true" : "false");
  return {};
}

Result<Arguments> FromFlags(const Arguments& flags) {
  Arguments layer;
  for (const Setting& setting : SettingTable()) {
    for (const std::string_view value : flags.GetAll(setting.option.key)) {
      if (const auto added = AddValue(setting.option, value, layer); !added) {
        return Wrap(added.error(), "--{}", setting.option.key);
      }
    }
  }
  return layer;
}

Result<Arguments> FromVariables() {
  Arguments layer;
  for (const Setting& setting : SettingTable()) {
    std::string name = VariableOf(setting.option.key);
    if (Environment(name.c_str()).empty() && setting.alias != nullptr) name = setting.alias;
    const std::string text = Environment(name.c_str());
    if (text.empty()) continue;
    const bool is_list = setting.option.takes == Takes::kOneEach;
    for (const std::string_view value : is_list ? Split(text, ',') : std::vector<std::string_view>{text}) {
      if (const auto added = AddValue(setting.option, value, layer); !added) return Wrap(added.error(), "{}", name);
    }
  }
  return layer;
}

Result<void> AddMember(std::string key, const Json& value, Arguments& layer) {
  std::ranges::replace(key, '_', '-');
  const auto setting = std::ranges::find(SettingTable(), key, [](const Setting& s) { return s.option.key; });
  if (setting == SettingTable().end() || key == "config") {
    std::vector<std::string_view> keys;
    for (const Setting& known : SettingTable()) keys.push_back(known.option.key);
    return Fail(Code::kInvalid, "there is no setting \"{}\"{}", key, key == "config" ? "" : DidYouMean(key, keys));
  }
  if (layer.Has(key)) return Fail(Code::kInvalid, "{} is set twice", key);
  const bool is_list = value.is_array() && setting->option.takes == Takes::kOneEach;
  for (const Json& item : is_list ? value.items() : Json::Array{value}) {
    if (item.is_null()) continue;
    if (item.is_array() || item.is_object()) return Fail(Code::kInvalid, "{} takes a single value", key);
    if (const auto added = AddValue(setting->option, item.is_string() ? item.string() : item.Dump(), layer); !added) {
      return Wrap(added.error(), "{}", key);
    }
  }
  return {};
}

// A switch that is off becomes an empty value, which also overrides the file's general one.
Result<void> AddContext(const std::string& context, const Json& members, Arguments& layer) {
  if (!members.is_object() && !members.is_null()) return Fail(Code::kInvalid, "it must be a map of settings");
  Arguments own;
  for (const auto& [key, value] : members.members()) RETURN_IF_ERROR(AddMember(key, value, own));
  for (const auto& [key, value] : own.values()) {
    if (!IsSettingOfCluster(key)) return Fail(Code::kInvalid, "{} is the same for all clusters", key);
    const auto setting = std::ranges::find(SettingTable(), key, [](const Setting& s) { return s.option.key; });
    layer.Add(KeyInContext(context, key), setting->option.takes == Takes::kNothing && value == "false" ? "" : value);
  }
  return {};
}

Result<void> AddContexts(const Json& contexts, Arguments& layer) {
  if (!contexts.is_object() && !contexts.is_null()) {
    return Fail(Code::kInvalid, "contexts must give each context its own settings; context lists those to read");
  }
  for (const auto& [context, members] : contexts.members()) {
    if (const auto added = AddContext(context, members, layer); !added)
      return Wrap(added.error(), "context {}", context);
  }
  return {};
}

Result<Arguments> FromFile(const std::string& path) {
  const Result<std::vector<Json>> documents = ReadYamlFile(path, kMostSettingsBytes);
  RETURN_IF_ERROR(documents);
  Arguments layer;
  for (const Json& document : *documents) {
    if (!document.is_object())
      return Fail(Code::kInvalid, "it must be a map of settings, such as \"namespace: vision\"");
    if (const Json& version = document["version"];
        !version.is_null() && ParseInteger(version.string()).value_or(version.integer()) != kFileVersion) {
      return Fail(Code::kInvalid, "its version is {}, and this runlens reads version {}", version.Dump(), kFileVersion);
    }
    for (const auto& [key, value] : document.members()) {
      if (key != "version")
        RETURN_IF_ERROR(key == "contexts" ? AddContexts(value, layer) : AddMember(key, value, layer));
    }
  }
  return layer;
}

// Empty if there is none.
std::string DefaultFile() {
  std::string folder = Environment("XDG_CONFIG_HOME");
  if (folder.empty()) folder = Environment("HOME") + "/.config";
  const std::string path = folder + "/runlens/config.yaml";
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) ? path : "";
}

Result<Arguments> Merge(const std::vector<Arguments>& layers) {
  Arguments merged;
  std::map<std::string_view, std::pair<const Arguments*, std::string_view>> chosen;  // By group: where, and which.
  std::vector<std::string_view> settled;
  for (const Arguments& layer : layers) {
    for (const Setting& setting : SettingTable()) {
      const std::string_view key = setting.option.key;
      if (!layer.Has(key) || std::ranges::count(settled, key) > 0) continue;
      settled.push_back(key);
      if (layer.Get(key).empty() || (setting.option.takes == Takes::kNothing && !layer.GetBoolean(key))) continue;
      const auto [rival, is_first] = chosen.try_emplace(setting.group.empty() ? key : setting.group, &layer, key);
      // As for kubectl, -A beats -n.
      if (!is_first && rival->second.first == &layer && setting.group != "scope") {
        return Fail(Code::kInvalid, "--{} and --{} exclude each other", rival->second.second, key);
      }
      if (!is_first) continue;
      for (const std::string_view value : layer.GetAll(key)) merged.Add(key, value);
    }
  }
  return merged;
}

}  // namespace

std::vector<Option> SettingOptions(const Command& command) {
  std::vector<Option> options;
  for (const Setting& setting : SettingTable()) {
    if (setting.commands.empty() || std::ranges::count(setting.commands, command.name) > 0)
      options.push_back(setting.option);
  }
  return options;
}

Result<Arguments> ResolveSettings(const Arguments& flags) {
  const Result<Arguments> given = FromFlags(flags);
  RETURN_IF_ERROR(given);
  const Result<Arguments> variables = FromVariables();
  RETURN_IF_ERROR(variables);
  std::string path(given->Has("config") ? given->Get("config") : variables->Get("config"));
  if (path.empty()) path = DefaultFile();
  const Result<Arguments> file = path.empty() ? Arguments() : FromFile(path);
  if (!file) return Wrap(file.error(), "settings file {}", path);
  Result<Arguments> merged = Merge({*given, *variables, *file});
  RETURN_IF_ERROR(merged);
  if (given->Has("history")) merged->Add(kHistoryIsFlag, "true");
  for (const auto& [name, value] : file->values()) {
    const std::string_view key = KeyOfContextSetting(name);
    if (!key.empty() && !given->Has(key) && !variables->Has(key)) merged->Add(name, value);
  }
  return merged;
}

Result<Duration> DurationSetting(const Arguments& settings, std::string_view key, Duration fallback) {
  if (!settings.Has(key)) return fallback;
  Result<Duration> duration = ParseDuration(settings.Get(key));
  if (!duration) return Wrap(duration.error(), "--{}", key);
  return duration;
}

Result<std::size_t> McpMaxBytesSetting(const Arguments& settings) {
  if (!settings.Has("mcp-max-bytes")) return kDefaultToolBytes;
  const std::int64_t bytes = settings.GetInteger("mcp-max-bytes").value_or(0);
  if (bytes >= kFewestToolBytes && bytes <= kMostToolBytes) return bytes;
  return Fail(Code::kInvalid, "--mcp-max-bytes must be a whole number from {} to {}, not \"{}\"", kFewestToolBytes,
              kMostToolBytes, settings.Get("mcp-max-bytes"));
}

}  // namespace runlens
