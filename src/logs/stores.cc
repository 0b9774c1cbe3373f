#include "logs/stores.h"

#include <vector>

#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

struct StoreRow {
  std::string_view name;
  std::string_view usage;
  Result<LogStorePtr> (*open)(std::string_view argument, const LogStoreOptions& options);
};

constexpr StoreRow kStores[] = {
    {"kubernetes", "kubernetes", OpenKubeletStore},
    {"files", "files", OpenFolderStore},
    {"loki", "loki:URL", OpenLokiStore},
    {"cloud-logging", "cloud-logging[:RESOURCE]", OpenCloudLoggingStore},
};

}  // namespace

Result<LogStorePtr> OpenLogStore(const LogStoreOptions& options) {
  const std::string_view setting = Trim(options.store);
  std::string_view name = Before(setting, ":");
  // A recording holds what the kubelet gave.
  if (setting.empty() || setting == "kubernetes") name = options.recording ? "files" : "kubernetes";
  std::vector<std::string> usages;
  for (const StoreRow& row : kStores) {
    usages.emplace_back(row.usage);
    if (row.name != name) continue;
    if (row.usage == row.name && Contains(setting, ":")) {
      return Fail(Code::kInvalid, "--log-store {} takes nothing after its name", name);
    }
    Result<LogStorePtr> store = row.open(After(setting, ":"), options);
    if (!store) return Wrap(store.error(), "--log-store {}", name);
    return store;
  }
  return Fail(Code::kInvalid, "--log-store: there is no store \"{}\"; the stores are {}", name,
              ListInWords(usages, usages.size()));
}

}  // namespace runlens
