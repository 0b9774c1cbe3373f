#include "sources/decode/wire.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "base/io/files.h"
#include "base/text/strings.h"
#include "describe.h"
#include "model/pod.h"
#include "schema/schema.h"

namespace runlens {
namespace {

using testing::Describe;

constexpr Encoding kEncodings[] = {Encoding::kJson, Encoding::kProtobuf};

const ResourceType& TypeOf(std::string_view plural) {
  return *std::ranges::find(ResourceTypes(), plural, &ResourceType::plural);
}

std::string Recorded(std::string_view name, Encoding encoding) {
  return ReadFile(fmt::format("tests/data/wire/{}.{}", name, encoding == Encoding::kJson ? "json" : "pb")).value();
}

Result<DecodedList> List(std::string_view plural, Encoding encoding, std::string body, std::size_t piece = 1000) {
  return DecodeList(TypeOf(plural), encoding, *StreamOf(std::move(body), piece));
}

std::string DescribeAll(const DecodedList& list) {
  std::string text = list.resource_version.empty() ? "no version\n" : "";
  for (const ObjectPtr& object : list.objects) text += Describe(*object) + "\n";
  return text + Join(list.skipped, "\n");
}

Result<std::vector<WatchEvent>> Watch(std::string_view plural, Encoding encoding, std::string body) {
  const auto stream = StreamOf(std::move(body), 777);
  const auto decoder = WatchDecoder::Create(TypeOf(plural), encoding, *stream);
  for (std::vector<WatchEvent> events;;) {
    const auto event = decoder->Next();
    RETURN_IF_ERROR(event);
    if (!*event) return events;
    events.push_back(**event);
  }
}

TEST(DecodeList, BothEncodingsOfARealServerGiveEveryField) {
  const std::string condition = "status=True reason=R message=M changed_at=00:03.0)";
  const struct {
    const char* plural;
    std::vector<std::string> want;
  } cases[] = {
      {"pods",
       {"labels={app:trainer} annotations={kueue.x-k8s.io/workload:job-train-1} "
        "owners=[(api_version=batch/v1 kind=Job name=train uid=job-uid is_controller=1)] "
        "conditions=[(type=Ready status=False reason=R message=M changed_at=00:03.0)])",
        "(phase=1 node=gpu-9 reason=PodReason message=pod message started_at=00:01.0",
        "(name=main state=(phase=1 reason=CrashLoopBackOff message=back-off) previous=(phase=3 exit_code=137 "
        "reason=OOMKilled message=tail started_at=00:05.0 finished_at=00:06.0) restarts=3)",
        "(name=proxy state=(phase=2 started_at=00:04.0) ready=1)", "device_claims=[shared trainer-b-x]",
        "containers=[(name=proxy image=proxy role=2 requests={cpu:500}) (name=fetch image=fetch role=1",
        "requests={cpu:3500 memory:2147483648 nvidia.com/gpu:2} restart_policy=OnFailure scheduler=gang "
        "priority=2000000000 deadline_seconds=600 node_selector={pool:a} node_affinity=[(labels=[(key=zone op=In "
        "values=[a b])] fields=[(key=metadata.name op=NotIn values=[gpu-1])])] tolerations=[(key=spot op=Equal "
        "value=yes effect=NoExecute seconds=7)",
        "volume_claims=[corpus]", "requests={cpu:4000}", "scheduling_gates=[kueue.x-k8s.io/admission]"}},
      {"nodes",
       {condition, "(cordoned=1 taints=[(key=spot value=yes effect=NoExecute)",
        "capacity={nvidia.com/gpu:8} allocatable={nvidia.com/gpu:7}"}},
      {"events",
       {"(subject_kind=Pod subject_name=trainer subject_uid=pod-uid container=main reason=FailedMount "
        "message=no such secret count=4 first_at=00:01.0 last_at=00:02.0)",
        "reason=FailedScheduling count=9 first_at=00:01.2 last_at=00:09.5)"}},
      {"namespaces", {"labels={kubernetes.io/metadata.name:wire}"}},
      {"persistentvolumeclaims", {condition, "(phase=Bound volume=pv-1)"}},
      {"jobs",
       {condition,
        "(group=batch type=Job suspended=1 managed_by=kueue.x-k8s.io/multikueue deadline_seconds=600 "
        "started_at=00:01.0 active=4 ready=3 succeeded=2 failed=1 completions=6 backoff_limit=5 generation=1 "
        "pod_sets=[(name=main count=6 required_topology=rack",
        "requests={nvidia.com/gpu:2} restart_policy=Never"}},
      {"deployments",
       {condition,
        "deadline_seconds=60 active=5 ready=3 generation=1 observed_generation=1 updated=4 available=2 paused=1 "
        "pod_sets=[(name=main count=6 spec=(containers=[(name=main image=web)]"}},
      {"replicasets",
       {condition, "active=5 ready=3 generation=1 observed_generation=1 available=2 pod_sets=[(name=main count=6"}},
      {"statefulsets",
       {condition,
        "active=5 ready=3 generation=1 observed_generation=1 updated=4 available=2 "
        "update_revision=db-new pod_sets=[(name=main count=6"}},
      {"daemonsets",
       {condition,
        "active=5 ready=3 generation=1 observed_generation=1 updated=4 available=2 pod_sets=[(name=main count=6"}},
      {"resourceslices",
       {"(driver=gpu.nvidia.com pool=pool-9 pool_generation=3 node=gpu-9 "
        "devices=[(name=gpu-0 type=mig product=H100 uuid=MIG-1 parent_uuid=GPU-1)])"}},
      {"resourceclaims", {"(devices=[(driver=gpu.nvidia.com pool=pool-9 device=gpu-0)])"}},
  };
  for (const auto& c : cases) {
    const std::string json = DescribeAll(List(c.plural, Encoding::kJson, Recorded(c.plural, Encoding::kJson)).value());
    for (const std::string& want : c.want) EXPECT_TRUE(Contains(json, want)) << want << "\nis not in\n" << json;
    for (const char* unwanted : {"no version", "hunter2"}) EXPECT_FALSE(Contains(json, unwanted));
    for (const Encoding encoding : kEncodings) {
      for (const std::size_t piece : {1, 63, 100000}) {
        EXPECT_EQ(DescribeAll(List(c.plural, encoding, Recorded(c.plural, encoding), piece).value()), json);
      }
    }
  }
}

std::string Bytes(int number, const std::string& bytes) {
  EXPECT_LT(bytes.size(), 128U);
  return std::string{static_cast<char>((number * 8) + 2), static_cast<char>(bytes.size())} + bytes;
}

std::string Envelope(const std::string& api_version, const std::string& kind, const std::string& raw) {
  return std::string("k8s\0", 4) + Bytes(1, Bytes(1, api_version) + Bytes(2, kind)) + Bytes(2, raw);
}

TEST(DecodeList, ReadsTheOlderNumbersOfASliceAndSkipsADamagedItem) {
  const std::string device = Bytes(1, "gpu-0") + Bytes(2, Bytes(1, Bytes(1, "type") + Bytes(2, Bytes(4, "gpu"))));
  const std::string items = Bytes(1, Bytes(2, "7") + Bytes(3, "next")) +
                            Bytes(2, Bytes(1, Bytes(1, "bad")) + "\x12\x7f") +
                            Bytes(2, Bytes(1, Bytes(1, "good")) + Bytes(2, Bytes(6, device)));
  const DecodedList list =
      List("resourceslices", Encoding::kProtobuf, Envelope("resource.k8s.io/v1beta1", "ResourceSliceList", items))
          .value();
  EXPECT_EQ(DescribeAll(list),
            "(name=good uid=no-uid:ResourceSlice::good)(devices=[(name=gpu-0 type=gpu)])\n"
            "ResourceSlice bad: it is not valid protobuf");
  EXPECT_EQ(list.continue_token, "next");
}

TEST(DecodeList, AnOddItemHidesNoOther) {
  const DecodedList list =
      List("pods", Encoding::kJson, R"({"items":[7, {"spec":{"containers":3},"metadata":{"name":"a"}},
      {"metadata":{"name":"b"}}, {"metadata":{"name" "c"}}, {}], "metadata":{"resourceVersion":"9","continue":"x"}})")
          .value();
  EXPECT_EQ(list.objects.size(), 1U);
  EXPECT_EQ(Join(list.skipped, "\n"),
            "a nameless Pod: it is not a valid JSON object\n"
            "Pod default/a: \"containers\" is not a list\n"
            "a nameless Pod: it is not a valid JSON object\n"
            "a nameless Pod: \"metadata.name\" is missing");
  EXPECT_EQ(list.resource_version + list.continue_token, "9x");
}

