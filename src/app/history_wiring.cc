#include "app/history_wiring.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "app/settings.h"
#include "base/notice.h"
#include "base/text/strings.h"
#include "clients/kubernetes/client.h"
#include "clients/kubernetes/find_access.h"
#include "clients/nomad/client.h"
#include "history/identity/history_choice.h"
#include "history/store/tags.h"
#include "operations/services.h"

namespace runlens {
namespace {

constexpr std::chrono::days kUsualRetention(90);

bool ReadsRecording(const Arguments& settings) { return settings.Has("demo") || settings.Has("from"); }

std::string StateFolder() {
  const std::string state = Environment("XDG_STATE_HOME");
  return std::filesystem::path(state.empty() ? Environment("HOME") + "/.local/state" : state) / "runlens";
}

std::string WithoutCredentials(std::string_view address) {
  if (!Contains(address, "@")) return KeyText(address);
  return KeyText(fmt::format("{}://{}", Before(address, "://"), After(address, "@")));
}

// One for each certificate, since an authority is rotated by trusting two for a while.
void AddAuthorities(const Arguments& settings, Marks& route) {
  const auto access = FindAccess(
      {.kubeconfig = std::string(settings.Get("kubeconfig")), .context = std::string(settings.Get("context"))});
  const std::string pem = access && *access ? (*access)->http.tls.ca_pem : "";
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  for (std::string_view rest = After(pem, kBegin); !rest.empty(); rest = After(rest, kBegin))
    route.emplace(Mark::kAuthority, std::to_string(RowIdOf(Before(rest, "-----"))));
}

Marks RouteTo(const Services& services, const Arguments& settings) {
  Marks route;
  if (services.cluster.kubernetes() != nullptr) {
    route = {{Mark::kSystem, "kubernetes"},
             {Mark::kAddress, WithoutCredentials(services.cluster.kubernetes()->Address())},
             {Mark::kContext, KeyText(services.cluster.kubernetes()->Describe())}};
    AddAuthorities(settings, route);
  } else if (services.cluster.nomad() != nullptr) {
    route = {{Mark::kSystem, "nomad"}, {Mark::kAddress, WithoutCredentials(services.cluster.nomad()->Describe())}};
  }
  if (!route.empty() && FindMark(route, Mark::kAuthority) == nullptr) route.emplace(Mark::kAuthority, "");
  return route;
}

// Fails for what is no history, or is of a later release.
Result<void> CheckUsable(const HistoryPlace& place) {
  std::vector<std::shared_ptr<HistoryStore>> stores = {place.named};
  if (place.named == nullptr) {
    stores.clear();
    for (const std::string& file : HistoryFilesIn(place.folder, *FindMark(place.route, Mark::kAddress)))
      RETURN_IF_ERROR(HistoryStore::At(file).map([&](const auto& store) { stores.push_back(store); }));
  }
  for (const std::shared_ptr<HistoryStore>& store : stores) {
    Result<void> opened = store->Inspect([](Database& /*database*/) { return Result<void>(); });
    if (!opened && opened.error().code == Code::kInvalid) return opened;
  }
  return {};
}

}  // namespace

std::string HistoryLocation(const Command& command, const Arguments& settings, std::string_view address) {
  if (settings.Has("history")) return std::string(settings.Get("history") == "off" ? "" : settings.Get("history"));
  if (!address.empty() || command.name == "serve") return "";
  const std::vector<std::string> files = HistoryFilesIn(StateFolder());
  return files.size() == 1 ? files.front() : "";
}

Result<void> WireHistory(const Command& command, const Arguments& settings, Services& services) {
  if (settings.Get("history") == "off") return {};
  HistoryPlace place{.is_named_by_flag = settings.Has(kHistoryIsFlag),
                     .folder = StateFolder(),
                     .route = RouteTo(services, settings),
                     .records = command.name == "serve"};
  // What a variable or the settings file names is for the user's cluster, like their kubeconfig.
  if (ReadsRecording(settings) && !place.is_named_by_flag) {
    services.history.UseRecording();
    return {};
  }
  const std::string* address = FindMark(place.route, Mark::kAddress);
  if (const std::string location = HistoryLocation(command, settings, address == nullptr ? "" : *address);
      !location.empty()) {
    const Result<std::shared_ptr<HistoryStore>> store = HistoryStore::At(location);
    if (!store) return Wrap(store.error(), "--history");
    place.named = *store;
  }
  if (place.named != nullptr || !place.route.empty()) services.history.Use(std::move(place));
  return {};
}

Result<std::unique_ptr<HistoryRecorder>> StartRecording(const Arguments& settings, Services& services) {
  const Result<Duration> retention = DurationSetting(settings, "history-retention", kUsualRetention);
  RETURN_IF_ERROR(retention);
  if (*retention < 1s)
    return Fail(Code::kInvalid, "--history-retention must be 1s or more; --history off keeps nothing");
  const HistoryPlace* place = services.history.place();
  if (place == nullptr) return nullptr;
  RETURN_IF_ERROR(CheckUsable(*place));
  if (ReadsRecording(settings)) {
    if (const auto choice = ChooseHistory(*place, services.cluster, {});
        !choice && choice.error().code == Code::kInvalid) {
      Warn(choice.error().message + "; the recording is its own history");
      services.history.UseRecording();
      return nullptr;
    }
  }
  return std::make_unique<HistoryRecorder>(services.cluster, services.history, *retention);
}

}  // namespace runlens
