#include "history/record_json.h"

#include <algorithm>

#include "base/json.h"
#include "base/json_writer.h"
#include "history/masking.h"

namespace runlens {
namespace {

constexpr std::string_view kStoredSystems[] = {"kubernetes", "nomad", "openrl"};
constexpr std::string_view kStoredFates[] = {"", "succeeded", "failed", "preempted"};

template <typename Enum>
Enum Named(std::span<const std::string_view> names, std::string_view name) {
  return static_cast<Enum>((std::ranges::find(names, name) - names.begin()) % std::ssize(names));
}

// Each struct lists its members once, for an Encoder or a Decoder to walk. Members at their zero are left out.
template <typename Coder>
void Walk(Coder& code, Reference& reference) {
  code("kind", reference.kind)("namespace", reference.ns)("name", reference.name)("is_run", reference.is_run);
}

template <typename Coder>
void Walk(Coder& code, Phrase::Span& span) {
  code("text", span.text)("of", span.reference);
}

template <typename Coder>
void Walk(Coder& code, Evidence& evidence) {
  code("source", evidence.source)("label", evidence.label)("text", evidence.text);
}

template <typename Coder>
void Walk(Coder& code, FailureRecord& failure) {
  Verdict& verdict = failure.verdict;
  code("at", failure.at)("final", failure.final)("log_pod", failure.log_pod)("log_container", failure.log_container);
  code("cause", verdict.cause)("reason", verdict.reason)("summary", verdict.summary)("culprit", verdict.culprit);
  code("victims", verdict.victims)("evidence", verdict.evidence)("next_steps", verdict.next_steps);
  code("errors", verdict.errors);
}

template <typename Coder>
void Walk(Coder& code, PodRecord& pod) {
  code("uid", pod.uid)("name", pod.name)("node", pod.node)("role", pod.role)("rank", pod.rank)("phase", pod.phase);
  code("problem", pod.problem)("restarts", pod.restarts)("current", pod.is_current)("finished", pod.is_finished);
  code("gone", pod.is_gone)("gpus", pod.gpus)("devices", pod.devices)("accelerator", pod.accelerator);
  code("began_at", pod.began_at)("running_at", pod.running_at)("stopped_at", pod.stopped_at)("ended_at", pod.ended_at)(
      "fate", pod.fate);
}

template <typename Coder>
void Walk(Coder& code, Moment& moment) {
  code("at", moment.at)("event", moment.event)("detail", moment.detail)("id", moment.id);
}

template <typename Coder>
void Walk(Coder& code, Period& period) {
  code("from", period.from)("to", period.to);
}

template <typename Coder>
void Walk(Coder& code, RunHead& head) {
  Standing& standing = head.standing;
  code("lifecycle", standing.lifecycle)("cause", standing.cause)("reason", standing.reason)("final", standing.final);
  code("completed_at", head.completed_at)("local_queue", head.local_queue)("cluster_queue", head.cluster_queue);
  code("workloads", head.workloads)("aliases", head.aliases)("whole", head.is_whole)("row", head.row);
}

template <typename Coder>
void Walk(Coder& code, RunRecord& record) {
  code("uid", record.uid)("run_id", record.run_id)("system", record.system)("namespace", record.ns);
  code("name", record.name)("created_at", record.created_at)("head", record.head)("pods", record.pods);
  code("nodes", record.nodes)("moments", record.moments)("waits", record.waits);
  code("waiting_since", record.waiting_since)("failure", record.failure)("seen_at", record.seen_at);
  code("deleted_at", record.deleted_at)("unseen_since", record.unseen_since)("counted_from", record.counted_from);
  code("group", record.group)("stopped_at", record.stopped_at)("masked", record.is_masked);
}

class Encoder {
 public:
  template <typename T>
  Encoder& operator()(std::string_view key, const T& value) {
    if constexpr (requires { value.empty(); }) {
      if (value.empty()) return *this;
    } else if constexpr (requires { value.has_value(); }) {
      if (!value.has_value()) return *this;
    } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, Time>) {
      if (value == T()) return *this;
    }
    json_.Key(key);
    Put(value);
    return *this;
  }

