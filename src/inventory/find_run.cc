#include "inventory/find_run.h"

#include <algorithm>
#include <cctype>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "kinds/run_kind.h"
#include "model/openrl.h"

namespace runlens {
namespace {

class Search {
 public:
  Search(const Snapshot& snapshot, Scope scope) : snapshot_(snapshot), scope_(std::move(scope)) {}

  // An empty `kind` matches any.
  std::vector<FoundRun> ByName(std::string_view kind, std::string_view name) const {
    std::vector<FoundRun> found;
    for (const RunPtr& run : snapshot_.RunsNamed(name)) {
      if (InScope(*run) && (kind.empty() || NamesKind(kind, run->kind, run->group))) found.push_back({run});
    }
    return found;
  }

  std::vector<FoundRun> ByMember(std::string_view kind, std::string_view name) const {
    const auto is_named = [&](const Object& member, std::string_view member_kind) {
      const Owner* owner = As<Owner>(&member);
      return member.name == name && (kind.empty() || (owner != nullptr ? NamesKind(kind, member_kind, owner->group)
                                                                       : NamesKind(kind, member_kind)));
    };
    std::vector<FoundRun> found;
    snapshot_.ForEachRun([&](const RunPtr& run) {
      if (run->uid == name) found.push_back({run});
      if (run->uid == name || !InScope(*run)) return true;
      const auto pod = std::ranges::find_if(run->pods, [&](const RunPod& p) { return is_named(*p.pod, "Pod"); });
      if (pod != run->pods.end()) {
        found.push_back({run, pod->pod});
      } else if (std::ranges::any_of(run->workloads, [&](const WorkloadPtr& w) { return is_named(*w, "Workload"); }) ||
                 std::ranges::any_of(run->owners, [&](const OwnerPtr& o) { return is_named(*o, o->type); })) {
        found.push_back({run});
      }
      return true;
    });
    return found;
  }

  // What a table shows of an OpenRL run: its title, or the start of its UUID.
  std::vector<FoundRun> ByTitle(std::string_view typed) const {
    std::vector<FoundRun> found;
    snapshot_.ForEachRun([&](const RunPtr& run) {
      const bool is_start = typed.size() >= kShortUuidLength && run->name.view().starts_with(typed);
      if (RecordOf(*run) != nullptr && InScope(*run) && (is_start || TitleOf(*run) == typed)) found.push_back({run});
      return true;
    });
    return found;
  }

  std::optional<FoundRun> ByIdOrUid(std::string_view wanted) const {
    FoundRun found{snapshot_.FindRunById(wanted)};
    const Object* member = snapshot_.FindByUid(wanted);
    if (found.run == nullptr && member != nullptr) found.run = snapshot_.RunOf(*member);
    if (found.run == nullptr) return std::nullopt;
    for (const RunPod& candidate : found.run->pods) {
      if (candidate.pod.get() == member) found.pod = candidate.pod;
    }
    return found;
  }

  std::string Suggestions(std::string_view name) const {
    std::vector<std::string_view> names;
    snapshot_.ForEachRun([&](const RunPtr& run) {
      names.push_back(run->name);
      return true;
    });
    std::vector<std::string> ids;
    for (const std::string& near : NearNames(name, names)) {
      for (const RunPtr& run : snapshot_.RunsNamed(near)) {
        if (ids.size() < 3) ids.push_back(run->id);
      }
    }
    return ids.empty() ? "" : fmt::format("; did you mean {}?", Join(ids, " or "));
  }

 private:
  bool InScope(const Run& run) const { return scope_.Contains(ListedUnder(run), run.ns); }

  const Snapshot& snapshot_;
  Scope scope_;
};

}  // namespace

bool NamesKind(std::string_view typed, std::string_view kind) {
  typed = Before(typed, ".");
  if (EqualsIgnoringCase(typed, kind) || EqualsIgnoringCase(typed, std::string(kind) + "s")) return true;
  return !typed.empty() && KindOf("", kind).short_name == typed;
}

bool NamesKind(std::string_view typed, std::string_view kind, std::string_view group) {
  std::string_view typed_group = After(typed, ".");
  if (const std::string_view version = Before(typed_group, ".");
      version.size() > 1 && version[0] == 'v' && std::isdigit(static_cast<unsigned char>(version[1])) != 0) {
    typed_group = After(typed_group, ".");
  }
  return NamesKind(typed, kind) && (typed_group.empty() || EqualsIgnoringCase(typed_group, group));
}

Result<FoundRun> FindRun(const Snapshot& snapshot, std::string_view wanted, const Scope& scope) {
  const Search as_typed(snapshot, scope);
  if (const std::optional<FoundRun> exact = as_typed.ByIdOrUid(wanted)) return *exact;
  std::vector<FoundRun> found = as_typed.ByName("", wanted);

  std::string_view kind;
  std::string_view name = wanted;
  const std::vector<std::string_view> parts = Split(wanted, '/');
  if (found.empty() && parts.size() > 1) {
    const std::string_view kind_and_name = parts.size() > 2 ? After(wanted, "/") : wanted;
    kind = Before(kind_and_name, "/");
    name = After(kind_and_name, "/");
  }
  const Search search(snapshot, parts.size() > 2 ? Scope(parts[0]) : scope);
  if (found.empty()) found = search.ByName(kind, name);
  if (found.empty()) found = search.ByMember(kind, name);
  if (found.empty()) found = as_typed.ByTitle(wanted);
  // "vision/train-7" is a natural way to write a namespace and a name.
  if (found.empty() && parts.size() == 2) found = Search(snapshot, Scope(parts[0])).ByName("", name);

  if (found.size() == 1) return found.front();
  if (found.empty()) {
    const std::string& ns = scope.NamespaceIn(System::kKubernetes);
    const std::string where = ns.empty() || parts.size() > 2 ? "" : fmt::format(" in namespace {}", ns);
    return Fail(Code::kNotFound, "no run \"{}\"{}{}", wanted, where, search.Suggestions(name));
  }
  std::vector<std::string> ids;
  ids.reserve(found.size());
  for (const FoundRun& match : found) ids.push_back(match.run->id);
  std::ranges::sort(ids);
  return Fail(Code::kAmbiguous, "\"{}\" names {} runs: {}", wanted, ids.size(), ListInWords(ids, 10));
}

}  // namespace runlens
