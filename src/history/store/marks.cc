#include "history/store/marks.h"

#include <algorithm>
#include <string_view>

#include "history/store/schema.h"

namespace runlens {
namespace {

constexpr std::string_view kStoredMarks[] = {"kube-system", "priority-level", "namespace", "nomad-key", "nomad-node",
                                             "recording",   "system",         "address",   "authority", "context"};

}  // namespace

const std::string* FindMark(const Marks& marks, Mark kind) {
  const auto first = marks.lower_bound({kind, ""});
  return first != marks.end() && first->first == kind ? &first->second : nullptr;
}

bool ShareMark(const Marks& a, const Marks& b, Mark kind) {
  return std::ranges::any_of(a, [&](const auto& mark) { return mark.first == kind && b.contains(mark); });
}

ClusterMatch CompareMarks(const Marks& a, const Marks& b, System system) {
  const auto both_have = [&](Mark kind) { return FindMark(a, kind) != nullptr && FindMark(b, kind) != nullptr; };
  const auto share = [&](Mark kind) { return ShareMark(a, b, kind); };
  if (system == System::kNomad) {
    if (share(Mark::kNomadKey) || share(Mark::kNomadNode)) return ClusterMatch::kSame;
    return both_have(Mark::kNomadKey) || both_have(Mark::kNomadNode) ? ClusterMatch::kOther : ClusterMatch::kUnknown;
  }
  // Only this one can never be deleted and made again.
  if (both_have(Mark::kKubeSystem)) return share(Mark::kKubeSystem) ? ClusterMatch::kSame : ClusterMatch::kOther;
  if (share(Mark::kPriorityLevel) || share(Mark::kNamespace)) return ClusterMatch::kSame;
  return both_have(Mark::kPriorityLevel) ? ClusterMatch::kOther : ClusterMatch::kUnknown;
}

Result<Marks> LoadMarks(Database& database) {
  Marks marks;
  const Result<std::int64_t> version = database.ReadVersion();
  RETURN_IF_ERROR(version);
  if (*version < kVersionWithOwners) return marks;
  RETURN_IF_ERROR(database.Run("SELECT kind, value FROM runlens_marks", {}, [&](SqlRow row) {
    if (const auto* name = std::ranges::find(kStoredMarks, row[0]); name != std::end(kStoredMarks))
      marks.emplace(static_cast<Mark>(name - std::begin(kStoredMarks)), row[1]);
  }));
  return marks;
}

Result<void> SaveMarks(Database& database, const Marks& marks) {
  for (const auto& [kind, value] : marks) {
    RETURN_IF_ERROR(database.Run("INSERT INTO runlens_marks VALUES ($1, $2) ON CONFLICT DO NOTHING",
                                 {std::string(kStoredMarks[static_cast<std::size_t>(kind)]), value}));
  }
  return {};
}

}  // namespace runlens
