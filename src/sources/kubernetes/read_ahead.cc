#include "sources/kubernetes/read_ahead.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace runlens {
namespace {

using Outcome = ListNote::Outcome;

constexpr Duration kLifeOfGuess = 24h;
constexpr std::size_t kMostGuesses = 64;
// Every question about runs lists the nodes, and many nodes mean many pods.
constexpr std::size_t kMostNodesOfSmallCluster = 100;

bool NeedsDiscovery(const Target& target) { return !target.type->always_served; }

Outcome OutcomeOfList(const ResourceType& type, const Result<DecodedList>& list, std::size_t bytes) {
  if (bytes > kMostSharedReplyBytes) return Outcome::kLong;
  if (!list) return list.error().code == Code::kForbidden ? Outcome::kForbidden : Outcome::kUnknown;
  return type.kind == Kind::kNode && list->objects.size() > kMostNodesOfSmallCluster ? Outcome::kLong : Outcome::kShort;
}

// Whether such a list is long on most large clusters.
bool GrowsWithCluster(const ResourceType& type, const std::string& ns) {
  if (type.kind == Kind::kPod) return true;
  const bool grows = type.kind == Kind::kWorkload || type.kind == Kind::kNode || type.kind == Kind::kEvent ||
                     (type.kind == Kind::kOwner && type.always_served);
  return grows && ns.empty();
}

}  // namespace

void ReadAhead::Begin(const SourceRequest& request, const ListOptions& options) {
  std::vector<ApiRequest> requests;
  {
    const std::scoped_lock lock(mutex_);
    const bool is_first = !std::exchange(has_begun_, true);
    const std::vector<Target> targets = TargetsOf(request);
    if (is_first) {
      LoadNotes();
      likely_next_ = request.likely_next;
    } else if (request.likely_next.empty()) {
      NoteFollowUps(targets);
    }
    if (std::ranges::any_of(targets, NeedsDiscovery) && !std::exchange(has_asked_for_discovery_, true))
      requests.push_back(ServedVersions::Request(notes_.served, request.stop));
    AddRequests(targets, options, requests);
    if (is_first) AddRequests(Guesses(request, targets), options, requests);
  }
  client_->AskAhead(requests);
}

void ReadAhead::AskForDiscovered(const SourceRequest& request, const ListOptions& options) {
  std::vector<Target> targets = TargetsOf(request);
  std::erase_if(targets, std::not_fn(NeedsDiscovery));
  std::vector<ApiRequest> requests;
  {
    const std::scoped_lock lock(mutex_);
    notes_.served = *discovery_->Latest();
    AddRequests(targets, options, requests);
  }
  client_->AskAhead(requests);
}

Result<DecodedList> ReadAhead::List(const Endpoint& endpoint, ListOptions options) {
  const ResourceType& type = *endpoint.type;
  std::unique_lock lock(mutex_);
  options.is_long = MayBeLong(type, endpoint.ns);
  lock.unlock();
  std::size_t bytes = 0;
  options.on_bytes = [&](std::size_t more) { bytes += more; };
  Result<DecodedList> list = runlens::List(*client_, endpoint, options);
  const Outcome outcome = OutcomeOfList(type, list, bytes);
  if (outcome == Outcome::kUnknown) return list;
  lock.lock();
  const ClusterNotes::ListName name(type.Name(), endpoint.ns);
  // Most lists of a namespace are as short as they are taken to be.
  if (outcome == Outcome::kLong || endpoint.ns.empty() || GrowsWithCluster(type, endpoint.ns) ||
      notes_.lists.contains(name)) {
    ListNote& note = notes_.lists[name];
    note.outcome = outcome;
    note.read_at = SystemNow();
  }
  return list;
}

void ReadAhead::SaveNotes() {
  const std::scoped_lock lock(mutex_);
  const std::string path = client_->CacheFile();
  if (path.empty() || notes_.lists.empty()) return;
  std::string text = FormatNotes(notes_);
  if (text == saved_text_) return;
  WriteNotesFile(path, text);
  saved_text_ = std::move(text);
}

void ReadAhead::LoadNotes() {
  saved_text_ = ReadNotesFile(client_->CacheFile());
  notes_ = ParseNotes(saved_text_, SystemNow());
  discovery_->Remember(notes_.served);
}

Outcome ReadAhead::OutcomeOf(const ResourceType& type, const std::string& ns) const {
  const auto found = notes_.lists.find({type.Name(), ns});
  return found == notes_.lists.end() ? Outcome::kUnknown : found->second.outcome;
}

std::string_view ReadAhead::LikelyVersionOf(const ResourceType& type) const {
  if (type.always_served) return type.versions.front();
  const Result<std::vector<std::string_view>> versions = notes_.served.Of(type);
  return versions && !versions->empty() ? versions->front() : std::string_view();
}

bool ReadAhead::MayBeLong(const ResourceType& type, const std::string& ns) const {
  if (const Outcome outcome = OutcomeOf(type, ns); outcome != Outcome::kUnknown) return outcome == Outcome::kLong;
  return GrowsWithCluster(type, ns) && OutcomeOf(*FindResourceType("", "Node"), "") != Outcome::kShort;
}

std::vector<Target> ReadAhead::Guesses(const SourceRequest& request, const std::vector<Target>& needed) const {
  const auto is_long = [](const auto& entry) { return entry.second.outcome == Outcome::kLong; };
  if (std::ranges::any_of(notes_.lists, is_long)) return {};
  const Time now = SystemNow();
  std::vector<std::pair<Time, Target>> dated;
  for (const ResourceType& type : ResourceTypes()) {
    if (std::ranges::count(request.likely_next, type.kind) == 0) continue;
    const std::string resource = type.Name();
    for (const auto& [name, note] : notes_.lists) {
      if (name.first != resource || note.outcome == Outcome::kUnknown || now - note.followed_at > kLifeOfGuess)
        continue;
      Target guess{.type = &type, .ns = name.second};
      const auto covers_it = [&](const Target& target) {
        return target.type == &type && (target.ns.empty() || target.ns == guess.ns);
      };
      if (std::ranges::any_of(needed, covers_it)) continue;
      if (type.namespaced && guess.ns.empty() && !request.fallback_ns.empty()) guess.fallbacks = {request.fallback_ns};
      dated.emplace_back(note.followed_at, std::move(guess));
    }
  }
  std::ranges::stable_sort(dated, std::greater(), &std::pair<Time, Target>::first);
  std::vector<Target> guesses;
  for (auto& [followed_at, guess] : dated) {
    if (guesses.size() < kMostGuesses) guesses.push_back(std::move(guess));
  }
  return guesses;
}

void ReadAhead::NoteFollowUps(const std::vector<Target>& targets) {
  for (const Target& target : targets) {
    if (!LikelyVersionOf(*target.type).empty() && std::ranges::count(likely_next_, target.type->kind) > 0)
      notes_.lists[{target.type->Name(), target.ns}].followed_at = SystemNow();
  }
}

void ReadAhead::AddRequests(const std::vector<Target>& targets, ListOptions options,
                            std::vector<ApiRequest>& requests) const {
  options.is_long = false;
  for (const Target& target : targets) {
    const ResourceType& type = *target.type;
    const std::string_view version = LikelyVersionOf(type);
    if (version.empty()) continue;
    const auto add = [&](const std::string& ns) {
      if (!MayBeLong(type, ns)) requests.push_back(CachedListRequest({&type, version, ns}, options));
    };
    add(target.ns);
    if (OutcomeOf(type, target.ns) == Outcome::kForbidden) std::ranges::for_each(target.fallbacks, add);
  }
}

}  // namespace runlens