TEST(DecodeList, RefusesWhatIsNoWholeList) {
  for (const char* body : {"", "<html>", "[]", R"({"kind":"Status","code":500})", R"({"items":[]} {})"}) {
    for (const Encoding encoding : kEncodings) EXPECT_FALSE(List("pods", encoding, body)) << body;
  }
  EXPECT_FALSE(List("pods", Encoding::kProtobuf, Envelope("v1", "Status", "")));
  EXPECT_TRUE(List("pods", Encoding::kJson, R"({"kind":"PodList","items":null})"));
  for (const Encoding encoding : kEncodings) {
    // After the list come a newline, or two empty fields of the envelope.
    const std::string body = Recorded("nodes", encoding);
    for (std::size_t size = 0; size + 4 < body.size(); ++size)
      EXPECT_FALSE(List("nodes", encoding, body.substr(0, size)));
  }
}

TEST(DecodeList, BoundsOneItem) {
  const std::string huge = R"({"items":[")" + std::string(kMaxItemBytes, 'x');
  EXPECT_TRUE(Contains(List("pods", Encoding::kJson, huge, 1U << 20U).error().message, "limit of 32MiB"));
  EXPECT_TRUE(
      Contains(List("pods", Encoding::kProtobuf, Envelope("v1", "PodList", "\x12\xff\xff\xff\x7f")).error().message,
               "limit of 32 MiB"));
  const std::string many = Join(std::vector<std::string>(kMaxItemEntries + 1, "{}"), ",");
  // As deep as an API server lets an object be.
  const std::string deep = std::string(9999, '[') + std::string(9999, ']');
  const DecodedList list = List("pods", Encoding::kJson,
                                R"({"items":[{"metadata":{"name":"many"},"spec":{"volumes":[)" + many +
                                    R"(]}},{"unread":)" + deep + R"(,"metadata":{"name":"deep"}}]})")
                               .value();
  EXPECT_EQ(list.objects.size(), 1U);
  EXPECT_EQ(Join(list.skipped, ""), "Pod default/many: \"volumes\" takes it past the limit of 50000 entries");
}

