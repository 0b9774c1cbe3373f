#include "rights/redaction.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/text/strings.h"
#include "diagnose/restricted.h"

namespace runlens {
namespace {

constexpr std::string_view kMask = "[hidden]";

// Names, with whatever joins them: "ns/name", the kubelet's "name_ns", an image, a URL.
const LazyRE2 kCompoundName = {R"(([[:alnum:]](?:[\w./:@-]*[[:alnum:]])?))"};
const LazyRE2 kUid = {R"([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})"};
const LazyRE2 kNamespacedName = {R"([a-z0-9-]+/[a-z0-9.-]+)"};
const LazyRE2 kBeforeObject = {R"((?i)(?:\b(?:pod|job|workload|podgroup|pdb|preemptor)(?:s|\(s\))?:?|\bby) ["'<\[]?$)"};
const LazyRE2 kBeforeNamespace = {R"((?i)\b(?:namespace|ns)[ :="']+$)"};
const LazyRE2 kBeforeImage = {R"((?i)\b(?:image|reference|pull)[ "]+$)"};
const LazyRE2 kQueuePaths = {R"(; preempt(?:or|ee) (?:path|effective priority): [^;]*)"};
// "train-7 in namespace speech", as far as its name goes.
const LazyRE2 kNameBeforeNamespace = {R"([\w.-]+(["']?,? \(?(?:(?:in|of|from) (?:the )?)?(?i:namespace)[ :="']+)$)"};

bool IsOwnUid(std::string_view uid, const Run* run) {
  if (run == nullptr) return false;
  const auto is_its = [&](const RunPod& member) { return member.pod->uid == uid || member.pod->name == uid; };
  return run->uid == uid || run->name == uid || std::ranges::any_of(run->pods, is_its);
}

// Whether `word`, which follows `before` in a message, names something that the caller may not see.
bool NamesWhatIsHidden(std::string_view word, std::string_view before, const Visibility& visibility, const Run* run) {
  const auto follows = [&](const LazyRE2& pattern) {
    constexpr std::size_t kContext = 24;
    return RE2::PartialMatch(before.substr(before.size() - std::min(before.size(), kContext)), *pattern);
  };
  const auto is_own = [&](std::string_view ns) {
    return visibility.SeesRuns(System::kKubernetes, ns) || (run != nullptr && run->ns == ns);
  };
  const auto is_hidden = [&](std::string_view ns) { return visibility.grants().hidden.contains(ns) && !is_own(ns); };
  if (word.starts_with("UID:") || word.starts_with("uid:")) word = After(word, ":");
  if (RE2::FullMatch(word, *kUid)) return !IsOwnUid(word, run);
  if (is_hidden(word)) return follows(kBeforeNamespace);
  if (Contains(word, "_") && is_hidden(Before(After(word, "_"), "_"))) return true;
  const std::string_view ns = Before(word, "/");
  if (ns == word || ns == "affinity" || is_own(ns)) return false;
  // One that has been deleted since is known only by the words before it.
  if (!is_hidden(ns)) return RE2::FullMatch(word, *kNamespacedName) && follows(kBeforeObject);
  return !follows(kBeforeImage) && !Contains(word, ":") && !Contains(word, "@");
}

class Redactor {
 public:
  Redactor(const Run& run, const Visibility& visibility) : run_(&run), visibility_(&visibility) {}

  // What is said in place of `reference`. Nothing if the caller may see it.
  std::optional<Phrase> StandIn(const Reference& reference) const {
    if (reference.kind == "Node") return If(!visibility_->SeesNodes() && !RanOn(reference.name), "a node");
    // The others without a namespace are the run's own queue and what the run itself names.
    return If(!reference.ns.empty() && !Sees(reference.ns), kHiddenRun);
  }

  Phrase Tell(const Phrase& phrase) const {
    return phrase.Map([&](const Phrase::Span& span) -> std::optional<Phrase> {
      if (span.is_plain()) return RedactMessage(span.text, *visibility_, run_);
      if (const auto* restricted = span.As<Restricted>()) return If(!MaySee(*restricted), restricted->otherwise);
      return StandInForName(span);
    });
  }

  // A command or a quotation means nothing without what it names.
  Phrase TellUnlessAllHidden(const Phrase& phrase) const {
    const auto is_hidden = [&](const Phrase::Span& span) { return StandInForName(span).has_value(); };
    return std::ranges::all_of(phrase.spans(), is_hidden) ? Phrase() : Tell(phrase);
  }

  // A name keeps its case at the start of a sentence, but what stands in for it does not.
  Phrase TellSentence(const Phrase& sentence) const {
    return TellUnlessAllHidden(sentence.Map([&](const Phrase::Span& span) -> std::optional<Phrase> {
      const bool opens = &span == sentence.spans().data() && sentence.spans().size() > 1;
      std::string words = opens ? StandInForName(span).value_or(Phrase()).ToString() : "";
      if (words.empty()) return std::nullopt;
      words.front() = static_cast<char>(std::toupper(words.front()));
      return words;
    }));
  }

