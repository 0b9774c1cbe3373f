#include "metrics/exposition.h"

#include <gtest/gtest.h>

#include "base/text/strings.h"
#include "metrics/curator.h"
#include "metrics/datagrams.h"
#include "metrics/prometheus_writer.h"
#include "support/property.h"

namespace runlens {
namespace {

// Each sample as "family type part{labels} bound value@time;", or the error.
std::string Read(std::string text, std::size_t piece_bytes = 1000) {
  std::string seen;
  const auto visit = [&](const Sample& sample) -> Result<void> {
    constexpr std::string_view kParts[] = {"", " bucket", " quantile", " sum", " count"};
    seen += fmt::format("{} {}{}", sample.family, MetricTypeName(sample.type), kParts[static_cast<int>(sample.part)]);
    if (sample.bound != 0) seen += fmt::format("({})", sample.bound);
    for (const SampleLabel& label : sample.labels) seen += fmt::format(" {}=<{}>", label.name, label.value);
    seen += fmt::format(" {}{};", sample.value, sample.timestamp ? fmt::format("@{}", *sample.timestamp) : "");
    return {};
  };
  const auto result = ParseExposition(*StreamOf(std::move(text), piece_bytes), ExpositionFormat::kEither, visit);
  return result ? seen : result.error().message;
}

TEST(ParseExposition, ReadsSamplesAndNamesTheLineOfAFault) {
  const struct {
    const char* name;
    std::string text;
    std::string want;
  } cases[] = {
      {"labels are sorted and unescaped", "a:b{z=\"\\\\\\n\\\"\",a=\"\\té\"} -1 -5\n",
       "a:b untyped a=<\\té> z=<\\\n\"> -1@-5;"},
      {"a counter loses its ending", "# TYPE a_total counter\na_total 1\n", "a counter 1;"},
      {"a gauge keeps it", "# TYPE a_total gauge\na_total 1\n", "a_total gauge 1;"},
      {"one name, two types", "# TYPE a gauge\na 1\n# TYPE a counter\na_total 2\na_created 3\n# EOF",
       "a gauge 1;a counter 2;a_created untyped 3;"},
      {"a histogram", "# TYPE a histogram\na_bucket{le=\"+Inf\",b=\"\"} 1\na_sum 2\na_count 3\na 4\n",
       "a histogram bucket(inf) b=<> 1;a histogram sum 2;a histogram count 3;a untyped 4;"},
      {"a summary", "# TYPE a summary\na{quantile=\"0.5\"} NaN\na_count 0\n",
       "a summary quantile(0.5) nan;a summary count 0;"},
      {"an info is a gauge", "# TYPE a info\na_info 1\n# EOF\n", "a_info gauge 1;"},
      {"an exemplar", "a 1 2.5 # {id=\"} \"} 3 4\n# EOF\n", "a untyped 1@2.5;"},
      {"comments and blank lines", "#\n\n # HELP a \"\xff\n# EOF of sorts\na{} 1\r\n", "a untyped 1;"},
      {"an exemplar outside OpenMetrics", "a 1\na 1 # {} 3\n",
       "line 2: what follows the value is only allowed in OpenMetrics, which ends with \"# EOF\""},
      {"lone carriage returns", "# TYPE a gauge\ra 1\r", "line 1: lines must end with a newline, not a lone CR"},
      {"cut within a comment", "a 1\n# HELP b Wor",
       "line 2: it does not end with a newline, so it may have been cut short"},
      {"a second name", "a{__name__=\"b\"} 1\n", "line 1: the label name __name__ is reserved"},
      {"text after the end", "# EOF\na 1\n", "line 2: there is more after \"# EOF\""},
      {"a bucket without a bound", "# TYPE a histogram\na_bucket 1\n", "line 2: a_bucket has no label \"le\""},
      {"an unknown type", "# TYPE a meter\n", "line 1: \"meter\" is not a metric type"},
      {"a label twice", "a{b=\"1\",c=\"\",b=\"2\"} 1\n", "line 1: label \"b\" is given twice"},
      {"invalid UTF-8", "a{b=\"\xff\"} 1\n", "line 1: label \"b\": its value is not valid UTF-8"},
      {"no comma", "a{b=\"\" c=\"\"} 1\n", R"(line 1: expected "," or "}" after a label, found "c=""} 1")"},
      {"a dash in a name", "a-1\n", "line 1: expected labels or a value, found \"-1\""},
      {"hexadecimal", "a 0x1p3\n", "line 1: expected a number, found \"0x1p3\""},
      {"two signs", "a +-1\n", "line 1: expected a number, found \"+-1\""},
      {"a signed NaN", "a -NaN\n", "line 1: expected a number, found \"-NaN\""},
      {"too large", "a 1e999\n", "line 1: expected a number, found \"1e999\""},
      {"a decimal comma", "a 1,5\n", "line 1: expected a number, found \"1,5\""},
      {"two timestamps", "a 1 2 3\n", "line 1: expected the end of the line, found \"3\""},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(Read(c.text), c.want) << c.name;
    EXPECT_EQ(Read(c.text, 1), c.want) << c.name << ", a byte at a time";
  }
}

TEST(ParseExposition, RefusesAScrapeWithoutEnd) {
  struct Endless : ByteStream {
    Result<std::string_view> Read() override { return std::string_view(line); }
    std::string line = std::string(500'000, '#') + "\n";
  } input;
  const auto result = ParseExposition(input, ExpositionFormat::kText, [](const Sample&) { return Result<void>(); });
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().message, "line 1074: the scrape is larger than 512 MiB");
}

TEST(Property, WhateverIsAcceptedComesOutWellFormed) {
  constexpr std::string_view kPieces[] = {"a",
                                          "é",
                                          "\\\\",
                                          "\\n",
                                          "\\\"",
                                          "\\",
                                          ",",
                                          "|",
                                          "#",
                                          " ",
                                          "\r",
                                          "\xff",
                                          "\x01",
                                          "}",
                                          "\",flavor=\"",
                                          "\",kueue_resource_flavor=\"",
                                          "\",le=\"",
                                          "\",endpoint=\""};
  EXPECT_TRUE(testing::Holds([&](const std::string& choices) {
    std::string text = "# TYPE go_info gauge\ngo_info{version=\"";
    for (const unsigned char choice : choices.substr(0, 8)) text += kPieces[choice % std::size(kPieces)];
    const Result<Scrape> scrape = ReadScrape(*StreamOf(text + "\"} 1\n"), ExpositionFormat::kText, Curation(), {});
    if (!scrape) return;
    std::size_t labels = 0;
    scrape->families.at(0).series.at(0).labels.ForEach([&](auto, auto) { ++labels; });

    Datagrams batch(1432);
    batch.AddFamilies(scrape->families, {});
    const std::string& message = batch.payloads().at(0);
    RC_ASSERT(Split(message, '|').size() == 3U && Split(message, ',').size() == labels && !Contains(message, "\n"));

    PrometheusWriter writer;
    writer.AddFamilies(scrape->families, "e");
    RC_ASSERT(Read(writer.Finish()).starts_with("kueue_go_info gauge endpoint=<e>"));
  }));
}

}  // namespace
}  // namespace runlens