TEST(WatchDecoder, BothEncodingsGiveTheSameEvents) {
  using enum WatchEvent::Type;
  std::vector<std::string> seen;
  for (const Encoding encoding : kEncodings) {
    const std::string body = Recorded("pods.watch", encoding);
    const std::vector<WatchEvent> events = Watch("pods", encoding, body).value();
    ASSERT_EQ(events.size(), 5U);
    EXPECT_EQ(events.front().type, kChanged);
    EXPECT_EQ(events.back().type, kDeleted);
    EXPECT_TRUE(events.back().object->is_deleting());
    EXPECT_FALSE(events.back().resource_version.empty());
    EXPECT_EQ(As<Pod>(events[1].object.get())->spec, As<Pod>(events[4].object.get())->spec) << "equal specs are shared";
    seen.emplace_back();
    for (const WatchEvent& event : events) seen.back() += event.resource_version + Describe(*event.object);
    EXPECT_FALSE(Watch("pods", encoding, body.substr(0, body.size() - 9))) << "cut inside an event";

    const WatchEvent error = Watch("pods", encoding, Recorded("pods.watch-error", encoding)).value().at(0);
    EXPECT_EQ(error.type, kError);
    EXPECT_EQ(error.error_status, 504);
    EXPECT_FALSE(error.problem.empty());
  }
  EXPECT_EQ(seen[0], seen[1]);
}

TEST(WatchDecoder, KeepsTheVersionOfBookmarksAndOddObjects) {
  const std::vector<WatchEvent> events = Watch("pods", Encoding::kJson, R"(
{"object":{"metadata":{"resourceVersion":"5"}},"type":"BOOKMARK"}
{"type":"ADDED","object":{"spec":[],"metadata":{"name":"a","resourceVersion":"6"}}}
)")
                                             .value();
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[0].type, WatchEvent::Type::kBookmark);
  EXPECT_EQ(events[0].resource_version + events[0].problem, "5");
  EXPECT_EQ(events[1].resource_version + events[1].problem, "6Pod default/a: \"spec\" is not an object");
  EXPECT_EQ(events[1].object, nullptr);
}

TEST(WatchDecoder, KnowsWhenAnEventIsBuffered) {
  for (const Encoding encoding : kEncodings) {
    const auto stream = StreamOf(Recorded("pods.watch", encoding));
    const auto decoder = WatchDecoder::Create(TypeOf("pods"), encoding, *stream);
    for (int left = 4; left >= 0; --left) {
      ASSERT_TRUE(decoder->Next().value());
      EXPECT_EQ(decoder->HasBufferedEvent(), left > 0);
    }
  }
}

TEST(Decoders, GiveWholeObjectsOrAnErrorForDamagedBytes) {
  constexpr std::string_view kTelling = "{}[]\":,\\0\x12\xff";
  std::mt19937 random(1);
  for (const Encoding encoding : kEncodings) {
    const std::string clean[] = {Recorded("pods", encoding), Recorded("pods.watch", encoding)};
    for (int round = 0; round < 2000; ++round) {
      std::string body = clean[round % 2];
      for (int change = 0; change < 3; ++change) body[random() % body.size()] = kTelling[random() % kTelling.size()];
      std::vector<ObjectPtr> objects = List("pods", encoding, body).value_or(DecodedList{}).objects;
      for (const WatchEvent& event : Watch("pods", encoding, body).value_or(std::vector<WatchEvent>{})) {
        if (event.object) objects.push_back(event.object);
      }
      for (const ObjectPtr& object : objects) ASSERT_TRUE(!object->uid.empty() && As<Pod>(object.get())->spec);
    }
  }
}

}  // namespace
}  // namespace runlens
