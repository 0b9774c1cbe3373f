#include "history/store/tags.h"

#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "base/text/safe_text.h"
#include "history/records/record_json.h"
#include "history/records/story.h"
#include "model/submitter.h"

namespace runlens {
namespace {

constexpr std::size_t kMostKeyBytes = 800;
constexpr std::chrono::days kLongestTaggedLife(3660);

}  // namespace

std::string KeyText(std::string_view text) { return std::string(CutAtCharacter(Printable(text), kMostKeyBytes)); }

std::string MakeTag(std::string_view kind, std::string_view value) {
  return fmt::format("{}:{}", kind, KeyText(value));
}
std::string NamespaceTag(System system, std::string_view ns) { return MakeTag(StoredName(system), ns); }
std::string LabelTag(std::string_view key, std::string_view value) {
  return MakeTag("label", fmt::format("{}={}", key, value));
}
Time MidnightBefore(Time time) { return std::chrono::floor<std::chrono::days>(time); }
std::string MidnightTag(Time time) { return fmt::format("midnight:{}", ToUnixSeconds(MidnightBefore(time))); }

std::set<std::pair<std::string, std::int64_t>> TagsOf(const RunRecord& record) {
  std::set<std::pair<std::string, std::int64_t>> tags;
  const auto add = [&](std::string_view tag) { tags.emplace(tag, ToUnixSeconds(record.created_at)); };
  const auto add_named = [&](std::string_view kind, std::string_view value) {
    if (!value.empty()) add(MakeTag(kind, value));
  };
  const RunStatus status = StatusOf(record);
  add(kAnyRunTag);
  add(NamespaceTag(record.system, record.ns));
  add_named("name", record.name);
  add_named("text", record.run_id);
  if (const std::size_t group = record.run_id.find("." + record.group + "/", record.ns.size());
      !record.group.empty() && group != std::string::npos) {
    add_named("text", std::string(record.run_id).erase(group, record.group.size() + 1));
  }
  for (const std::string& alias : record.head.aliases) {
    add_named("name", alias);
    add_named("text", alias);
  }
  add_named("lifecycle", LifecycleName(status.lifecycle));
  add_named("cause", CauseCode(status.cause));
  add_named("queue", record.head.local_queue);
  add_named("queue", record.head.cluster_queue);
  for (const std::string& node : record.nodes) add_named("node", node);
  for (const PodRecord& pod : record.pods) add_named("member", pod.name);
  for (const Text& workload : record.head.facts.workloads) add_named("member", workload);
  if (const std::optional<RunLabels>& labels = record.labels) {
    const auto add_labels = [&](const Labels& some) {
      for (const auto& [key, value] : some) add(LabelTag(key, value));
    };
    add_named("submitter", ComparableSubmitter(labels->submitter));
    add_labels(labels->own);
    add_labels(labels->of_all_pods);
    std::ranges::for_each(labels->of_some_pods, add_labels);
  } else {
    add(kUnlabelledTag);
  }

  if (record.is_deleted()) tags.emplace(kDeletedTag, ToUnixSeconds(record.deleted_at));
  if (!record.is_deleted()) add(kExistingTag);
  const Time over_at = OverAt(record);
  if (!IsSet(over_at)) add(kNotOverTag);
  const Time first = std::max<Time>(record.created_at, over_at - kLongestTaggedLife);
  for (Time day = MidnightBefore(over_at); day > first; day -= std::chrono::days(1)) add(MidnightTag(day));
  return tags;
}

std::int64_t RowIdOf(std::string_view uid) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(uid.data()), uid.size(), digest.data());
  std::uint64_t id = 0;
  for (const unsigned char byte : std::span(digest).first(sizeof(id))) id = (id << 8U) | byte;
  return static_cast<std::int64_t>(id >> 1U);
}

}  // namespace runlens
