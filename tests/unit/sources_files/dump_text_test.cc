#include "sources/files/dump_text.h"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace runlens {
namespace {

std::string StartOf(std::string_view pod) {
  return fmt::format("==== START logs for container main of pod team/{} ====\n", pod);
}
std::string EndOf(std::string_view pod) {
  return fmt::format("==== END logs for container main of pod team/{} ====\n", pod);
}
std::string LogOf(std::string_view pod, const std::string& text) { return StartOf(pod) + text + EndOf(pod); }

// Each part as "name: text". The pods a and b were listed.
std::vector<std::string> PartsOfDump(const std::string& text, std::size_t piece_bytes = 7) {
  DumpText dump(StreamOf(text, piece_bytes));
  dump.Expect({"team/a/main", "team/b/main"});
  std::vector<std::string> parts;
  for (auto part = DumpText::Part::kObjects; part != DumpText::Part::kEnd; part = dump.NextPart().value()) {
    parts.push_back((part == DumpText::Part::kLog ? dump.log_name() : "objects") + ": " +
                    ReadAll(dump, text.size()).value());
  }
  if (dump.is_cut_short()) parts.emplace_back("cut short");
  return parts;
}

constexpr const char* kListsOfNamespace = "kind: EventList\nkind: ReplicationControllerList\nkind: PodList\n";

TEST(DumpText, ALogStaysALogWhateverItPrints) {
  const struct {
    const char* name;
    std::string a;
    std::string b;
  } cases[] = {
      {"nothing", "", ""},
      {"no newline at the end", "50%", "99%"},
      {"the markers of a pod that does not exist", LogOf("x", "{}\n") + "{}\n", StartOf("x")},
      {"its own START", StartOf("a"), StartOf("b")},
      {"its own END, then an object", EndOf("a") + "{}\n", EndOf("b") + "{}\n"},
      {"its own END, twice at its end", EndOf("a") + EndOf("a"), EndOf("b") + EndOf("b")},
      {"its own END, then a START", EndOf("a") + StartOf("x"), EndOf("b") + "{}\n" + StartOf("b")},
      {"its own END, then a namespace", EndOf("a") + kListsOfNamespace, EndOf("b") + kListsOfNamespace},
      {"the markers of its neighbour", LogOf("b", "{}\n"), LogOf("a", "{}\n")},
  };
  for (const auto& c : cases) {
    const std::vector<std::string> want = {"objects: pods\n", "team/a/main: " + c.a, "team/b/main: " + c.b,
                                           std::string("objects: ") + kListsOfNamespace, "team/c/main: " + EndOf("b")};
    EXPECT_EQ(PartsOfDump("pods\n" + LogOf("a", c.a) + LogOf("b", c.b) + kListsOfNamespace + LogOf("c", EndOf("b"))),
              want)
        << c.name;
  }
}

TEST(DumpText, ReadsADumpThatWasEditedOrCut) {
  const struct {
    const char* name;
    std::string text;
    std::vector<std::string> want;
  } cases[] = {
      {"a marker in a string", "message: " + StartOf("a"), {"objects: message: " + StartOf("a"), "cut short"}},
      {"a log was removed", LogOf("b", "x\n"), {"objects: ", "team/b/main: x\n"}},
      {"objects were appended", LogOf("b", "") + "jobs", {"objects: ", "team/b/main: ", "objects: jobs"}},
      {"spaces after a marker",
       StartOf("b") + "==== END logs for container main of pod team/b ==== \r\n",
       {"objects: ", "team/b/main: "}},
      {"cut inside a log", StartOf("b") + "x", {"objects: ", "team/b/main: x", "cut short"}},
      {"cut between logs", LogOf("a", "x"), {"objects: ", "team/a/main: x", "cut short"}},
  };
  for (const auto& c : cases) EXPECT_EQ(PartsOfDump(c.text), c.want) << c.name;
}

TEST(DumpText, FindsMarkersAtAnyPlaceInItsBuffer) {
  std::mt19937 random(7);
  for (int round = 0; round < 100; ++round) {
    const std::string objects = std::string((64 << 10) - (random() % 80), 'o') + "\n";
    const std::string log((64 << 10) - (random() % 80), 'x');
    const std::vector<std::string> want = {"objects: " + objects, "team/b/main: " + log};
    ASSERT_TRUE(PartsOfDump(objects + LogOf("b", log), 1000 + (random() % 100'000)) == want) << round;
  }
}

}  // namespace
}  // namespace runlens
