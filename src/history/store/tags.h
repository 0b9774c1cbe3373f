#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "history/records/record.h"

// Every way to find a run is a tag, in one index ordered by time. So a page costs the same in any size of history,
// whatever a query planner makes of it.
namespace runlens {

inline constexpr std::string_view kAnyRunTag = "any";
inline constexpr std::string_view kExistingTag = "existing";
inline constexpr std::string_view kNotOverTag = "open";
inline constexpr std::string_view kDeletedTag = "deleted";        // Its time is that of the deletion.
inline constexpr std::string_view kUnlabelledTag = "unlabelled";  // It was recorded before labels were.

// "node:gpu-1". The kinds are name (the run's own), member (a pod's or a Workload's), queue, node, lifecycle, cause,
// submitter (as ComparableSubmitter spells it), and text (what a search looks through).
std::string MakeTag(std::string_view kind, std::string_view value);
std::string NamespaceTag(System system, std::string_view ns);
// Of the runs that have that label, or a pod with it.
std::string LabelTag(std::string_view key, std::string_view value);
// Of the runs that are over, but that were going on as the day of `time` began.
std::string MidnightTag(Time time);
Time MidnightBefore(Time time);

// With the time under which each is filed, in Unix seconds. `record` must have a head.
std::set<std::pair<std::string, std::int64_t>> TagsOf(const RunRecord& record);

// The key of a run's rows. It tells nothing about other runs, so a cursor may hold it.
std::int64_t RowIdOf(std::string_view uid);
// `text` as any database takes it for a key: valid UTF-8 without NUL, of a bounded length.
std::string KeyText(std::string_view text);

}  // namespace runlens
