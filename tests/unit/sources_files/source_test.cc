#include "sources/files/source.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "base/io/files.h"
#include "base/json/json.h"
#include "base/json/yaml.h"
#include "base/text/strings.h"
#include "sources/files/demo.h"
#include "sources/files/documents.h"
#include "sources/files/inputs.h"
#include "sources/files/recorder.h"
#include "sources/files/snapshot_writer.h"
#include "support/scratch.h"

namespace runlens {
namespace {

constexpr auto kWithJson = Recorder::Keep::kObjectsAndJson;
const std::string kRecording = "tests/data/research-cluster";

Result<Recording> Record(const std::string& text) {
  Recorder recorder(kWithJson);
  RETURN_IF_ERROR(recorder.AddFile("f", StreamOf(text, 50)));
  return std::move(recorder).Finish();
}

// "resource/name<owner's uid" for each object, then what was skipped; or the error.
std::string Outline(const std::string& text) {
  const Result<Recording> recording = Record(text);
  if (!recording) return recording.error().message;
  std::vector<std::string> parts;
  for (const Batch& batch : ToBatches(*recording)) {
    for (const ObjectPtr& object : batch.upserts) {
      const std::string owner = object->owner() == nullptr ? "" : "<" + object->owner()->uid.str();
      parts.push_back(fmt::format("{}/{}{}", batch.coverage.collection.resource, object->name, owner));
    }
    for (const std::string& line : batch.coverage.skipped) {
      if (std::ranges::count(parts, line) == 0) parts.push_back(line);
    }
  }
  return Join(parts, " ");
}

std::string Contents(const Recording& recording) {
  std::string text = FormatManifest({recording.recorded_at, recording.coverage});
  for (const RecordedObject& recorded : recording.objects) text += recorded.json + "\n";
  return text;
}

std::string Item(std::string_view api_version, std::string_view kind, std::string_view metadata) {
  return fmt::format("---\napiVersion: {}\nkind: {}\nmetadata: {{{}}}\n", api_version, kind, metadata);
}

TEST(Recorder, ReadsFilesAsPeopleSaveThem) {
  const std::string a = R"({"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}})";
  const std::string b = R"({"metadata":{"name":"b"},"kind":"Pod","apiVersion":"v1"})";
  const std::string bare = R"("items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}])";
  const std::string yaml = Item("v1", "Pod", "name: a") + "---\n# nothing\n" + Item("v1", "Pod", "name: b");
  for (const std::string& text : {
           R"({"items":[)" + a + "," + b + R"(],"kind":"List"})",
           a + b + "\r\n" + a,
           "[" + a + R"(,{"kind":"List","items":[)" + b + "]}]",
           R"({"kind":"PodList","apiVersion":"v1",)" + bare + "}",
           R"({"apiVersion":"v1",)" + bare + R"(,"kind":"PodList"})",
           "Warning: v1beta1 is {deprecated}\nW1225 06:03:17.1 1 x.go:70] old\n" + a + "\nWarning: again\n" + b,
           yaml,
           "```json\n// saved today\n" + a + b + "\n```\n",
           "Warning: this: is no YAML\r\n" + yaml,
           "kind: List\nitems:\n- &pod {kind: Pod, metadata: {name: a}}\n- {<<: *pod, metadata: {name: b}}\n" + yaml,
       }) {
    EXPECT_EQ(Outline(text), "pods/a pods/b") << text;
  }
}

TEST(Recorder, SaysWhatIsWrongOrMissing) {
  const std::string pod = R"({"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}})";
  const struct {
    std::string text;
    const char* want;
  } cases[] = {
      {" \n", "it holds no data; save it with: kubectl get"},
      {"error: You must be logged in\n", "it holds no data; kubectl said: error: You must be logged in"},
      {"Warning: old\nNAME   READY\na      1/1\n", "it is a table or describe output, not JSON or YAML; save it with"},
      {"pod/a\npod/b\n", "it is neither JSON nor YAML"},
      {R"({"kind":"Status","message":"pods is forbidden"})",
       "it is an error from the API server, not objects: pods is"},
      {R"({"runs":[]})", "it has no \"kind\""},
      {R"({"kind":"List","items":[{}]})", "neither the list nor its items name a kind"},
      {Item("v1", "Service", "name: s"), "it has no kind of object that runlens reads, only Service"},
      {R"({"items":[)" + pod, "the JSON is cut short"},
      {"apiVersion: v1\nitems:\n- kind: Pod\n", "the YAML is cut short"},
      {Item("v1", "Pod", "name: a") + "---\na: b: c\n", "not valid YAML at line 6"},
      {pod + R"({"kind":"node"})", "pods/a objects of kind \"node\" were not read: check its spelling"},
      {pod + " oops", "not valid JSON: a document is followed by \"oops\""},
      {pod + "\nError from server (Forbidden): no nodes", "pods/a f: kubectl said: Error from server (Forbidden)"},
      {R"({"metadata":{"continue":"x"},"items":[)" + pod + ",7]}",
       "pods/a f: item 2: it is not a valid JSON object f: it is one page of a longer list"},
  };
  for (const auto& c : cases) EXPECT_TRUE(Outline(c.text).starts_with(c.want)) << Outline(c.text);
}

