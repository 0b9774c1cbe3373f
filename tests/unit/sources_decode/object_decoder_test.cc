#include "sources/decode/object_decoder.h"

#include <gtest/gtest.h>

#include "base/io/files.h"
#include "base/json/yaml.h"
#include "base/text/strings.h"
#include "describe.h"

namespace runlens {
namespace {

using testing::Describe;

// Also checks that the trimmed object reads the same.
std::string Decode(const Json& json) {
  ObjectDecoder decoder;
  decoder.LoadJson(json.Dump());
  const Heading heading = decoder.ReadJsonHeading().value();
  const ResourceType* type = FindResourceType(heading.group(), heading.api_kind);
  if (type == nullptr) return "unknown kind";
  const Result<ObjectPtr> object = decoder.DecodeJson(*type);
  if (!object) return object.error().message;
  if (*object == nullptr) return "not kept";
  const std::string trimmed = decoder.TrimJson(*type, heading.api_version);
  for (const char* unwanted : {"hunter2", "\"env\"", "\"command\"", "\"args\"", "last-applied", "managedFields"}) {
    EXPECT_FALSE(Contains(trimmed, unwanted)) << trimmed;
  }
  decoder.LoadJson(trimmed);
  EXPECT_EQ(Describe(*decoder.DecodeJson(*type).value()), Describe(**object));
  return Describe(**object);
}

TEST(ObjectDecoder, ReadsEachKind) {
  const std::vector<Json> cases = ParseYaml(ReadFile("tests/unit/sources_decode/kinds.yaml").value()).value();
  ASSERT_GT(cases.size(), 20U);
  for (const Json& c : cases) {
    const std::string got = Decode(c);
    ASSERT_FALSE(c["want"].items().empty());
    for (const Json& want : c["want"].items()) {
      EXPECT_TRUE(Contains(got, want.string())) << c["case"].string() << ": " << want.string() << "\nis not in\n"
                                                << got;
    }
  }
}

TEST(ObjectDecoder, TrimmingARealClusterLosesNothing) {
  const Json cluster = Json::Parse(ReadFile("tests/data/research-cluster/cluster.json").value()).value();
  int decoded = 0;
  for (const Json& item : cluster["items"].items()) decoded += Decode(item).starts_with('(') ? 1 : 0;
  EXPECT_EQ(decoded, 569);
}

TEST(ObjectDecoder, BothVersionsOfKueueReadTheSame) {
  const Json newer = Json::Parse(ReadFile("tests/data/research-cluster/cluster.json").value()).value();
  const Json older = Json::Parse(ReadFile("tests/data/research-cluster/kueue-v1beta1.json").value()).value();
  int compared = 0;
  for (const Json& old_item : older["items"].items()) {
    for (const Json& item : newer["items"].items()) {
      if (item["metadata"]["uid"].string() != old_item["metadata"]["uid"].string()) continue;
      EXPECT_EQ(Decode(old_item), Decode(item));
      ++compared;
    }
  }
  EXPECT_EQ(compared, older["items"].items().size());
}

TEST(ObjectDecoder, MasksALogTailThatItTrims) {
  const ResourceType& pods = *FindResourceType("", "Pod");
  ObjectDecoder decoder;
  decoder.LoadJson(R"({"metadata":{"name":"a"},
      "status":{"containerStatuses":[{"state":{"terminated":{"message":"login failed: password=hunter2"}}}]}})");
  ASSERT_TRUE(decoder.DecodeJson(pods));
  EXPECT_TRUE(Contains(decoder.TrimJson(pods, "v1"), "login failed: password=***"));
}

TEST(ObjectDecoder, ReplacesInvalidUtf8) {
  ObjectDecoder decoder;
  decoder.LoadJson("{\"metadata\":{\"name\":\"caf\xe9\"}}");
  EXPECT_EQ(decoder.DecodeJson(*FindResourceType("", "Node")).value()->name, "caf\xef\xbf\xbd");
}

}  // namespace
}  // namespace runlens
