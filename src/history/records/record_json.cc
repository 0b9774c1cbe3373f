#include "history/records/record_json.h"

#include <algorithm>

#include "base/json/json_writer.h"
#include "history/records/version_1.h"

namespace runlens {
namespace {

constexpr std::string_view kStoredSystems[] = {"kubernetes", "nomad", "openrl"};
constexpr std::string_view kStoredFates[] = {"", "succeeded", "failed", "preempted", "measured", "idle"};

constexpr std::string_view kStoredTopics[] = {"nodes", "quota", "runs", "logs"};
constexpr std::string_view kStoredLasts[] = {"", "until_deleted", "until_pods_go", "until_stored"};
constexpr std::string_view kStoredRoles[] = {"", "culprit", "own_namespace", "meanwhile", "error", "last_line"};

using Names = std::span<const std::string_view>;
Names NamesOf(System /*any*/) { return kStoredSystems; }
Names NamesOf(Fate /*any*/) { return kStoredFates; }
Names NamesOf(Lifecycle /*any*/) { return kLifecycleNames; }
Names NamesOf(Restricted::Topic /*any*/) { return kStoredTopics; }
Names NamesOf(Lasts /*any*/) { return kStoredLasts; }
Names NamesOf(Evidence::Source /*any*/) { return kEvidenceSources; }
Names NamesOf(Evidence::Role /*any*/) { return kStoredRoles; }
Names NamesOf(Step::Program /*any*/) { return kStepPrograms; }

template <typename Enum>
Enum Named(std::string_view name) {
  const Names names = NamesOf(Enum());
  return static_cast<Enum>((std::ranges::find(names, name) - names.begin()) % std::ssize(names));
}

// Each struct lists its members once, for an Encoder or a Decoder to walk. Members at their zero are left out.
template <typename Coder>
void Walk(Coder& code, Reference& reference) {
  code("kind", reference.kind)("namespace", reference.ns)("name", reference.name)("run_id", reference.run_id);
  code("missing", reference.is_missing);
}

template <typename Coder>
void Walk(Coder& code, LogQuote& quote) {
  code("namespace", quote.ns)("pod", quote.pod)("container", quote.container);
}

template <typename Coder>
void Walk(Coder& code, Restricted& words) {
  code("topic", words.topic)("namespaces", words.namespaces)("otherwise", words.otherwise);
}

template <typename Coder>
void Walk(Coder& code, Age& age) {
  code("of", age.of);
}

template <typename Coder>
void Walk(Coder& code, Temporary& words) {
  code("lasts", words.lasts)("afterwards", words.afterwards);
}

template <typename Coder>
void Walk(Coder& code, Phrase::Span& span) {
  code("text", span.text);
  code.template Choice<Reference>("of", span.meaning);
  code.template Choice<LogQuote>("quote", span.meaning);
  code.template Choice<Restricted>("restricted", span.meaning);
  code.template Choice<Age>("age", span.meaning);
  code.template Choice<Temporary>("temporary", span.meaning);
}

template <typename Coder>
void Walk(Coder& code, Evidence& evidence) {
  code("source", evidence.source)("label", evidence.label)("text", evidence.text)("role", evidence.role);
}

template <typename Coder>
void Walk(Coder& code, Step& step) {
  code("text", step.text)("program", step.program)("lasts", step.lasts);
}

template <typename Coder>
void Walk(Coder& code, SharedGpus& gpus) {
  code("name", gpus.name)("count", gpus.count);
}

template <typename Coder>
void Walk(Coder& code, OpenRlSettings& run) {
  code("display_name", run.display_name)("model", run.base_model)("recipe_name", run.recipe_name);
  code("client_status", run.client_status)("session_ids", run.session_ids)("session_live", run.has_live_session);
  code("fine_tuning_type", run.fine_tuning_type)("weight_sync", run.weight_sync)("recipe", run.recipe);
  code("trainer_backend", run.trainer_backend)("exclusive", run.exclusive)("trainer_gpus", run.trainer_gpus);
  code("sampler_replicas", run.sampler_replicas)("trainer_cp", run.trainer_cp);
}

template <typename Coder>
void Walk(Coder& code, FailureRecord& failure) {
  Verdict& verdict = failure.verdict;
  code("at", failure.at)("final", failure.final)("log_pod", failure.log_pod)("log_container", failure.log_container);
  code("cause", verdict.cause)("reason", verdict.reason)("summary", verdict.summary)("culprit", verdict.culprit);
  code("victims", verdict.victims)("evidence", verdict.evidence)("steps", verdict.next_steps);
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
  code("at", moment.at)("event", moment.event)("detail", moment.detail)("id", moment.id)("queue_eviction",
                                                                                         moment.is_queue_eviction);
}

template <typename Coder>
void Walk(Coder& code, Period& period) {
  code("from", period.from)("to", period.to);
}

template <typename Coder>
void Walk(Coder& code, GpuTimes& times) {
  code("pod_uid", times.pod_uid)("idle_device", times.idle_device)("gpus", times.gpus)("periods", times.periods);
}

template <typename Coder>
void Walk(Coder& code, RunHead& head) {
  RunStatus& status = head.status;
  code("lifecycle", status.lifecycle)("cause", status.cause)("reason", status.reason)("final", status.final);
  code("completed_at", head.completed_at)("local_queue", head.local_queue)("cluster_queue", head.cluster_queue);
  code("aliases", head.aliases)("whole", head.is_whole);
  RunFacts& facts = head.facts;
  code("title", facts.title)("gpus_requested", facts.gpus_requested)("gpus_held", facts.gpus_held);
  code("pods_wanted", facts.pods_wanted)("pods_running", facts.pods_running)("pods_total", facts.pods_total);
  code("restarts", facts.restarts)("workloads", facts.workloads)("workers", facts.workers)("runtime", facts.runtime);
  code("shared_gpus", facts.shared_gpus)("shares_runtime", facts.shares_runtime)("openrl", facts.openrl);
  code("exact_created_at", facts.exact_created_at)("exact_completed_at", facts.exact_completed_at);
}

template <typename Coder>
void Walk(Coder& code, RunLabels& labels) {
  code("submitter", labels.submitter)("own", labels.own)("of_all_pods", labels.of_all_pods);
  code("of_some_pods", labels.of_some_pods);
}

template <typename Coder>
void Walk(Coder& code, RunRecord& record) {
  code("uid", record.uid)("run_id", record.run_id)("system", record.system)("namespace", record.ns);
  code("name", record.name)("created_at", record.created_at)("head", record.head)("pods", record.pods);
  code("nodes", record.nodes)("moments", record.moments)("waits", record.waits);
  code("waiting_since", record.waiting_since)("failure", record.failure)("seen_at", record.seen_at);
  code("deleted_at", record.deleted_at)("unseen_since", record.unseen_since)("counted_from", record.counted_from);
  code("group", record.group)("stopped_at", record.stopped_at)("kind", record.kind)("cluster_uid", record.cluster_uid);
  code("gpu_times", record.gpu_times)("labels", record.labels);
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
    } else if constexpr (requires { NamesOf(value); }) {
      if (NamesOf(value)[static_cast<std::size_t>(value)].empty()) return *this;
    }
    json_.Key(key);
    Put(value);
    return *this;
  }

