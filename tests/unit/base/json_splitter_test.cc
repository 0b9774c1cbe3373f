#include "base/json/json_splitter.h"

#include <gtest/gtest.h>

#include "base/io/embedded.h"

namespace runlens {
namespace {

std::string Parts(const std::string& text, std::size_t piece_bytes) {
  const auto stream = StreamOf(text, piece_bytes);
  JsonSplitter splitter(*stream, "items", 300);
  for (std::string parts;;) {
    const auto part = splitter.Next();
    if (!part) return parts + part.error().message;
    if (!*part) return parts;
    parts += (*part)->type == JsonPart::Type::kEnd ? "end;" : fmt::format("{}={};", (*part)->key, (*part)->json);
  }
}

TEST(JsonSplitter, GivesTheSamePartsWhereverThePiecesEnd) {
  const struct {
    std::string text;
    std::string want;
  } cases[] = {
      {R"( {"a":1 , "items" : [ {"b":[]}, "x]", null ],"c":{"items":[1]}} )",
       R"(a=1;={"b":[]};="x]";=null;c={"items":[1]};end;)"},
      {R"({"items":null}{}[1,2])", "items=null;end;end;=1;=2;end;"},
      {"", ""},
      {R"({"items":[1,{"a":"})", "=1;the JSON is cut short"},
      {R"({"items":[1,]})", "=1;not valid JSON: expected a value at byte 13"},
      {R"({"a":1 "b":2})", "a=1;not valid JSON: expected ',' at byte 8"},
      {"<html>", "not valid JSON: expected '{' at byte 1"},
      {std::string(400, '['), "one JSON value is larger than the limit of 300B"},
  };
  for (const auto& c : cases) {
    for (const std::size_t piece : {1, 2, 7, 1000}) EXPECT_EQ(Parts(c.text, piece), c.want) << c.text;
  }
}

TEST(JsonSplitter, FollowsEscapesAcrossBlocks) {
  for (std::size_t padding = 0; padding < 140; ++padding) {
    const std::string item = R"({"k":")" + std::string(padding, 'x') + R"(\\\"}]\\","l":["\"{"]})";
    for (const std::size_t piece : {3, 64, 1000}) EXPECT_EQ(Parts("[" + item + ",1]", piece), "=" + item + ";=1;end;");
  }
}

TEST(EmbeddedFolder, FindsAndListsByPath) {
  constexpr EmbeddedFile kFiles[] = {{"a", "1"}, {"logs/a", "2"}, {"logs/ab", "3"}, {"z", "4"}};
  const EmbeddedFolder folder(kFiles);
  EXPECT_EQ(folder.Find("logs/a"), "2");
  EXPECT_EQ(folder.Find("logs/"), std::nullopt);
  EXPECT_EQ(folder.List("logs/").size(), 2U);
  EXPECT_EQ(folder.List().size(), 4U);
}

}  // namespace
}  // namespace runlens
