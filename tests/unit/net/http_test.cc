#include "net/http.h"

#include <gtest/gtest.h>

namespace runlens {
namespace {

TEST(FindHeader, TakesTheFirstInAnyCase) {
  const Fields headers = {{"Retry-After", "1"}, {"retry-after", "2"}};
  EXPECT_EQ(FindHeader(headers, "RETRY-AFTER"), "1");
  EXPECT_EQ(FindHeader(headers, "Retry"), "");
}

TEST(EscapeUrl, KeepsTextOnePathSegment) {
  EXPECT_EQ(EscapeUrl("a-1.b_~"), "a-1.b_~");
  EXPECT_EQ(EscapeUrl("a/b?c=d &é"), "a%2Fb%3Fc%3Dd%20%26%C3%A9");
  EXPECT_EQ(EscapeUrl(".."), "%2E%2E");
  EXPECT_EQ(EscapeUrl("."), "%2E");
}

TEST(ParseQuery, ReadsBackEveryByte) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  const Fields parameters = {{bytes, bytes}, {"a", ""}, {"a", "2"}};
  EXPECT_EQ(ParseQuery(EncodeQuery(parameters)).value(), parameters);
}

TEST(ParseQuery, ReadsWhatBrowsersSend) {
  EXPECT_EQ(ParseQuery("q=a+b%2bc=d&&follow").value(), (Fields{{"q", "a b+c=d"}, {"follow", ""}}));
  for (const char* query : {"q=%", "q=%4", "q=%zz", "q=%-1", "%=1"}) EXPECT_FALSE(ParseQuery(query)) << query;
}

TEST(Statuses, MapToCodesAndBack) {
  for (const int status : {400, 401, 403, 404, 409, 410, 429, 503}) {
    EXPECT_EQ(StatusOfCode(CodeOfStatus(status)), status);
  }
  EXPECT_EQ(CodeOfStatus(403), Code::kForbidden);
  EXPECT_EQ(CodeOfStatus(502), Code::kUnavailable);
  EXPECT_EQ(StatusOfCode(Code::kInternal), 500);
}

}  // namespace
}  // namespace runlens
