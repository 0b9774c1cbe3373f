#include "base/text/text.h"

#include <gtest/gtest.h>

#include "base/text/safe_text.h"
#include "base/text/same_bytes.h"
#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {
namespace {

using Strings = std::vector<std::string>;
using Views = std::vector<std::string_view>;

struct Rewrite {
  const char* text;
  const char* want;
};

TEST(Text, ActsAsAValue) {
  Text first = "gpu-1";
  const Text copy = first;
  first = "gpu-2";
  EXPECT_EQ(copy, "gpu-1");
  EXPECT_EQ(copy, Text("gpu-1"));
  EXPECT_EQ(copy.hash(), Text::HashOf("gpu-1"));
  EXPECT_LT(copy, first);
  EXPECT_EQ(Text(""), Text());
  EXPECT_EQ(Text(std::string("a\0b", 3)).view().size(), 3);
}

TEST(Text, SortsAsItsBytesDo) {
  const Views texts{"", "a", "ab", "b", "\xc3\xa9"};
  for (const std::string_view a : texts) {
    for (const std::string_view b : texts) EXPECT_EQ(Text(a) <=> Text(b), a <=> b) << a << " and " << b;
  }
}

TEST(SameBytes, SeesADifferenceAtAnyPlaceOfAnyLength) {
  for (std::size_t size = 0; size <= 40; ++size) {
    const std::string text(size, 'a');
    EXPECT_TRUE(SameBytes(text, std::string(size, 'a'))) << size;
    EXPECT_FALSE(SameBytes(text, text + 'a')) << size;
    for (std::size_t at = 0; at < size; ++at) {
      std::string other = text;
      other[at] = 'b';
      EXPECT_FALSE(SameBytes(text, other)) << size << " at " << at;
    }
  }
}

TEST(TextPool, SharesACommonTextAmongManyUniqueOnes) {
  TextPool pool;
  const Text common = pool.Intern("team");
  for (int i = 0; i < 50'000; ++i) {
    const std::string name = "pod-" + std::to_string(i);
    ASSERT_EQ(pool.Intern(name), name);
    ASSERT_TRUE(pool.Intern("team").view().data() == common.view().data());
  }
}

TEST(Strings, SplitAndCut) {
  EXPECT_EQ(Split("a,,b,", ','), (Views{"a", "", "b", ""}));
  EXPECT_EQ(Split("", ','), Views{});
  EXPECT_EQ(Join(Views{"", "b"}, ","), ",b");
  EXPECT_EQ(Before("a=b=c", "="), "a");
  EXPECT_EQ(After("a=b=c", "="), "b=c");
  EXPECT_EQ(Before("abc", "="), "abc");
  EXPECT_EQ(After("abc", "="), "");
  EXPECT_EQ(Trim(" \t a b\r\n"), "a b");
  EXPECT_TRUE(ContainsIgnoringCase("CUDA Out Of Memory", "out of memory"));
  EXPECT_FALSE(EqualsIgnoringCase("Job", "jobs"));
}

TEST(ParseInteger, TakesAWholeNumberAndNothingElse) {
  EXPECT_EQ(ParseInteger("-42"), -42);
  for (const char* text : {"", "-", " 1", "1 ", "1.0", "0x10", "9223372036854775808"}) {
    EXPECT_FALSE(ParseInteger(text)) << text;
  }
}

TEST(Base64, ReadsBothAlphabets) {
  EXPECT_EQ(EncodeBase64("\xfb\xff"), "+/8=");
  EXPECT_EQ(EncodeBase64Url("\xfb\xff"), "-_8");
  for (const char* text : {"+/8=", "+/8", "-_8", "+/\n8=\n"}) EXPECT_EQ(DecodeBase64(text), "\xfb\xff") << text;
  EXPECT_FALSE(DecodeBase64("not base64!"));
}

TEST(Wording, CountsAndLists) {
  EXPECT_EQ(Count(1, "pod"), "1 pod");
  EXPECT_EQ(Count(0, "pod"), "0 pods");
  for (const char* want : {"1st", "2nd", "3rd", "4th", "11th", "12th", "13th", "21st", "111th", "102nd"}) {
    EXPECT_EQ(Ordinal(std::stoi(want)), want);
  }
  EXPECT_EQ(ListInWords({}), "");
  EXPECT_EQ(ListInWords({"a"}), "a");
  EXPECT_EQ(ListInWords({"a", "b", "c"}), "a, b and c");
  EXPECT_EQ(ListInWords({"a", "b", "c", "d"}, 2), "a, b and 2 more");
}

TEST(NearNames, SuggestsSlipsAndPartsNearestFirst) {
  const Views names = {"training-large", "training", "evals", "training", "RayCluster"};
  EXPECT_EQ(NearNames("trainig", names), Strings{"training"});
  EXPECT_EQ(NearNames("EAVLS", names), Strings{"evals"});
  EXPECT_EQ(NearNames("train", names), (Strings{"training", "training-large"}));
  EXPECT_EQ(NearNames("train", names, 1), Strings{"training"});
  EXPECT_EQ(NearNames("Ray", names), Strings{"RayCluster"});
  EXPECT_EQ(NearNames("serving", names), Strings{});
}

TEST(Printable, LeavesNothingThatATerminalWouldObey) {
  const Rewrite cases[] = {
      {"\x1b[1;31mred\x1b[0m", "red"},
      {"a\x1b]0;title\ab", "ab"},
      {"\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\", "link"},
      {"\x1b]0;never ends", "0;never ends"},
      {"cut\x1b[3", "cut"},
      {"10%\r20%\n\tdone", "10% 20%  done"},
      {"a\bb\x7f", "a\ufffdb\ufffd"},
      {"\xc2\x9bK", "\ufffdK"},
      {"a\u202eb\u202c", "a\ufffdb\ufffd"},
      {"\xff\xe6\x97", "\ufffd\ufffd\ufffd"},
      {"训练 é", "训练 é"},
  };
  for (const Rewrite& c : cases) EXPECT_EQ(Printable(c.text), c.want);
}

TEST(FitToWidth, CountsColumnsAndNotBytes) {
  EXPECT_EQ(DisplayWidth("训练e\u0301"), 5);
  EXPECT_EQ(FitToWidth("abcdef", 6), "abcdef");
  EXPECT_EQ(FitToWidth("abcdef", 5), "a...f");
  EXPECT_EQ(FitToWidth("abcdef", 2), "..");
  EXPECT_EQ(FitToWidth("训练训练", 7), "训...练");
  EXPECT_EQ(FitToWidth("abcde\u0301fgh", 5), "a...h");
  EXPECT_EQ(CutInMiddle("训练训练", 12), "训练训练");
  EXPECT_EQ(CutInMiddle("训练训练", 11), "训...练");
  EXPECT_EQ(CutAtCharacter("a训练", 5), "a训");
}

TEST(CsvField, IsNeverAFormula) {
  const Rewrite cases[] = {{"plain", "plain"}, {"a,b", "\"a,b\""},   {"say \"hi\"", R"("say ""hi""")"},
                           {"=1+1", "'=1+1"},  {"\t@SUM", "' @SUM"}, {"-2+3", "'-2+3"},
                           {"-2.5", "-2.5"},   {"a\nb", "a b"},      {"", ""}};
  for (const Rewrite& c : cases) EXPECT_EQ(CsvField(c.text), c.want);
}

TEST(ShellWord, StaysOneWord) {
  const Rewrite cases[] = {{"vision/job/a-1", "vision/job/a-1"},
                           {"", "''"},
                           {"a b", "'a b'"},
                           {"$(id)", "'$(id)'"},
                           {"it's", R"('it'\''s')"}};
  for (const Rewrite& c : cases) EXPECT_EQ(ShellWord(c.text), c.want);
}

}  // namespace
}  // namespace runlens
