#include "sources/manifests/manifest_reader.h"
#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include "base/io/files.h"
#include "base/io/kubectl_text.h"
#include "base/io/saved_text.h"
#include "base/json/yaml.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"
#include "kinds/run_kind.h"
#include "schema/owner_draft.h"

namespace runlens {

namespace {

constexpr int kMostNestedLists = 4;
constexpr std::size_t kMostPodSets = 100;
constexpr std::size_t kLongestQuotedName = 100;

// The other objects of a chart or a folder, Secrets among them, are not even decoded.
constexpr Kind kKindsThatBearOnRuns[] = {Kind::kNamespace,       Kind::kVolumeClaim,    Kind::kLocalQueue,
                                         Kind::kClusterQueue,    Kind::kResourceFlavor, Kind::kCohort,
                                         Kind::kLimitRange,      Kind::kResourceQuota,  Kind::kRuntimeClass,
                                         Kind::kTrainingRuntime, Kind::kPriorityClass,  Kind::kWorkloadPriorityClass};

// Of a kind whose pods are not known, only what shows that it has some.
const ManifestForm& UnknownForm() {
  static const ManifestForm kForm{Fields<OwnerDraft>(Metadata()), nullptr};
  return kForm;
}

// With the metadata among its fields.
const ManifestForm& FormOfKind(const RunKind& kind) {
  static const auto* const kForms = [] {
    auto* forms = new std::map<const RunKind*, ManifestForm>();
    for (const RunKind& known : AllRunKinds()) {
      if (known.manifest == nullptr) continue;
      const ManifestForm form = known.manifest();
      forms->emplace(&known, ManifestForm{UnknownForm().fields + form.fields, form.finish});
    }
    return forms;
  }();
  const auto found = kForms->find(&kind);
  return found == kForms->end() ? UnknownForm() : found->second;
}

bool HasContainers(const Json& value) {
  const auto in_member = [](const auto& member) { return HasContainers(member.second); };
  return value["containers"].is_array() || std::ranges::any_of(value.members(), in_member) ||
         std::ranges::any_of(value.items(), HasContainers);
}

// Of a key that is given twice, the last counts, as for kubectl.
Json WithoutRepeatedKeys(const Json& value) {
  if (value.is_array()) {
    Json::Array items;
    for (const Json& item : value.items()) items.push_back(WithoutRepeatedKeys(item));
    return Json(std::move(items));
  }
  if (!value.is_object()) return value;
  std::map<std::string_view, const Json*> last;
  for (const auto& [key, member] : value.members()) last[key] = &member;
  Json::Object members;
  for (const auto& [key, member] : value.members()) {
    if (last[key] == &member) members.emplace_back(key, WithoutRepeatedKeys(member));
  }
  return Json(std::move(members));
}

// The JSON of an object as it would be created: with a name, in a namespace, and without a status.
std::string AsCreated(const Json& document, const std::string& ns) {
  const Json& given = document["metadata"];
  Json::Object metadata = given.members();
  const auto lacks = [&](std::string_view key) { return given[key].is_null() || given[key].Dump() == R"("")"; };
  if (lacks("name")) metadata.emplace_back("name", given["generateName"]);
  if (lacks("namespace") && !ns.empty()) metadata.emplace_back("namespace", Json(ns));
  Json::Object members = document.members();
  std::erase_if(members, [](const auto& member) { return member.first == "status"; });
  members.emplace_back("metadata", Json(std::move(metadata)));
  return WithoutRepeatedKeys(Json(std::move(members))).Dump();
}

Json NextJobOf(const Json& cron_job) {
  const Json& job = cron_job["spec"]["jobTemplate"];
  const std::string& name = cron_job["metadata"]["name"].string();
  Json::Object metadata = job["metadata"].members();
  metadata.emplace_back("name", name.empty() ? cron_job["metadata"]["generateName"] : Json(name + "-"));
  metadata.emplace_back("namespace", cron_job["metadata"]["namespace"]);
  return Json(Json::Object{{"apiVersion", cron_job["apiVersion"]},
                           {"kind", Json(std::string("Job"))},
                           {"metadata", Json(std::move(metadata))},
                           {"spec", job["spec"]}});
}

bool IsObjectName(std::string_view name) {
  constexpr std::size_t kLongestName = 253;
  return name.size() <= kLongestName &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string_view::npos;
}

// A slip in the kind or the group of a run must not pass for some other operator's object.
const RunKind* FindMeantKind(std::string_view group, std::string_view name) {
  const bool is_known = !KindOf(group, name).name.empty() && KindOf(group, name).group == group;
  for (const RunKind& kind : is_known ? std::span<const RunKind>() : AllRunKinds()) {
    if (kind.manifest != nullptr && EqualsIgnoringCase(kind.name, name) &&
        (group == kind.group || !Contains(group, ".")))
      return &kind;
  }
  return nullptr;
}

bool IsList(const Json& document) {
  return document["kind"].string().ends_with("List") && document["items"].is_array();
}

std::optional<ManifestFault> FindFaultInKind(const Json& document) {
  const std::string& type = document["kind"].string();
  if (type == "Kustomization" || (type.empty() && document["resources"].is_array()))
    return ManifestFault{{}, "it is a kustomization; pipe `kubectl kustomize` into -f -"};
  if (!document.is_object() || IsList(document)) return ManifestFault{{}, "it is not a Kubernetes object"};
  for (const std::string& key : {std::string("apiVersion"), std::string("kind")}) {
    if (document[key].string().empty()) return ManifestFault{{key}, fmt::format("\"{}\" is missing", key)};
    if (std::ranges::count_if(document.members(), [&](const auto& member) { return member.first == key; }) > 1)
      return ManifestFault{{key}, fmt::format("\"{}\" comes twice; put a line of --- between two objects", key)};
  }
  if (!std::ranges::all_of(type, [](unsigned char letter) { return std::isalnum(letter) != 0; }))
    return ManifestFault{{"kind"}, "a kind has only ASCII letters and digits"};
  const std::string_view group = GroupOfApiVersion(document["apiVersion"].string());
  if (const RunKind* meant = FindMeantKind(group, type)) {
    return ManifestFault{
        {meant->name == type ? "apiVersion" : "kind"},
        fmt::format("no such kind; did you mean kind {} of apiVersion {}?", meant->name,
                    meant->group.empty() ? "v1" : fmt::format("{}/{}", meant->group, meant->versions.front()))};
  }
  return std::nullopt;
}

std::string PathInWords(const std::vector<std::string>& path) {
  std::string words;
  for (const std::string& step : path) {
    words += ParseInteger(step)
                 ? fmt::format("[{}]", step)
                 : fmt::format("{}{}", words.empty() ? "" : ".", CutAtCharacter(step, kLongestQuotedName));
  }
  return words;
}

std::string HintAtCause(std::string_view text) {
  if (Contains(text, "\n\t") && !Trim(text).starts_with('{'))
    return "; it is indented with tabs, which YAML does not allow";
  return Contains(text, "{{ ") || Contains(text, "{{-")
             ? "; if it is a chart's template, pipe `helm template` into -f -"
             : "";
}

Failure TooMuchInput(std::string_view name) {
  return Fail(Code::kInvalid, "read {}: the manifests are larger than the limit of {} MiB", name,
              kMaxManifestBytes >> 20U);
}

}  // namespace

std::optional<ManifestFault> ManifestReader::AddRun(std::string_view group, const Json& document) {
  if (set_.runs.size() == kMaxManifestRuns)
    return Fault{{}, fmt::format("there are more than the limit of {} runs", kMaxManifestRuns)};
  const std::string& type = document["kind"].string();
  const RunKind& kind = KindOf(group, type);
  const ManifestForm& form = kind.group == group ? FormOfKind(kind) : UnknownForm();
  if (std::optional<Fault> slip = FindSlip(document, *form.fields.message)) return slip;
  JsonWalker walker;
  walker.Load(AsCreated(document, ns_));
  OwnerDraft draft;
  Reading reading{.refuses_negatives = true};
  walker.Walk(*form.fields.message, &draft, reading);
  std::vector<std::string> path(reading.problem_path.rbegin(), reading.problem_path.rend());
  if (!reading.problem.empty()) {
    const std::string where = path.size() > 1 ? " in " + PathInWords({path.begin(), path.end() - 1}) : "";
    return Fault{std::move(path), reading.problem + where};
  }
  if (draft.name.empty()) return Fault{{"metadata"}, "\"metadata.name\" is missing"};
  for (const auto& [key, name] : {std::pair("name", draft.name), std::pair("namespace", draft.ns)}) {
    if (!IsObjectName(name))
      return Fault{{"metadata", key},
                   fmt::format("its {} may have only lower-case letters, digits, dashes and dots", key)};
  }

  RunManifest manifest;
  manifest.ns = draft.ns;
  manifest.name = draft.name;
  manifest.labels = draft.labels;
  manifest.annotations = draft.annotations;
  manifest.group = group;
  manifest.type = type;
  manifest.has_known_pods = form.finish != nullptr;
  manifest.suspended = draft.suspended;
  manifest.managed_by = draft.managed_by;
  manifest.gang_queue = draft.gang_queue;
  manifest.priority_class = draft.priority_class;
  manifest.deadline_seconds = draft.deadline_seconds;
  if (form.finish != nullptr) form.finish(draft, manifest, reading);
  if (!reading.problem.empty()) return Fault{{"spec"}, reading.problem};
  if (manifest.pod_sets.size() > kMostPodSets)
    return Fault{{"spec"}, fmt::format("it has more than the limit of {} pod sets", kMostPodSets)};
  set_.runs.push_back(std::move(manifest));

  JsonWriter json;
  json.BeginObject().Field("apiVersion", document["apiVersion"].string()).Field("kind", type);
  walker.Trim(*form.fields.message, json);
  if (form.finish == nullptr) json.Key("containers").Raw("[]");
  trimmed_ += fmt::format("---\n{}\n", json.EndObject().Take());
  return std::nullopt;
}

std::optional<ManifestFault> ManifestReader::AddOther(const ResourceType& type, const Json& document) {
  decoder_.LoadJson(AsCreated(document, ns_));
  Result<ObjectPtr> object = decoder_.DecodeJson(type);
  if (!object) return Fault{{decoder_.problem_path().rbegin(), decoder_.problem_path().rend()}, object.error().message};
  if (*object == nullptr) return std::nullopt;
  set_.others.push_back(*std::move(object));
  trimmed_ += fmt::format("---\n{}\n", decoder_.TrimJson(type, document["apiVersion"].string()));
  return std::nullopt;
}

std::optional<ManifestFault> ManifestReader::AddDocument(const Json& document, int depth) {
  const std::string& type = document["kind"].string();
  const bool has_items = IsList(document);
  if ((has_items || document.is_array()) && depth < kMostNestedLists) {
    const Json::Array& items = (has_items ? document["items"] : document).items();
    for (std::size_t i = 0; i < items.size(); ++i) {
      std::optional<Fault> fault = AddDocument(items[i], depth + 1);
      if (!fault) continue;
      fault->path.insert(fault->path.begin(), std::to_string(i));
      if (has_items) fault->path.insert(fault->path.begin(), "items");
      return fault;
    }
    return std::nullopt;
  }
  // Helm prints this above a chart that it has pulled from a registry.
  if (document["Pulled"].is_string() && type.empty()) return std::nullopt;
  if (std::optional<Fault> fault = FindFaultInKind(document)) return fault;
  const std::string_view group = GroupOfApiVersion(document["apiVersion"].string());
  if (group == "batch" && type == "CronJob") {
    std::optional<Fault> fault = AddRun(group, NextJobOf(document));
    if (fault && !fault->path.empty() && fault->path.front() == "spec")
      fault->path.insert(fault->path.begin(), {"spec", "jobTemplate"});
    return fault;
  }
  const ResourceType* known = FindResourceType(group, type);
  if (known != nullptr && std::ranges::count(kKindsThatBearOnRuns, known->kind) > 0) {
    other_kinds_.insert(type);
    return AddOther(*known, document);
  }
  const bool is_run = known != nullptr
                          ? known->kind == Kind::kOwner || known->kind == Kind::kPod || known->kind == Kind::kWorkload
                          : HasContainers(document) && type != "PodTemplate" && type != "CustomResourceDefinition";
  if (is_run) return AddRun(group, document);
  other_kinds_.emplace(CutAtCharacter(type, kLongestQuotedName));
  return std::nullopt;
}

Result<void> ManifestReader::Add(std::string_view name, std::string_view text) {
  return AddStream(name, DecodeSavedText(StreamOf(std::string(text))));
}

Result<void> ManifestReader::AddStream(std::string_view name, const Result<std::unique_ptr<ByteStream>>& stream) {
  names_.emplace_back(name);
  const Result<std::string> read = stream ? ReadAtLeast(**stream, kMaxManifestBytes + 1) : Failure(stream.error());
  if (!read) return Fail(Code::kInvalid, "read {}: {}", name, read.error().message);
  const std::string& text = *read;
  if ((bytes_ += text.size()) > kMaxManifestBytes) return TooMuchInput(name);
  const Result<std::string> data = WithoutChatter(text);
  if (!data) return Fail(Code::kInvalid, "read {}: it holds an error message, and no manifest", name);
  const Result<std::vector<Json>> documents = ParseYaml(*data);
  if (!documents) return Fail(Code::kInvalid, "read {}: {}{}", name, documents.error().message, HintAtCause(text));
  for (std::size_t i = 0; i < documents->size(); ++i) {
    if (const std::optional<Fault> fault = AddDocument((*documents)[i], 0)) {
      return Fail(Code::kInvalid, "read {}: line {}: {}{}", name, FindLineInYaml(*data, i, fault->path), fault->cause,
                  HintAtCause(text));
    }
  }
  return {};
}

Result<void> ManifestReader::AddPath(const std::string& path) {
  std::error_code error;
  if (path == "-") return AddStream("standard input", OpenTextFile(path));
  if (!std::filesystem::is_directory(path, error)) return AddStream(path, OpenTextFile(path));
  std::set<std::string> files;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
    const std::string extension = ToLower(entry->path().extension().string());
    // Editors and macOS leave hidden files beside the real ones.
    if (entry->path().filename().string().starts_with('.')) continue;
    if (extension == ".yaml" || extension == ".yml" || extension == ".json") files.insert(entry->path());
  }
  if (error) return Fail(Code::kInvalid, "read {}: {}", path, ToLower(error.message()));
  if (files.empty()) return Fail(Code::kInvalid, "read {}: the folder has no .yaml, .yml or .json file", path);
  for (const std::string& file : files) RETURN_IF_ERROR(AddStream(file, OpenTextFile(file)));
  return {};
}

Result<ManifestSet> ManifestReader::Finish() && {
  if (!set_.runs.empty()) return std::move(set_);
  return Fail(Code::kInvalid, "read {}: {}", ListInWords(names_),
              other_kinds_.empty()
                  ? "it holds no manifest"
                  : "nothing in it makes pods: it has only " + ListInWords({other_kinds_.begin(), other_kinds_.end()}));
}

}  // namespace runlens
