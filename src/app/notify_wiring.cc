#include "app/notify_wiring.h"

#include <algorithm>
#include <utility>

#include "app/settings.h"
#include "base/text/strings.h"
#include "net/url.h"
#include "operations/services.h"

namespace runlens {
namespace {

Result<std::set<RunEvent>> ParseRunEvents(const std::vector<std::string_view>& lists) {
  std::set<RunEvent> events;
  for (const std::string_view list : lists) {
    for (const std::string_view word : Split(list, ',')) {
      const auto* name = std::ranges::find(kRunEventNames, Trim(word));
      // The word is not repeated, as a slip can put a sink's URL here.
      if (name == std::end(kRunEventNames))
        return Fail(Code::kInvalid, "--notify-on takes a list of {}", Join(kRunEventNames, ", "));
      events.insert(static_cast<RunEvent>(name - std::begin(kRunEventNames)));
    }
  }
  return events.empty() ? EventRules().wanted : events;
}

Result<std::string> ExternalUrlSetting(const Arguments& settings) {
  std::string_view url = settings.Get("external-url");
  if (url.empty()) return "";
  const Result<Url> parsed = Url::Parse(std::string(url));
  if (!parsed || !parsed->is_http() || LoginIn(url) || url.find_first_of("?#|") != std::string_view::npos)
    return Fail(Code::kInvalid, "--external-url must be the dashboard's address, such as https://runlens.example.com");
  if (url.ends_with('/')) url.remove_suffix(1);
  return std::string(url);
}

}  // namespace

Result<std::unique_ptr<Notifier>> WireNotifier(const Arguments& settings, Services& services) {
  if (!settings.Has("notify") && settings.Has("notify-on"))
    return Fail(Code::kInvalid, "--notify-on needs --notify, which says where to send");
  if (!settings.Has("notify")) return nullptr;
  Result<std::vector<Sink>> sinks = Sink::ParseAll(settings.GetAll("notify"));
  if (!sinks) return Wrap(sinks.error(), "--notify");
  Result<std::set<RunEvent>> events = ParseRunEvents(settings.GetAll("notify-on"));
  RETURN_IF_ERROR(events);
  const Result<Duration> stuck_after = DurationSetting(settings, "notify-stuck-after", EventRules().stuck_after);
  RETURN_IF_ERROR(stuck_after);
  const Result<Duration> group_wait = DurationSetting(settings, "notify-group-wait", NotifySettings().group_wait);
  RETURN_IF_ERROR(group_wait);
  if (*group_wait > 1h) return Fail(Code::kInvalid, "--notify-group-wait must be 1h or less");
  Result<std::string> external_url = ExternalUrlSetting(settings);
  RETURN_IF_ERROR(external_url);
  return std::make_unique<Notifier>(services.cluster, services.history,
                                    NotifySettings{.sinks = *std::move(sinks),
                                                   .rules = {*std::move(events), *stuck_after},
                                                   .group_wait = *group_wait,
                                                   .cluster_name = services.fleet == nullptr ? "" : services.name,
                                                   .external_url = *std::move(external_url)});
}

}  // namespace runlens
