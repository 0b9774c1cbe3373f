#include "model/openrl.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

std::string StartOfSha256(std::string_view text, std::size_t digits) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  std::string hex;
  for (const unsigned char byte : digest) hex += fmt::format("{:02x}", byte);
  return hex.substr(0, digits);
}

bool IsLowerOrDigit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }

bool IsDnsLabel(std::string_view text) {
  return !text.empty() && text.size() <= 63 && IsLowerOrDigit(text.front()) && IsLowerOrDigit(text.back()) &&
         std::ranges::all_of(text, [](char c) { return IsLowerOrDigit(c) || c == '-'; });
}

}  // namespace

std::string OpenRlRecord::Title() const {
  if (!display_name.empty()) return display_name.str();
  const std::string_view model = base_model.empty() ? "Run" : base_model.view();
  return fmt::format("{} · {}", model.substr(model.rfind('/') + 1), CutAtCharacter(name, kShortUuidLength));
}

const OpenRlWorkload* AsOpenRlWorkload(const Object* object) {
  const auto* owner = As<Owner>(object);
  const bool is_one = owner != nullptr && owner->group == kOpenRlGroup && owner->type == "Workload";
  return is_one ? static_cast<const OpenRlWorkload*>(owner) : nullptr;
}

const OpenRlRecord* AsOpenRlRecord(const Object* object) {
  return object != nullptr && object->system == System::kOpenRl ? static_cast<const OpenRlRecord*>(object) : nullptr;
}

std::vector<const OpenRlWorkload*> OpenRlWorkloadsOf(const Run& run) {
  std::vector<const OpenRlWorkload*> workloads;
  for (const OwnerPtr& owner : run.owners) {
    if (const OpenRlWorkload* workload = AsOpenRlWorkload(owner.get())) workloads.push_back(workload);
  }
  return workloads;
}

const RunPod* PodOf(const OpenRlWorkload& workload, const Run& run) {
  const auto found = std::ranges::find_if(run.pods, [&](const RunPod& member) {
    const OwnerRef* owner = member.pod->owner();
    return owner != nullptr ? owner->uid == workload.uid : After(member.pod->name, "orw-") == workload.name;
  });
  return found == run.pods.end() ? nullptr : &*found;
}

std::string TitleOf(const Run& run) { return RecordOf(run) != nullptr ? RecordOf(run)->Title() : run.name.str(); }

std::string OpenRlRuntimeOf(const OpenRlRecord& record) {
  if (record.fine_tuning_type != "lora" || record.exclusive || record.trainer_gpus != 1) return record.name.str();
  if (record.trainer_backend == "pytorch") return record.base_model.str();
  if (record.trainer_backend == "automodel") return fmt::format("automodel-{}", record.base_model);
  return fmt::format("image-{}-{}", StartOfSha256(record.trainer_backend, 10), record.base_model);
}

std::string OpenRlOwnerOf(std::string_view runtime) {
  constexpr std::size_t kLongestStem = 54;
  if (IsDnsLabel(runtime)) return std::string(runtime);
  std::string stem;
  for (const char c : ToLower(runtime)) {
    if (IsLowerOrDigit(c)) {
      stem += c;
    } else if (!stem.empty() && stem.back() != '-') {
      stem += '-';
    }
  }
  stem.resize(std::min(stem.size(), kLongestStem));
  if (!stem.empty() && stem.back() != '-') stem += '-';
  return stem + StartOfSha256(runtime, 8);
}

bool IsUuid(std::string_view text) {
  constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text, kShape, [](char c, char shape) {
    return shape == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  });
}

std::optional<double> ExactUnixSeconds(Time time) {
  if (!IsSet(time)) return std::nullopt;
  const std::chrono::duration<double> fraction = time.time_since_epoch() % 1s;
  return static_cast<double>(ToUnixSeconds(time)) + fraction.count();
}

}  // namespace runlens
