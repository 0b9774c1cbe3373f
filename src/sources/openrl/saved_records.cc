#include "sources/openrl/saved_records.h"

#include <chrono>
#include <utility>

#include "base/json/json.h"
#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "sources/openrl/decode_record.h"

namespace runlens {
namespace {

constexpr std::string_view kSavedFormat = "runlens-openrl";
constexpr std::int64_t kSavedVersion = 1;

// In OpenRL's own shape, so that one decoder reads both.
std::string FormatRecord(const OpenRlRecord& record) {
  JsonWriter json;
  json.BeginObject().Field("run_id", record.name).FieldOrNull("namespace", record.worker_namespace);
  json.Field("session_live", record.has_live_session).Key("record").BeginObject();
  json.Field("base_model", record.base_model).FieldOrNull("name", record.display_name);
  json.FieldOrNull("recipe_name", record.recipe_name).Field("status", record.client_status);
  json.Field("created_at", ExactUnixSeconds(record.created_at));
  json.Field("completed_at", ExactUnixSeconds(record.completed_at)).ArrayField("session_ids", record.session_ids);
  json.FieldOrNull("client_log_id", record.annotations.Get(kOpenRlClientTag));
  json.Field("fine_tuning_type", record.fine_tuning_type).Field("exclusive", record.exclusive);
  json.Field("trainer_backend", record.trainer_backend).Field("trainer_gpus", record.trainer_gpus);
  json.Field("trainer_cp", record.trainer_cp).Field("sampler_replicas", record.sampler_replicas);
  json.FieldOrNull("recipe", record.recipe);
  json.Key("weight_sync_config").BeginObject().Field("strategy", record.weight_sync).EndObject();
  return json.EndObject().EndObject().Take();
}

class SavedOpenRlSource : public Source {
 public:
  explicit SavedOpenRlSource(Batch records) : records_(std::move(records)) {}

  System system() const override { return System::kOpenRl; }
  System host() const override { return System::kKubernetes; }
  std::string Describe() const override { return "OpenRL"; }
  std::string DefaultNamespace() const override { return {}; }

  void Read(const SourceRequest& request) override { request.on_batch(records_); }

  void Watch(const SourceRequest& request) override {
    Read(request);
    if (request.on_synced) request.on_synced();
    while (SleepFor(1h, request.stop)) {
    }
  }

 private:
  Batch records_;
};

}  // namespace

std::string FormatOpenRlRecords(const Batch& records) {
  std::vector<std::string> lines;
  lines.reserve(records.upserts.size());
  for (const ObjectPtr& object : records.upserts) lines.push_back(FormatRecord(*AsOpenRlRecord(object.get())));
  JsonWriter json;
  json.BeginObject().Field("format", kSavedFormat).Field("version", kSavedVersion);
  json.FieldOrNull("error", records.coverage.error.message).ArrayField("skipped", records.coverage.skipped);
  return json.Key("runs").Raw(fmt::format("[\n{}\n]", Join(lines, ",\n"))).EndObject().Take() + "\n";
}

Result<Batch> ParseOpenRlRecords(std::string_view text) {
  const Result<Json> json = Json::Parse(text);
  RETURN_IF_ERROR(json);
  const std::int64_t version = (*json)["version"].integer();
  if ((*json)["format"].string() != kSavedFormat || version < 1 || !(*json)["runs"].is_array()) {
    return Fail(Code::kInvalid, "it does not hold OpenRL's runs as a snapshot saves them");
  }
  if (version > kSavedVersion) {
    return Fail(Code::kInvalid, "it has format version {}, and this runlens reads up to {}: upgrade runlens", version,
                kSavedVersion);
  }
  Batch batch{.coverage = {.collection = OpenRlRecords()}};
  if (const std::string& error = (*json)["error"].string(); !error.empty()) {
    batch.coverage.state = Coverage::State::kUnread;
    batch.coverage.error = {Code::kUnavailable, error};
  }
  for (const Json& line : (*json)["skipped"].items()) batch.coverage.skipped.push_back(line.string());
  for (const Json& saved : (*json)["runs"].items()) {
    const std::string& id = saved["run_id"].string();
    Result<OpenRlRecord> record = DecodeOpenRlRecord(id, saved["record"].Dump());
    if (!record) {
      batch.coverage.skipped.push_back(DescribeUnreadable(id, record.error()));
      continue;
    }
    record->worker_namespace = saved["namespace"].string();
    record->has_live_session = saved["session_live"].boolean();
    batch.upserts.push_back(std::make_shared<const OpenRlRecord>(*std::move(record)));
  }
  return batch;
}

std::unique_ptr<Source> MakeSavedOpenRlSource(Batch records) {
  return std::make_unique<SavedOpenRlSource>(std::move(records));
}

}  // namespace runlens
