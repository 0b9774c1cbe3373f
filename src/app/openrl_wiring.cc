#include "app/openrl_wiring.h"

#include <utility>

#include "app/settings.h"
#include "base/io/files.h"
#include "base/io/saved_text.h"
#include "base/notice.h"
#include "model/openrl.h"
#include "sources/openrl/saved_records.h"
#include "sources/openrl/source.h"

namespace runlens {
namespace {

Result<std::unique_ptr<Source>> OpenSavedRecords(const RecordedFiles& recording) {
  if (!recording) return nullptr;
  const Result<std::unique_ptr<ByteStream>> text = recording(std::string(kOpenRlFile)).and_then(DecodeSavedText);
  if (!text && text.error().code == Code::kNotFound) return nullptr;
  Result<Batch> records = text ? ReadAll(**text, kSmallFileBytes).and_then(ParseOpenRlRecords) : Failure(text.error());
  if (!records) return Fail(Code::kInvalid, "read the snapshot's {}: {}", kOpenRlFile, records.error().message);
  return MakeSavedOpenRlSource(*std::move(records));
}

// Rights follow a run's namespace. If that were looked for, a labelled pod would draw all records into its own.
std::string WorkerNamespace(const Arguments& settings) {
  const std::string_view named = settings.Get("openrl-namespace");
  if (!named.empty() || settings.Get("auth") != "kubernetes") return std::string(named);
  Notice(fmt::format("OpenRL's runs are taken to be in namespace {}; --openrl-namespace names another",
                     kOpenRlDefaultNamespace));
  return std::string(kOpenRlDefaultNamespace);
}

}  // namespace

Result<std::unique_ptr<Source>> WireOpenRl(const Arguments& settings, const RecordedFiles& recording) {
  if (settings.Get("openrl").empty()) return OpenSavedRecords(recording);
  const Result<Duration> timeout = DurationSetting(settings, "request-timeout");
  RETURN_IF_ERROR(timeout);
  const Result<RedisAddress> redis = RedisAddress::Parse(settings.Get("openrl"));
  if (!redis) return Wrap(redis.error(), "--openrl");
  return MakeOpenRlSource({*redis, WorkerNamespace(settings), *timeout});
}

}  // namespace runlens
