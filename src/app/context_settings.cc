#include "app/context_settings.h"

#include <algorithm>
#include <map>
#include <utility>

#include "app/settings.h"
#include "base/text/strings.h"
#include "clients/kubernetes/kubeconfig_files.h"
#include "net/http.h"

namespace runlens {
namespace {

constexpr std::string_view kContextPrefix = "contexts.";
constexpr std::string_view kContextPlaceholder = "{context}";
constexpr std::string_view kSettingsWithPlaceholder[] = {"history", "loki-selector", "loki-tenant",
                                                         "prometheus-selector", "prometheus-tenant"};

bool HasOption(const Command& command, std::string_view key) {
  return std::ranges::count(SettingOptions(command), key, &Option::key) > 0;
}

struct SharedStore {
  std::vector<std::string_view> keys;  // Two clusters share it if all these are equal.
  bool (*is_used)(const Command& command, const Arguments& settings);
  std::string_view refusal;
};

const std::vector<SharedStore>& SharedStores() {
  static const std::vector<SharedStore> kStores = {
      {{"log-store", "cloud-logging-cluster"},
       [](const Command& command, const Arguments& settings) {
         return settings.Get("log-store").starts_with("cloud-logging") && settings.Has("cloud-logging-cluster") &&
                HasOption(command, "cloud-logging-cluster");
       },
       "would read the lines of one GKE cluster; leave out --cloud-logging-cluster"},
      {{"gpu-metrics", "prometheus-tenant", "prometheus-selector"},
       [](const Command& command, const Arguments& settings) {
         return settings.Get("gpu-metrics").starts_with("prometheus") && HasOption(command, "gpu-metrics");
       },
       "would read the same series of Prometheus, where pods of one name cannot be told apart; add "
       "--prometheus-selector 'cluster={context}'"},
      {{"history"},
       [](const Command& command, const Arguments& settings) {
         const bool reads_it = command.works_from_history || command.name == "serve" || command.name == "mcp";
         return reads_it && settings.Has("history") && settings.Get("history") != "off";
       },
       "would share one history, which holds the runs of one cluster; put {context} in --history"},
      {{"openrl"},
       [](const Command& /*command*/, const Arguments& settings) { return settings.Has("openrl"); },
       "would both show the runs of one OpenRL; leave out --openrl"},
      {{"kueue-metrics"},
       [](const Command& command, const Arguments& settings) {
         return settings.Has("kueue-metrics") && HasOption(command, "kueue-metrics");
       },
       "would both publish the metrics of one Kueue; leave out --kueue-metrics"},
  };
  return kStores;
}

Result<std::string> WithContextName(std::string_view key, std::string_view value, std::string_view context) {
  if (!Contains(value, kContextPlaceholder)) return std::string(value);
  if (context.empty()) return Fail(Code::kInvalid, "--{} has {}, and there is no context", key, kContextPlaceholder);
  if (key.ends_with("-selector") && context.find_first_of(",=\"\\") != std::string_view::npos) {
    return Fail(Code::kInvalid, "the name of context \"{}\" cannot stand in --{}; set it in the settings file", context,
                key);
  }
  // A name such as an ARN must not lead into another folder.
  const std::string name = key == "history" ? EscapeUrl(context) : std::string(context);
  std::string text;
  for (; Contains(value, kContextPlaceholder); value = After(value, kContextPlaceholder))
    text.append(Before(value, kContextPlaceholder)).append(name);
  return text.append(value);
}

}  // namespace

bool IsSettingOfCluster(std::string_view key) {
  constexpr std::string_view kFamilies[] = {"openrl", "loki-", "cloud-logging-", "prometheus-", "kueue-"};
  constexpr std::string_view kOthers[] = {"log-store", "gpu-metrics", "history", "request-timeout", "wire-format"};
  return std::ranges::count(kOthers, key) > 0 ||
         std::ranges::any_of(kFamilies, [&](std::string_view start) { return key.starts_with(start); });
}

std::string KeyInContext(std::string_view context, std::string_view key) {
  return fmt::format("{}{}.{}", kContextPrefix, key, context);
}

std::string_view KeyOfContextSetting(std::string_view name) {
  return name.starts_with(kContextPrefix) ? Before(After(name, kContextPrefix), ".") : "";
}

Result<std::vector<std::string>> NamedContexts(const Arguments& settings) {
  std::vector<std::string> names;
  const auto add = [&](std::string_view name) {
    if (!name.empty() && std::ranges::count(names, name) == 0) names.emplace_back(name);
  };
  for (const std::string_view name : settings.GetAll("context")) add(name);
  if (!settings.Has("all-contexts")) return names;
  const Result<Kubeconfig> config = Kubeconfig::Load(std::string(settings.Get("kubeconfig")));
  RETURN_IF_ERROR(config);
  if (config->contexts.contains(config->current_context)) add(config->current_context);
  for (const auto& [name, context] : config->contexts) add(name);
  if (names.empty()) return Fail(Code::kInvalid, "--all-contexts needs a kubeconfig that has contexts");
  return names;
}

std::string FirstContext(const Arguments& settings) {
  const std::vector<std::string> names = NamedContexts(settings).value_or(std::vector<std::string>());
  if (!names.empty()) return names.front();
  return Kubeconfig::Load(std::string(settings.Get("kubeconfig"))).value_or(Kubeconfig()).current_context;
}

bool DependsOnContext(const Arguments& settings) {
  return std::ranges::any_of(settings.values(), [](const auto& setting) {
    return setting.first.starts_with(kContextPrefix) || Contains(setting.second, kContextPlaceholder);
  });
}

Result<Arguments> SettingsOfContext(const Arguments& settings, std::string_view context) {
  Arguments own;
  for (const auto& [name, value] : settings.values()) {
    const bool is_of_a_context = name.starts_with(kContextPrefix);
    const std::string_view key = is_of_a_context ? KeyOfContextSetting(name) : std::string_view(name);
    const std::string own_name = KeyInContext(context, key);
    if (is_of_a_context ? name != own_name || value.empty() : settings.Has(own_name)) continue;
    if (key == "context" || key == "all-contexts") continue;
    const Result<std::string> text =
        std::ranges::count(kSettingsWithPlaceholder, key) > 0 ? WithContextName(key, value, context) : value;
    RETURN_IF_ERROR(text);
    own.Add(key, *text);
  }
  if (!context.empty()) own.Add("context", context);
  return own;
}

Result<void> CheckStoresAreApart(const Command& command, const std::vector<Arguments>& clusters) {
  for (const SharedStore& store : SharedStores()) {
    std::map<std::vector<std::vector<std::string_view>>, std::string_view> users;
    for (const Arguments& settings : clusters) {
      if (!store.is_used(command, settings)) continue;
      std::vector<std::vector<std::string_view>> values;
      for (const std::string_view key : store.keys) values.push_back(settings.GetAll(key));
      const auto [other, is_first] = users.try_emplace(std::move(values), settings.Get("context"));
      if (is_first) continue;
      return Fail(Code::kInvalid,
                  R"(clusters "{}" and "{}" {}, or give each its own under `contexts` in the settings file)",
                  other->second, settings.Get("context"), store.refusal);
    }
  }
  return {};
}

}  // namespace runlens