TEST(ReadDocuments, EndsObjectsThatNeverEnd) {
  struct Endless : ByteStream {
    Result<std::string_view> Read() override { return std::string_view(R"({"kind":"Pod","metadata":{"name":"a"}})"); }
  };
  const auto refusal = [](const InputLimits& limits) {
    ObjectDecoder decoder;
    InputMeter meter(limits);
    const DocumentVisitor visitor{.on_object = [](const Heading&, bool) {}, .on_end = [](const Heading*) {}};
    return ReadDocuments(std::make_unique<Endless>(), decoder, visitor, meter).error().message;
  };
  EXPECT_EQ(refusal({.objects = 100}), "it has more than the limit of 100 objects");
  EXPECT_EQ(refusal({.bytes = 200 << 10}), "it is larger than the limit of 200KiB");
}

TEST(Recorder, TheLastOfManyRepeatsCounts) {
  std::string text = R"({"kind":"Node","metadata":{"name":"first"}})";
  for (int i = 0; i <= 70'000; ++i) text += fmt::format(R"({{"kind":"Node","metadata":{{"name":"n","uid":"{}"}}}})", i);
  Recorder recorder(Recorder::Keep::kObjects);
  ASSERT_TRUE(recorder.AddFile("f", StreamOf(text)));
  const Recording recording = std::move(recorder).Finish().value();
  ASSERT_EQ(recording.objects.size(), 2U);
  EXPECT_EQ(recording.objects.back().object->uid, "70000");
}

TEST(Recorder, MendsTheChainOfOwners) {
  const auto owned = [](std::string_view name, std::string_view owner) {
    return fmt::format("name: {0}, uid: {0}, labels: {{pod-template-hash: h}}, ownerReferences: [{{{1}}}]", name,
                       owner);
  };
  const struct {
    const char* name;
    std::string text;
    const char* want;
  } cases[] = {
      {"unknown owners are kept, and other unknown kinds are not",
       Item("v1", "Pod", owned("p", "uid: v")) + Item("volcano.sh/v1", "Job", owned("v", "uid: t")) +
           Item("x.io/v1", "Top", "name: t, uid: t") + Item("x.io/v1", "Top", "name: idle"),
       "pods/p<v job.volcano.sh/v<t top.x.io/t"},
      {"never a Secret", Item("v1", "Pod", owned("p", "uid: s")) + Item("v1", "Secret", "name: s, uid: s"), "pods/p<s"},
      {"a schedule is no run",
       Item("batch/v1", "Job", owned("j", "uid: c")) + Item("batch/v1", "CronJob", "name: c, uid: c"),
       "jobs.batch/j<c"},
      {"a missing ReplicaSet is implied",
       Item("v1", "Pod", owned("p", "kind: ReplicaSet, name: web-h, uid: r")) +
           Item("apps/v1", "Deployment", "name: web, uid: d"),
       "pods/p<r deployments.apps/web replicasets.apps/web-h<d"},
      {"a reference without a UID",
       Item("v1", "Pod", owned("p", "kind: Job, name: j")) + Item("batch/v1", "Job", "name: j, uid: real"),
       "pods/p<real jobs.batch/j"},
      {"the later of two counts", Item("v1", "Pod", owned("p", "uid: old")) + Item("v1", "Pod", owned("p", "uid: new")),
       "pods/p<new"},
  };
  for (const auto& c : cases) EXPECT_EQ(Outline(c.text), c.want) << c.name;
}

TEST(Recorder, NowIsTheNewestTimeThatRecordsSomethingPast) {
  const Recording recording =
      Record(Item("v1", "Pod",
                  "name: p, creationTimestamp: '2026-01-01T00:00:00Z', deletionTimestamp: '2026-09-01T00:00:00Z'") +
             Item("kueue.x-k8s.io/v1beta2", "Workload", "name: w") +
             "status: {requeueState: {requeueAt: '2026-09-01T00:00:00Z'}}\n" + Item("v1", "Event", "name: e") +
             "type: Normal\nlastTimestamp: '2026-02-01T00:00:00Z'\n")
          .value();
  EXPECT_EQ(FormatRfc3339(recording.recorded_at), "2026-02-01T00:00:00Z");
  for (const Coverage& coverage : recording.coverage) {
    const Kind kind = coverage.collection.kind;
    const bool is_there = kind == Kind::kPod || kind == Kind::kWorkload || kind == Kind::kEvent;
    EXPECT_EQ(coverage.state, is_there ? Coverage::State::kComplete : Coverage::State::kUnread);
    EXPECT_EQ(coverage.error.message, "");
  }
}

TEST(Recorder, ALongYamlListReadsLikeItsJson) {
  const std::string json = ReadFile(kRecording + "/kueue-v1beta1.json").value();
  const std::string yaml = ToYaml(Json::Parse(json).value());
  ASSERT_GT(yaml.size(), 280000U) << "to be read in more than one slice";
  EXPECT_EQ(Contents(Record(yaml).value()), Contents(Record(json).value()));
  const std::string broken_line = std::to_string(std::ranges::count(yaml, '\n') + 1);
  EXPECT_TRUE(Outline(yaml + "a: b: c\n").starts_with("not valid YAML at line " + broken_line));
}

TEST(Recording, OneNamespaceSaysThatItIsNotAll) {
  Recording recording = Record(Item("v1", "Pod", "name: a, namespace: x") + Item("v1", "Pod", "name: b, namespace: y") +
                               Item("v1", "Node", "name: gpu-1"))
                            .value();
  KeepNamespace(recording, "x");
  std::vector<std::string> seen;
  for (const Batch& batch : ToBatches(recording)) {
    const Coverage& c = batch.coverage;
    if (c.collection.kind != Kind::kPod && c.collection.kind != Kind::kNode) continue;
    seen.push_back(
        fmt::format("{}/{} {}{}", c.collection.resource, c.collection.ns, batch.upserts.size(), c.error.message));
  }
  EXPECT_EQ(Join(seen, ", "), "pods/x 1, nodes/ 1, pods/ 0left out of the snapshot");
}

TEST(Demo, IsTheRecordingBesideWhatIsScripted) {
  Recording demo = RecordDemo(kWithJson).value();
  std::erase_if(demo.objects, [](const RecordedObject& object) {
    return Contains(object.json, "speech-lab") || Contains(object.json, "\"gpu-4\"");
  });
  Recording recorded = RecordFiles({kRecording}, kWithJson).value();
  // Only the demo can say that it has none of these.
  for (Coverage& list : recorded.coverage) {
    if (list.collection.kind == Kind::kLimitRange || list.collection.kind == Kind::kResourceQuota)
      list.state = Coverage::State::kComplete;
  }
  EXPECT_TRUE(Contents(demo) == Contents(recorded)) << "make it again: see " << kRecording << "/README.md";
  std::size_t logs = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(kRecording + "/logs")) {
    if (!entry.is_regular_file()) continue;
    EXPECT_EQ(DemoFolder().Find(entry.path().string().substr(kRecording.size() + 1)), ReadFile(entry.path()).value());
    ++logs;
  }
  EXPECT_EQ(DemoFolder().List("logs/").size() - DemoFolder().List("logs/speech-lab/").size(), logs);
}

