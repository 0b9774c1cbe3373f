#include "app/history_wiring.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "app/settings.h"
#include "base/strings.h"
#include "clients/kubernetes/client.h"
#include "clients/nomad/client.h"
#include "history/store.h"

namespace runlens {
namespace {

constexpr std::chrono::days kUsualRetention(90);

bool ReadsRecording(const Arguments& settings) { return settings.Has("demo") || settings.Has("from"); }

std::filesystem::path StateFolder() {
  const std::string state = Environment("XDG_STATE_HOME");
  return std::filesystem::path(state.empty() ? Environment("HOME") + "/.local/state" : state) / "runlens";
}

// "history-10.0.0.1-6443.db". In one file, each cluster's runs would look deleted to the server of the other.
std::string FileNameFor(std::string_view address) {
  constexpr std::size_t kMostBytes = 200;
  if (Contains(address, "://")) address = After(address, "://");
  if (Contains(address, "@")) address = After(address, "@");
  std::string name(address.substr(0, kMostBytes));
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '-');
  return fmt::format("history-{}.db", name);
}

std::string OnlyDefaultFile() {
  std::vector<std::string> files;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(StateFolder(), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("history-") && name.ends_with(".db")) files.push_back(entry.path());
  }
  return files.size() == 1 ? files.front() : "";
}

std::string AddressOfSource(const Services& services) {
  if (services.kubernetes != nullptr) return services.kubernetes->Address();
  return services.nomad != nullptr ? services.nomad->Describe() : "";
}

}  // namespace

std::string HistoryLocation(const Command& command, const Arguments& settings, std::string_view address) {
  if (settings.Has("history")) return std::string(settings.Get("history") == "off" ? "" : settings.Get("history"));
  if (ReadsRecording(settings)) return "";
  const bool records = command.name == "serve";
  if (address.empty()) return records ? "" : OnlyDefaultFile();
  const std::filesystem::path file = StateFolder() / FileNameFor(address);
  std::error_code ignored;
  return records || std::filesystem::exists(file, ignored) ? file : "";
}

Result<void> WireHistory(const Command& command, const Arguments& settings, Services& services) {
  if (ReadsRecording(settings) && !settings.Has("history")) services.history.UseRecording();
  const std::string location = HistoryLocation(command, settings, AddressOfSource(services));
  if (location.empty()) return {};
  const Result<std::shared_ptr<HistoryStore>> store = HistoryStore::At(location);
  if (!store) return Wrap(store.error(), "--history");
  services.history.Use(*store, services);
  return {};
}

Result<std::unique_ptr<HistoryRecorder>> StartRecording(const Arguments& settings, Services& services) {
  const Result<Duration> retention = DurationSetting(settings, "history-retention", kUsualRetention);
  RETURN_IF_ERROR(retention);
  if (*retention < 1s)
    return Fail(Code::kInvalid, "--history-retention must be 1s or more; --history off keeps nothing");
  HistoryStore* store = services.history.store();
  if (store == nullptr) return nullptr;
  const Result<void> opened = store->Write([](Database& /*database*/) { return Result<void>(); });
  if (!opened && opened.error().code == Code::kInvalid) return Failure(opened.error());
  return std::make_unique<HistoryRecorder>(services, *store, *retention);
}

}  // namespace runlens
