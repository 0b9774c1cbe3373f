#include "app/log_wiring.h"

#include <filesystem>

#include "base/io/files.h"
#include "logs/stores.h"
#include "sources/files/demo.h"

namespace runlens {
namespace {

Result<std::unique_ptr<ByteStream>> OpenDemoFile(const std::string& path) {
  const std::optional<std::string_view> bytes = DemoFolder().Find(path);
  if (!bytes) return Fail(Code::kNotFound, "no such file");
  return StreamOf(std::string(*bytes));
}

// Logs lie beside cluster.json, whether that or its folder was named. A later input beats an earlier one.
RecordedFiles FilesBeside(const std::vector<std::string_view>& inputs) {
  std::vector<std::filesystem::path> folders;
  for (const std::filesystem::path input : inputs) {
    std::error_code ignored;
    if (std::filesystem::is_directory(input, ignored)) {
      folders.insert(folders.begin(), input);
    } else if (input.filename().string().starts_with("cluster.")) {
      folders.insert(folders.begin(), input.parent_path());
    }
  }
  return [folders](const std::string& path) -> Result<std::unique_ptr<ByteStream>> {
    for (const std::filesystem::path& folder : folders) {
      std::error_code error;
      if (std::filesystem::exists(folder / path, error) || error) return OpenFile(folder / path);
    }
    return Fail(Code::kNotFound, "no such file");
  };
}

}  // namespace

Result<LogStorePtr> WireLogStore(const Arguments& settings, std::shared_ptr<const KubernetesClient> kubernetes) {
  const auto get = [&](std::string_view key) { return std::string(settings.Get(key)); };
  LogStoreOptions options{.store = get("log-store"),
                          .kubernetes = std::move(kubernetes),
                          .loki_tenant = get("loki-tenant"),
                          .loki_user = get("loki-user"),
                          .loki_password_file = get("loki-password-file"),
                          .loki_token_file = get("loki-token-file"),
                          .loki_ca_file = get("loki-ca-file"),
                          .loki_labels = get("loki-labels"),
                          .loki_selector = get("loki-selector"),
                          .cloud_logging_endpoint = get("cloud-logging-endpoint"),
                          .cloud_logging_cluster = get("cloud-logging-cluster")};
  if (settings.Has("from")) options.recording = FilesBeside(settings.GetAll("from"));
  if (settings.Has("demo")) options.recording = OpenDemoFile;
  return OpenLogStore(options);
}

}  // namespace runlens