TEST(Snapshot, VersionOneStillReads) {
  const std::unique_ptr<Source> source = OpenFiles({"tests/data/snapshot-v1"}).value();
  EXPECT_EQ(FormatRfc3339(source->RecordedAt().value()), "2026-01-05T10:00:00Z");
  std::vector<std::string> seen;
  source->Read({.on_batch = [&](const Batch& batch) {
    const Coverage& c = batch.coverage;
    if (c.state == Coverage::State::kUnread && c.error.message.empty()) return;
    seen.push_back(fmt::format("{}/{} {} {} {}{}", c.collection.resource, c.collection.ns, static_cast<int>(c.state),
                               batch.upserts.size(), c.error.code == Code::kForbidden ? c.error.message : "",
                               Join(c.skipped, "")));
  }});
  EXPECT_EQ(Join(seen, "\n"),
            "pods/ 3 0 forbidden\npods/vision 0 1 \njobs.batch/vision 0 1 Job vision/odd: \"spec\" is not an object\n"
            "nodes/ 3 0 forbidden\nworkloads.kueue.x-k8s.io/ 1 0 ");
}

TEST(Snapshot, ReadsBackAndOverwritesOnlyASnapshot) {
  const testing::ScratchFolder folder;
  const Recording recording = RecordFiles({"tests/data/snapshot-v1"}, kWithJson).value();
  for (int time = 0; time < 2; ++time) ASSERT_EQ(WriteSnapshot(folder.path(), recording).value(), 2U);
  EXPECT_EQ(Contents(RecordFiles({folder.path()}, kWithJson).value()), Contents(recording));

  const std::string manifest = folder.Write("snapshot.json", R"({"format":"runlens-snapshot","version":2})");
  EXPECT_TRUE(Contains(OpenFiles({folder.path()}).error().message, "format version 2"));
  EXPECT_FALSE(WriteSnapshot(folder.path(), recording));
  std::filesystem::remove(manifest);
  EXPECT_TRUE(Contains(WriteSnapshot(folder.path(), recording).error().message, "is not a snapshot"));
}

}  // namespace
}  // namespace runlens
