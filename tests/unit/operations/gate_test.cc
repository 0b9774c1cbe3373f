#include "rights/gate.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "app/wiring.h"
#include "auth/authority.h"
#include "base/text/strings.h"
#include "commands/commands.h"
#include "operations/services.h"

namespace runlens {
namespace {

constexpr std::string_view kOwn = "vision-lab";

// Grants the listed rights. One without a namespace holds in all of them.
class ListedRights final : public Authority {
 public:
  Result<Caller> Authenticate(const Fields& /*headers*/, const std::vector<std::string>& /*certificates*/,
                              const std::stop_token& /*stop*/) override {
    return Caller{.name = "someone"};
  }
  Result<void> Authorize(const Caller& caller, const Right& right, const std::stop_token& /*stop*/) override {
    if (is_down) return Fail(Code::kUnavailable, "down");
    const auto grants = [&](Right granted) {
      if (granted.ns.empty()) granted.ns = right.ns;
      return Describe(granted) == Describe(right);
    };
    if (std::ranges::none_of(rights, grants)) return Forbid(caller, right);
    return {};
  }

  std::vector<Right> rights;
  bool is_down = false;
};

std::vector<Right> EveryRight() {
  return {RightToListPods(), RightToReadLogs(), RightToListNodes(), RightToListClusterQueues()};
}

// The demo, as `runlens serve --demo --auth kubernetes` has it.
class EachOperation : public testing::Test {
 protected:
  void SetUp() override { Serve({{"demo", "true"}}); }

  void Serve(Arguments::Values settings) {
    services_ = WireServices(ServeCommand(), Arguments(std::move(settings))).value();
    services_->cluster.Fetch(AllKinds(), Scope(), {});
    services_->cluster.StartWatching({}, AllKinds());
    services_->cluster.AwaitFirstRead({});
    services_->gate.Guard(authority_);
    services_->cluster.TakeSnapshot().ForEachRun([&](const RunPtr& run) {
      runs_.push_back(run);
      return true;
    });
  }

  Result<std::string> Ask(const Operation& operation, Arguments arguments, std::string name = "someone") {
    Result<Reply> reply =
        Invoke(operation, *services_, {.caller = {.name = std::move(name)}, .arguments = std::move(arguments)});
    RETURN_IF_ERROR(reply);
    return ReadAll(**reply, SIZE_MAX);
  }

  // Questions that name nothing of another team, though some come close.
  std::vector<Arguments> Questions(const Operation& operation) const {
    std::vector<Arguments> questions;
    for (const RunPtr& run : runs_) {
      const std::string typed = run->ns == kOwn ? run->id : run->name.str().substr(1);
      if (Takes(operation, "run_id")) questions.emplace_back().Add("run_id", typed);
    }
    for (const int gpus : {1, 4, 8}) {
      if (Takes(operation, "manifest")) questions.emplace_back().Add("manifest", OwnPod(gpus));
    }
    questions.emplace_back();
    const Arguments base = questions.front();
    for (const Parameter& parameter : operation.parameters) {
      std::vector<std::string_view> values = parameter.choices;
      if (parameter.type != Parameter::Type::kString) values = {"1"};
      if (parameter.name == "name") values = {"gpu-1", "gpu-2", "gpu-3", "llm", "vision", "evals", "benchmark"};
      for (const std::string_view value : values) questions.emplace_back(base).Add(parameter.name, value);
    }
    return questions;
  }

  static std::string OwnPod(int gpus) {
    return fmt::format(R"({{apiVersion: v1, kind: Pod,
      metadata: {{name: trial, namespace: {}, labels: {{kueue.x-k8s.io/queue-name: training}}}},
      spec: {{containers: [{{name: main, resources: {{limits: {{nvidia.com/gpu: {}}}}}}}]}}}})",
                       kOwn, gpus);
  }

  Arguments PlainQuestion(const Operation& operation) const {
    if (Takes(operation, "manifest")) return Arguments(Arguments::Values{{"manifest", OwnPod(1)}});
    return Takes(operation, "run_id") ? Arguments(Arguments::Values{{"run_id", "sam-distill"}}) : Arguments();
  }

  std::set<std::string> OthersNamesIn(const std::string& text) const {
    std::set<std::string> found;
    for (const RunPtr& run : runs_) {
      for (const Text& name : {run->ns, run->name, run->uid}) {
        if (run->ns != kOwn && !name.empty() && Contains(text, name)) found.insert(name.str());
      }
    }
    return found;
  }

  static bool Takes(const Operation& operation, std::string_view name) {
    return std::ranges::count(operation.parameters, name, &Parameter::name) > 0;
  }

  std::shared_ptr<ListedRights> authority_ = std::make_shared<ListedRights>();
  std::shared_ptr<Services> services_;
  std::vector<RunPtr> runs_;
};