  void Put(const std::string& text) { json_.Value(text); }
  void Put(const Text& text) { json_.Value(text.view()); }
  void Put(Time time) { json_.Value(ToUnixSeconds(time)); }
  void Put(Cause cause) { json_.Value(CauseCode(cause)); }
  void Put(Lifecycle lifecycle) { json_.Value(LifecycleName(lifecycle)); }
  void Put(System system) { json_.Value(StoredName(system)); }
  void Put(Fate fate) { json_.Value(StoredName(fate)); }
  void Put(const Phrase& phrase) { Put(phrase.spans()); }
  template <typename T>
  void Put(const std::optional<T>& value) {
    if (value) Put(*value);
  }
  template <typename T>
  void Put(const std::vector<T>& values) {
    json_.BeginArray();
    for (const T& value : values) Put(value);
    json_.EndArray();
  }
  template <typename T>
  void Put(const T& value) {
    if constexpr (std::is_integral_v<T>) {
      json_.Value(value);
    } else {
      json_.BeginObject();
      Walk(*this, const_cast<T&>(value));  // NOLINT(*-const-cast): this coder only reads.
      json_.EndObject();
    }
  }

  std::string Take() { return json_.Take(); }

 private:
  JsonWriter json_;
};

class Decoder {
 public:
  explicit Decoder(const Json& object) : object_(&object) {}

  template <typename T>
  Decoder& operator()(std::string_view key, T& value) {
    Get((*object_)[key], value);
    return *this;
  }

 private:
  static void Get(const Json& json, std::string& text) { text = json.string(); }
  static void Get(const Json& json, Text& text) { text = json.string(); }
  static void Get(const Json& json, bool& value) { value = json.boolean(); }
  static void Get(const Json& json, Time& time) { time = FromUnixSeconds(json.integer()); }
  static void Get(const Json& json, Cause& cause) { cause = ParseCause(json.string()).value_or(Cause::kNone); }
  static void Get(const Json& json, Lifecycle& value) { value = Named<Lifecycle>(kLifecycleNames, json.string()); }
  static void Get(const Json& json, System& system) { system = SystemNamed(json.string()); }
  static void Get(const Json& json, Fate& fate) { fate = FateNamed(json.string()); }
  static void Get(const Json& json, Phrase& phrase) {
    std::vector<Phrase::Span> spans;
    Get(json, spans);
    for (const Phrase::Span& span : spans) phrase += span.reference ? Phrase(span.text, *span.reference) : span.text;
  }
  template <typename T>
  static void Get(const Json& json, std::optional<T>& value) {
    if (!json.is_null()) Get(json, value.emplace());
  }
  template <typename T>
  static void Get(const Json& json, std::vector<T>& values) {
    for (const Json& item : json.items()) Get(item, values.emplace_back());
  }
  template <typename T>
  static void Get(const Json& json, T& value) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(json.integer());
    } else {
      Decoder decoder(json);
      Walk(decoder, value);
    }
  }

  const Json* object_;
};

}  // namespace

std::string EncodeRecord(const RunRecord& record) {
  Encoder encoder;
  encoder.Put(record);
  return encoder.Take();
}

Result<RunRecord> DecodeRecord(std::string_view text) {
  const Result<Json> json = Json::Parse(text);
  if (!json) return Fail(Code::kUnavailable, "a stored run is damaged: {}", json.error().message);
  RunRecord record;
  Decoder decoder(*json);
  Walk(decoder, record);
  record.has_head = (*json)["head"].is_object();
  if (!record.has_head) return Fail(Code::kUnavailable, "a stored run is damaged: it has no head");
  MaskRecord(record);
  return record;
}

std::string_view StoredName(System system) { return kStoredSystems[static_cast<std::size_t>(system)]; }
System SystemNamed(std::string_view name) { return Named<System>(kStoredSystems, name); }
std::string_view StoredName(Fate fate) { return kStoredFates[static_cast<std::size_t>(fate)]; }
Fate FateNamed(std::string_view name) { return Named<Fate>(kStoredFates, name); }

}  // namespace runlens
