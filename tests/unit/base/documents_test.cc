#include <gtest/gtest.h>

#include <cmath>

#include "base/json/json.h"
#include "base/json/json_writer.h"
#include "base/json/yaml.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

// The documents as JSON, with a space between them, or the error.
std::string FromYaml(std::string_view text) {
  const Result<std::vector<Json>> documents = ParseYaml(text);
  if (!documents) return documents.error().message;
  std::vector<std::string> dumps;
  for (const Json& document : *documents) dumps.push_back(document.Dump());
  return Join(dumps, " ");
}

TEST(Json, ReadsWhatIsMissingOrOfAnotherTypeAsEmpty) {
  const Json json = Json::Parse(R"({"a": 1, "a": 9007199254740993, "b": [true, 2.5, "x"], "huge": 1e300})").value();
  EXPECT_EQ(json["a"].integer(), 9'007'199'254'740'993);
  EXPECT_EQ(json["b"].Dump(), R"([true,2.5,"x"])");
  EXPECT_GT(json["huge"].integer(), 0);
  EXPECT_TRUE(json["no"]["such"].is_null());
  EXPECT_EQ(json["a"].string(), "");
  EXPECT_TRUE(json["a"].items().empty());
}

TEST(Json, RefusesWhatIsNotOneWholeValue) {
  const std::string deep = std::string(5000, '[') + std::string(5000, ']');
  for (const char* text : {"", " ", "{", R"({"a":1,})", "{} {}", "\"\xff\"", "nul", deep.c_str()}) {
    EXPECT_FALSE(Json::Parse(text)) << text;
  }
}

TEST(JsonWriter, PlacesCommasAcrossPieces) {
  JsonWriter writer;
  writer.BeginObject().Field("a", 1).FieldOrNull("b", "").Field("c", std::optional<int>());
  std::string text = writer.Take();
  writer.ArrayField("d", std::vector{0.5, std::nan("")}).Key("e").BeginObject().EndObject().EndObject();
  text += writer.Take();
  EXPECT_EQ(text, R"({"a":1,"b":null,"c":null,"d":[0.5,null],"e":{}})");
}

TEST(JsonWriter, EscapesControlsAndMendsUtf8) {
  EXPECT_EQ(JsonWriter().Value("\"\\\n\x1b\x7f\xc2\x9b\xff é").Take(), "\"\\\"\\\\\\n\\u001b\\u007f\\u009b\ufffd é\"");
}

TEST(JsonWriter, WritesAByteAlikeWhereverItStands) {
  const auto written = [](const std::string& text) { return JsonWriter().Value(text).Take(); };
  for (int code = 0; code < 256; ++code) {
    const std::string byte(1, static_cast<char>(code));
    const std::string alone = written(byte);
    for (std::size_t at = 0; at < 24; ++at) {
      std::string want = written(std::string(24, 'a'));
      want.insert(at + 1, alone, 1, alone.size() - 2);
      ASSERT_EQ(written(std::string(24, 'a').insert(at, byte)), want) << "byte " << code << " at " << at;
    }
  }
}

TEST(ParseYaml, GivesJsonValues) {
  const struct {
    const char* yaml;
    const char* want;
  } cases[] = {
      {"[1, -2.5, true, ~, null, '1', \"true\", 'null', !!str 2]", R"([1,-2.5,true,null,null,"1","true","null","2"])"},
      {"[1.10, 007, 1e5, 10.0.0.1, no]", R"(["1.10","007","1e5","10.0.0.1","no"])"},
      {"---\na: 1\n---\n# nothing\n---\nb: 2\n...\n", R"({"a":1} {"b":2})"},
      {"a: |\r\n  x\r\n  y\r\nb:\r\n", R"({"a":"x\ny\n","b":null})"},
      {"- &d {a: 1, b: 2}\n- {<<: *d, b: 3}", R"([{"a":1,"b":2},{"b":3,"a":1}])"},
      {"- &d {a: 1}\n- &e {a: 2, b: 2}\n- <<: [*d, *e]", R"([{"a":1},{"a":2,"b":2},{"a":1,"b":2}])"},
      {"'<<': 1", R"({"<<":1})"},
      {"{\n\t\"a\": 1\n}", R"({"a":1})"},
      {"", ""},
  };
  for (const auto& c : cases) EXPECT_EQ(FromYaml(c.yaml), c.want) << c.yaml;
}

TEST(ParseYaml, TakesLoneCarriageReturnsForLineEnds) {
  EXPECT_EQ(FromYaml("a: 1\rb:\r- c\r"), FromYaml("a: 1\nb:\n- c\n"));
}

TEST(ParseYaml, RefusesBrokenTextAndNamesTheLine) {
  std::string laughs = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i) laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  const struct {
    std::string yaml;
    const char* want;
  } cases[] = {
      {"a: 1\nb: c: d\n", "line 2"},
      {"a: 1\nb: *nowhere\n", "line 2"},
      {"a: [1, 2", "line 1"},
      {"a: 1\nb: \"cut short\n  ", "a quote is never closed"},
      {",", "line 1"},
      {"{\"a\": 1}\n,\n", "line 2"},
      {"a: &a [*a]", "line 1"},
      {std::string(300, '[') + std::string(300, ']'), "nested too deeply"},
      {laughs, "aliases expand too far"},
  };
  for (const auto& c : cases) EXPECT_TRUE(Contains(FromYaml(c.yaml), c.want)) << c.yaml << ": " << FromYaml(c.yaml);
}

TEST(ToYaml, WritesBlocksThatEveryYamlVersionReadsAlike) {
  const Json json = Json::Parse(R"({"runs":[{"name":"no","pods":[],"at":[[1,"2"]]}],"rate":{"low":1e-7}})").value();
  EXPECT_EQ(ToYaml(json), R"(runs:
- name: "no"
  pods: []
  at:
  - - 1
    - "2"
rate:
  low: 1.0e-07
)");
  EXPECT_EQ(FromYaml(ToYaml(json)), json.Dump());
}

}  // namespace
}  // namespace runlens