Code CodeOf(const Result<std::string>& answer) { return answer ? Code::kCancelled : answer.error().code; }

TEST_F(EachOperation, NamesNothingOfAnotherNamespace) {
  authority_->rights = {RightToListPods(kOwn), RightToReadLogs(kOwn), RightToListNodes(), RightToListClusterQueues()};
  for (const Operation* operation : Operations()) {
    for (const Arguments& question : Questions(*operation)) {
      const Result<std::string> answer = Ask(*operation, question);
      const std::string& text = answer ? *answer : answer.error().message;
      EXPECT_EQ(OthersNamesIn(text), std::set<std::string>()) << operation->name << ": " << text;
    }
    const Result<std::string> plain = Ask(*operation, PlainQuestion(*operation));
    EXPECT_EQ(plain.has_value(), operation->shows != Shows::kEverything) << operation->name;
  }
}

TEST_F(EachOperation, NamesThemForOneWhoMaySeeAll) {
  authority_->rights = EveryRight();
  for (const std::string_view name : {"inventory", "runs", "why", "queues", "nodes"}) {
    const Operation& operation = *FindOperation(name);
    const auto tells = [&](const Arguments& question) {
      return !OthersNamesIn(Ask(operation, question).value_or("")).empty();
    };
    EXPECT_TRUE(std::ranges::any_of(Questions(operation), tells)) << name;
  }
}

TEST_F(EachOperation, GivesATenantItsExpectedStartWithoutNamingWhomItWaitsFor) {
  Serve({{"from", "tests/data/shared-queue.yaml"}});
  const std::pair<const char*, Arguments::Values> questions[] = {
      {"why", {{"run_id", "vision-lab/workload/tune"}}},
      {"run", {{"run_id", "vision-lab/workload/tune"}}},
      {"queues", {{"name", "vision-lab/gpus"}}},
  };
  for (const auto& [name, values] : questions) {
    authority_->rights = EveryRight();
    const std::string whole = Ask(*FindOperation(name), Arguments(values)).value();
    EXPECT_TRUE(Contains(whole, R"("basis":"limits","after":"rivals/workload/pretrain")")) << whole;
    authority_->rights = {RightToListPods(kOwn), RightToReadLogs(kOwn)};
    const std::string own = Ask(*FindOperation(name), Arguments(values), "tenant").value();
    EXPECT_TRUE(Contains(own, R"("basis":"limits","after":null)")) << own;
    EXPECT_FALSE(Contains(own, "rivals") || Contains(own, "pretrain")) << own;
  }
}

TEST_F(EachOperation, RefusesACallerWithNoRights) {
  for (const Operation* operation : Operations())
    EXPECT_EQ(CodeOf(Ask(*operation, PlainQuestion(*operation))), Code::kForbidden) << operation->name;
}

TEST_F(EachOperation, RefusesWhenRightsCannotBeChecked) {
  authority_->rights = EveryRight();
  for (const Operation* operation : Operations())
    EXPECT_EQ(CodeOf(Ask(*operation, PlainQuestion(*operation), "")), Code::kInternal) << operation->name;
  authority_->is_down = true;
  for (const Operation* operation : Operations())
    EXPECT_EQ(CodeOf(Ask(*operation, PlainQuestion(*operation))), Code::kUnavailable) << operation->name;
}

TEST_F(EachOperation, ThatDoesNotSayWhatItShowsNeedsEveryRight) {
  const Operation forgetful{.name = "new",
                            .handler = [](Services&, const Request&) -> Result<Reply> { return StreamOf("{}"); }};
  for (std::size_t lacking = 0; lacking < EveryRight().size(); ++lacking) {
    authority_->rights = EveryRight();
    authority_->rights[lacking].ns = kOwn;
    EXPECT_EQ(CodeOf(Ask(forgetful, {})), Code::kForbidden) << Describe(EveryRight()[lacking]);
  }
  authority_->rights = EveryRight();
  EXPECT_EQ(Ask(forgetful, {}).value_or(""), "{}");
}

}  // namespace
}  // namespace runlens
