#include <gtest/gtest.h>

#include <set>

#include "base/io/files.h"
#include "base/json/yaml.h"
#include "base/text/strings.h"
#include "kinds/run_kind.h"

namespace runlens {
namespace {

TEST(RunKinds, TheManualNamesThoseThatAreRead) {
  const std::string manual = ReadFile("docs/runs.md").value();
  std::set<std::string_view> named;
  for (const std::string_view row : Split(Before(After(manual, "| Its state comes from |"), "\n| `"), '\n')) {
    for (const std::string_view name : Split(Before(After(row, "| "), " |"), ',')) named.insert(Trim(name));
  }
  named.erase("");
  std::set<std::string_view> read;
  for (const RunKind& kind : AllRunKinds()) {
    if (kind.schema != nullptr) read.insert(kind.name);
  }
  EXPECT_EQ(named, read);
}

TEST(RunKinds, TheChartMayReadThem) {
  const Json watched = ReadYamlFile("deploy/helm/files/watched.yaml", kSmallFileBytes).value().at(0);
  for (const RunKind& kind : AllRunKinds()) {
    const auto is_it = [&](const Json& plural) { return plural.string() == kind.plural; };
    EXPECT_EQ(std::ranges::any_of(watched[kind.group].items(), is_it), kind.schema != nullptr) << kind.name;
  }
}

TEST(RunKinds, ANamesakeInAnotherGroupHasNoneOfTheTraits) {
  EXPECT_TRUE(KindOf("apps", "StatefulSet").rolls_out);
  EXPECT_FALSE(KindOf("apps.kruise.io", "StatefulSet").rolls_out);
  EXPECT_EQ(KindAsTyped("StatefulSet", "apps.kruise.io"), "statefulset.apps.kruise.io");
}

}  // namespace
}  // namespace runlens
