#include <gtest/gtest.h>

#include <algorithm>

#include "base/io/line_reader.h"
#include "base/json/json.h"
#include "base/json/yaml.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/utf8.h"
#include "base/time.h"
#include "support/property.h"

namespace runlens {
namespace {

using testing::Holds;

// Random bytes seldom mean anything to a parser, so each byte picks a piece that does.
std::string Awkward(const std::string& choices) {
  constexpr std::string_view kPieces[] = {
      "a", "1", " ", "\n",   "\t",   "\x1b", "[",  "]",  "{", "}", ":", "#", ",", "-", "\"",       "'",           "\\",
      "&", "*", "<", "null", "\xff", "\xc2", "训", "\a", "e", ".", "?", "|", "!", "%", "\xc2\x85", "\xef\xbb\xbf"};
  std::string text;
  for (const unsigned char choice : choices.substr(0, 12)) text += kPieces[choice % std::size(kPieces)];
  return text;
}

TEST(Property, PrintableTextIsValidHasNoControlsAndFits) {
  EXPECT_TRUE(Holds([](const std::string& choices) {
    const std::string text = Printable(Awkward(choices));
    RC_ASSERT(ValidUtf8(text) == text);
    RC_ASSERT(std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }));
    RC_ASSERT(Printable(text) == text);
    for (std::size_t columns = 0; columns < 9; ++columns) RC_ASSERT(DisplayWidth(FitToWidth(text, columns)) <= columns);
  }));
}

TEST(Property, AnyTextSurvivesJsonAndYaml) {
  EXPECT_TRUE(Holds([](const std::string& key, const std::string& value) {
    const Json json(Json::Object{{Awkward(key), Json(Json::Array{Json(Awkward(value))})}});
    RC_ASSERT(Json::Parse(json.Dump()).value().members().at(0).first == ValidUtf8(Awkward(key)));
    RC_ASSERT(ParseYaml(ToYaml(json)).value().at(0).Dump() == json.Dump());
  }));
}

TEST(Property, YamlIsReadOrRefusedByLine) {
  EXPECT_TRUE(Holds([](const std::string& choices) {
    const auto documents = ParseYaml(Awkward(choices));
    if (!documents) RC_ASSERT(Contains(documents.error().message, "at line"));
  }));
}

TEST(Property, LinesDoNotDependOnWherePiecesEnd) {
  EXPECT_TRUE(Holds([](const std::string& choices, std::uint64_t sizes) {
    std::string text = choices;
    std::ranges::replace_if(text, [](char c) { return c % 5 == 0; }, '\n');
    const std::size_t limit = sizes % 9;
    const auto stream = StreamOf(text, 1 + (sizes / 9 % 9));
    LineReader reader(*stream, limit);
    for (std::string_view rest = text; !rest.empty(); rest = After(rest, "\n")) {
      const Line line = reader.Next().value().value();
      RC_ASSERT(std::string(line.text) == std::string(Before(rest, "\n").substr(0, limit)));
      RC_ASSERT(line.truncated == (Before(rest, "\n").size() > limit));
      RC_ASSERT(line.terminated == Contains(rest, "\n"));
    }
    RC_ASSERT(!reader.Next().value().has_value());
  }));
}

TEST(Property, ATimeReadsBackToTheNanosecond) {
  EXPECT_TRUE(Holds([](std::uint64_t number) {
    const Time time(Duration(number % 5'000'000'000'000'000'000));
    RC_ASSERT(ParseRfc3339(FormatRfc3339(time, 9)).value().time_since_epoch().count() ==
              time.time_since_epoch().count());
  }));
}

}  // namespace
}  // namespace runlens
