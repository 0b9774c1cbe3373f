#include "sources/openrl/decode_record.h"

#include <cmath>

#include "base/json/json.h"
#include "base/text/safe_text.h"

namespace runlens {
namespace {

// A wrong type must not read as the default: that would join the run to the workers of another.
class RecordFields {
 public:
  explicit RecordFields(const Json& object) : object_(&object) {}

  Text String(std::string_view key, std::string_view otherwise = {}) {
    const Json* value = Find(key, &Json::is_string, "text");
    return value == nullptr ? otherwise : value->string();
  }
  bool Flag(std::string_view key) {
    const Json* value = Find(key, &Json::is_bool, "true or false");
    return value != nullptr && value->boolean();
  }
  std::int64_t Count(std::string_view key) {
    const Json* value = Find(key, &Json::is_number, "a number");
    return value == nullptr ? 1 : value->integer();
  }
  Time UnixTime(std::string_view key) {
    const Json* value = Find(key, &Json::is_number, "a number");
    const Time whole = value == nullptr ? Time{} : FromUnixSeconds(value->integer());
    if (!IsSet(whole) || ToUnixSeconds(whole) != value->integer()) return {};
    return whole + Duration(std::llround((value->number() - std::floor(value->number())) * 1e9));
  }
  std::vector<Text> Strings(std::string_view key) {
    std::vector<Text> strings;
    const Json* list = Find(key, &Json::is_array, "a list");
    if (list == nullptr) return strings;
    for (const Json& item : list->items()) {
      if (!item.is_string()) Complain(key, "a list of texts");
      strings.emplace_back(item.string());
    }
    return strings;
  }

  // The first thing that was wrong, or empty.
  const std::string& problem() const { return problem_; }

 private:
  const Json* Find(std::string_view key, bool (Json::*has_type)() const, std::string_view type) {
    const Json& value = (*object_)[key];
    if ((value.*has_type)()) return &value;
    if (!value.is_null()) Complain(key, type);
    return nullptr;
  }
  void Complain(std::string_view key, std::string_view type) {
    if (problem_.empty()) problem_ = fmt::format("{} is not {}", key, type);
  }

  const Json* object_;
  std::string problem_;
};

void ReadSettings(RecordFields& fields, OpenRlRecord& record) {
  record.fine_tuning_type = fields.String("fine_tuning_type", "lora");
  record.exclusive = fields.Flag("exclusive");
  record.trainer_backend = fields.String("trainer_backend", "pytorch");
  record.trainer_gpus = fields.Count("trainer_gpus");
  record.trainer_cp = fields.Count("trainer_cp");
  record.sampler_replicas = fields.Count("sampler_replicas");
  record.recipe = fields.String("recipe");
}

}  // namespace

Result<OpenRlRecord> DecodeOpenRlRecord(std::string_view id, std::string_view text) {
  if (id.empty()) return Fail(Code::kInvalid, "its key has no run id");
  const Result<Json> json = Json::Parse(text);
  if (!json || !json->is_object()) return Fail(Code::kInvalid, "it is no JSON object");
  OpenRlRecord record;
  record.system = System::kOpenRl;
  record.type = kOpenRlKind;
  record.name = record.uid = id;
  // These are no fields of OpenRL's own model, so they can hold anything.
  record.display_name = (*json)[(*json)["name"].string().empty() ? "run_name" : "name"].string();
  record.recipe_name = (*json)["recipe_name"].string();

  RecordFields fields(*json);
  record.base_model = fields.String("base_model");
  record.created_at = fields.UnixTime("created_at");
  record.completed_at = fields.UnixTime("completed_at");
  record.client_status = fields.String("status", "active");
  record.session_ids = fields.Strings("session_ids");
  if (const Text client = fields.String("client_log_id"); !client.empty())
    record.annotations[kOpenRlClientTag] = client;
  ReadSettings(fields, record);
  record.weight_sync = RecordFields((*json)["weight_sync_config"]).String("strategy", "delta");
  if (!fields.problem().empty()) return Fail(Code::kInvalid, "{}", fields.problem());

  // Old restores had a type of their own, and could lack the model.
  if (record.fine_tuning_type == "restored") {
    record.fine_tuning_type = "lora";
  } else if ((*json)["base_model"].is_null()) {
    return Fail(Code::kInvalid, "base_model is missing");
  }
  record.runtime = OpenRlRuntimeOf(record);
  record.owner_id = OpenRlOwnerOf(record.runtime);
  return record;
}

std::string DescribeUnreadable(std::string_view id, const Error& error) {
  return fmt::format("OpenRL's record of run {} is unreadable: {}", Printable(CutAtCharacter(id, 100)), error.message);
}

}  // namespace runlens
