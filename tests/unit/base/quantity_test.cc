#include "base/text/quantity.h"

#include <gtest/gtest.h>

namespace runlens {
namespace {

TEST(ParseAmount, ReadsEveryFormOfQuantity) {
  const struct {
    const char* resource;
    const char* text;
    std::optional<Amount> want;
  } cases[] = {
      {"cpu", "1.5", 1500},
      {"cpu", "1500m", 1500},
      {"cpu", ".5", 500},
      {"cpu", "1.", 1000},
      {"cpu", "1n", 1},
      {"cpu", "-2", -2000},
      {"cpu", "100T", 100'000'000'000'000'000},
      {"cpu", "10P", kMaxAmount},
      {"nvidia.com/gpu", "1k", 1000},
      {"nvidia.com/gpu", "1E3", 1000},
      {"nvidia.com/gpu", "1500m", 2},
      {"memory", "1.5Gi", 1'610'612'736},
      {"memory", "1E", 1'000'000'000'000'000'000},
      {"memory", "8Ei", kMaxAmount},
      {"memory", "1e999999", kMaxAmount},
      {"memory", "0.000000000000000000000000000001", 1},
      {"memory", "1K", std::nullopt},
      {"memory", "Gi", std::nullopt},
      {"memory", "1e", std::nullopt},
      {"memory", "", std::nullopt},
  };
  for (const auto& c : cases) EXPECT_EQ(ParseAmount(c.resource, c.text), c.want) << c.text;
}

TEST(ParseAmount, GivesTheSameForAWholeNumberAsForItsDecimalForm) {
  for (const char* resource : {"cpu", "memory"}) {
    for (const int number : {0, 1, 999, 1001, 65535, 65536}) {
      for (const char* suffix : {"", "m", "k", "Ki", "Mi", "Gi", "e3", "x"}) {
        const std::string whole = std::to_string(number);
        EXPECT_EQ(ParseAmount(resource, whole + suffix), ParseAmount(resource, whole + ".0" + suffix))
            << resource << " " << number << suffix;
      }
    }
  }
}

TEST(FormatAmount, IsExactWhereThatIsShort) {
  EXPECT_EQ(FormatAmount("cpu", 550), "550m");
  EXPECT_EQ(FormatAmount("cpu", 2000), "2");
  EXPECT_EQ(FormatAmount("memory", Amount{2112} * 1024 * 1024), "2112Mi");
  EXPECT_EQ(FormatAmount("memory", Amount{24'578'788} * 1024), "23.4Gi");
  EXPECT_EQ(FormatAmount("nvidia.com/gpu", 1024), "1024");
}

}  // namespace
}  // namespace runlens