  bool MaySee(const Evidence& evidence) const {
    if (evidence.source == Evidence::kLog) return visibility_->SeesLogs(run_->system, run_->ns);
    if (evidence.source == Evidence::kNode) return visibility_->SeesNodes();
    return evidence.source != Evidence::kQueue || evidence.role == Evidence::kOwnNamespace ||
           visibility_->SeesClusterQueues();
  }

 private:
  static std::optional<Phrase> If(bool is_hidden, std::string_view stand_in) {
    return is_hidden ? std::optional<Phrase>(stand_in) : std::nullopt;
  }
  std::optional<Phrase> StandInForName(const Phrase::Span& span) const {
    if (const auto* quote = span.As<LogQuote>())
      return If(!visibility_->SeesLogs(run_->system, quote->ns), "a line of its log");
    const auto* reference = span.As<Reference>();
    return reference == nullptr ? std::nullopt : StandIn(*reference);
  }
  bool Sees(std::string_view ns) const { return ns == run_->ns || visibility_->SeesRuns(run_->system, ns); }
  bool RanOn(const Text& node) const {
    return std::ranges::any_of(run_->pods, [&](const RunPod& member) { return member.pod->node == node; });
  }
  bool MaySee(const Restricted& words) const {
    if (words.topic == Restricted::Topic::kNodes) return visibility_->SeesNodes();
    if (words.topic == Restricted::Topic::kLogs) return visibility_->SeesLogs(run_->system, run_->ns);
    if (words.topic == Restricted::Topic::kQuota) return visibility_->SeesClusterQueues();
    return std::ranges::all_of(words.namespaces, [&](std::string_view ns) { return Sees(ns); });
  }

  const Run* run_;
  const Visibility* visibility_;
};

void NoteWithheld(Evidence::Source source, std::vector<std::string>& errors) {
  std::string_view note = "what its ClusterQueue shows is left out, as you may not list ClusterQueues";
  if (source == Evidence::kLog) note = "the lines of its log are left out, as you may not read them";
  if (source == Evidence::kNode) note = "what the nodes show is left out, as you may not list nodes";
  if (std::ranges::count(errors, note) == 0) errors.emplace_back(note);
}

}  // namespace

std::string RedactMessage(std::string message, const Visibility& visibility, const Run* run) {
  if (visibility.SeesAllObjects()) return message;
  RE2::GlobalReplace(&message, *kQueuePaths, "");
  if (visibility.SeesAllRuns()) return message;
  std::string redacted;
  re2::StringPiece rest(message);
  std::size_t copied = 0;
  for (re2::StringPiece found; RE2::FindAndConsume(&rest, *kCompoundName, &found);) {
    const auto at = static_cast<std::size_t>(found.data() - message.data());
    const std::string_view word(found.data(), found.size());
    if (!NamesWhatIsHidden(word, std::string_view(message).substr(0, at), visibility, run)) continue;
    redacted.append(message, copied, at - copied);
    RE2::Replace(&redacted, *kNameBeforeNamespace, std::string(kMask) + "\\1");
    redacted += kMask;
    copied = at + word.size();
  }
  return redacted.append(message, copied);
}

Phrase Redact(const Phrase& phrase, const Run& run, const Visibility& visibility) {
  const bool hides_nothing = visibility.SeesAllObjects() && visibility.SeesLogs(run.system, run.ns);
  return hides_nothing ? phrase : Redactor(run, visibility).Tell(phrase);
}

RedactedVerdict::RedactedVerdict(const Verdict& verdict, const Run& run, const Visibility& visibility) {
  const Redactor redactor(run, visibility);
  verdict_ = {.cause = verdict.cause,
              .reason = redactor.Tell(verdict.reason),
              .summary = redactor.Tell(verdict.summary),
              .victims = verdict.victims};
  if (verdict.culprit && !redactor.StandIn(*verdict.culprit)) verdict_.culprit = verdict.culprit;
  if (visibility.SeesLogs(run.system, run.ns)) verdict_.progress = verdict.progress;
  for (const std::string& error : verdict.errors) verdict_.errors.push_back(RedactMessage(error, visibility, &run));
  for (Evidence evidence : verdict.evidence) {
    evidence.text = redactor.TellUnlessAllHidden(evidence.text);
    if (!redactor.MaySee(evidence)) {
      NoteWithheld(evidence.source, verdict_.errors);
    } else if (!evidence.text.empty()) {
      verdict_.evidence.push_back(std::move(evidence));
    }
  }
  for (Step step : verdict.next_steps) {
    step.text = redactor.TellSentence(step.text);
    if (!step.text.empty()) verdict_.next_steps.push_back(std::move(step));
  }
}

}  // namespace runlens