  template <typename T>
  void Choice(std::string_view key, const Phrase::Meaning& meaning) {
    if (const T* value = std::get_if<T>(&meaning)) (*this)(key, *value);
  }

  void Put(const std::string& text) { json_.Value(text); }
  void Put(const Text& text) { json_.Value(text.view()); }
  void Put(Time time) { json_.Value(ToUnixSeconds(time)); }
  void Put(Cause cause) { json_.Value(CauseCode(cause)); }
  void Put(const Phrase& phrase) { Put(phrase.spans()); }
  void Put(const Labels& labels) {
    json_.BeginObject();
    for (const auto& [key, value] : labels) json_.Field(key, value.view());
    json_.EndObject();
  }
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
    if constexpr (std::is_enum_v<T>) {
      json_.Value(NamesOf(value)[static_cast<std::size_t>(value)]);
    } else if constexpr (std::is_arithmetic_v<T>) {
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

  template <typename T>
  void Choice(std::string_view key, Phrase::Meaning& meaning) {
    if (!(*object_)[key].is_null()) (*this)(key, meaning.emplace<T>());
  }

  static void Get(const Json& json, std::string& text) { text = json.string(); }
  static void Get(const Json& json, Text& text) { text = json.string(); }
  static void Get(const Json& json, bool& value) { value = json.boolean(); }
  static void Get(const Json& json, Time& time) { time = FromUnixSeconds(json.integer()); }
  static void Get(const Json& json, Cause& cause) { cause = ParseCause(json.string()).value_or(Cause::kNone); }
  static void Get(const Json& json, double& value) { value = json.number(); }
  static void Get(const Json& json, Labels& labels) {
    for (const auto& [key, value] : json.members()) labels[Text(key)] = Text(value.string());
  }
  static void Get(const Json& json, Phrase& phrase) {
    std::vector<Phrase::Span> spans;
    Get(json, spans);
    for (const Phrase::Span& span : spans) phrase += Phrase(span.text, span.meaning);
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
    if constexpr (std::is_enum_v<T>) {
      value = Named<T>(json.string());
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(json.integer());
    } else {
      Decoder decoder(json);
      Walk(decoder, value);
    }
  }

 private:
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
  if (!(*json)["head"]["row"].is_null()) UpgradeFromVersion1(*json, record);
  return record;
}

std::string EncodeLabels(const RunLabels& labels) {
  Encoder encoder;
  encoder.Put(labels);
  return encoder.Take();
}

std::shared_ptr<const RunLabels> DecodeLabels(std::string_view text) {
  const Result<Json> json = text.empty() ? Json() : Json::Parse(text);
  if (!json || !json->is_object()) return nullptr;
  auto labels = std::make_shared<RunLabels>();
  Decoder::Get(*json, *labels);
  return labels;
}

Phrase DecodePhrase(const Json& spans) {
  Phrase phrase;
  Decoder::Get(spans, phrase);
  return phrase;
}

std::string_view StoredName(System system) { return kStoredSystems[static_cast<std::size_t>(system)]; }
System SystemNamed(std::string_view name) { return Named<System>(name); }
std::string_view StoredName(Fate fate) { return kStoredFates[static_cast<std::size_t>(fate)]; }
Fate FateNamed(std::string_view name) { return Named<Fate>(name); }

}  // namespace runlens
