#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <random>

#include "logs/containers/container_logs.h"
#include "logs/last_lines.h"

namespace runlens {
namespace {

using Messages = std::vector<std::string>;

const Time kStart = *ParseRfc3339("2026-01-05T10:00:00Z");

class BrokenStream : public ByteStream {
 public:
  Result<std::string_view> Read() override { return Fail(Code::kUnavailable, "connection reset"); }
};

// Answers as a kubelet does: the tail is taken first, and `since` has whole seconds.
class FakeKubelet : public ContainerLogs {
 public:
  std::string Name() const override { return "fake"; }

  Result<std::unique_ptr<ByteStream>> Open(const Pod& pod, std::string_view /*container*/,
                                           const ContainerLogRequest& request) const override {
    const std::scoped_lock lock(mutex_);
    if (pod.name == "secret") return Fail(Code::kForbidden, "forbidden");
    const auto log = logs_.find({pod.name.str(), request.previous});
    if (log == logs_.end()) return Fail(Code::kNotFound, "no such log");
    const std::vector<TailLine>& lines = log->second;
    std::string text;
    for (std::size_t i = lines.size() - std::min(lines.size(), request.tail_lines.value_or(SIZE_MAX)); i < lines.size();
         ++i) {
      if (lines[i].time >= std::chrono::floor<std::chrono::seconds>(request.since)) {
        text += FormatRfc3339(lines[i].time, 9) + " " + lines[i].text + "\n";
      }
    }
    if (breaks_ == 0) return StreamOf(text, 100);
    --breaks_;
    return Prepend(text.substr(0, text.size() * 2 / 3), std::make_unique<BrokenStream>());
  }

  void Print(const std::string& pod, Duration at, const std::string& text) {
    const std::scoped_lock lock(mutex_);
    logs_[{pod, false}].push_back({kStart + at, text});
  }
  void Crash(const std::string& pod) {
    const std::scoped_lock lock(mutex_);
    logs_[{pod, true}] = logs_[{pod, false}];
  }
  void Restart(const std::string& pod) {
    const std::scoped_lock lock(mutex_);
    logs_[{pod, true}] = std::exchange(logs_[{pod, false}], {});
  }
  void BreakNext(int streams) {
    const std::scoped_lock lock(mutex_);
    breaks_ = streams;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, bool>, std::vector<TailLine>> logs_;
  mutable int breaks_ = 0;
};

RunPod Member(const std::string& name, std::int32_t restarts = 0,
              ContainerState::Phase phase = ContainerState::Phase::kRunning) {
  auto pod = std::make_shared<Pod>();
  pod->name = pod->uid = name;
  pod->spec = std::make_shared<PodSpec>(PodSpec{.containers = {{.name = "main"}}});
  pod->statuses = {{.name = "main", .state = {phase}, .restarts = restarts}};
  return {pod};
}

void Append(Messages& messages, const LogBatch& batch) {
  for (const LogRecord& record : batch.records) messages.push_back(record.message);
}

Messages ReadToEnd(LogReader& reader, Messages messages = {}) {
  while (const std::optional<LogBatch> batch = reader.Next().value()) Append(messages, *batch);
  return messages;
}

class ContainerStore : public testing::Test {
 protected:
  void Reset() {
    auto fake = std::make_unique<FakeKubelet>();
    kubelet_ = fake.get();
    store_ = StoreOfContainerLogs(std::move(fake));
    query_ = {};
  }
  void SetUp() override { Reset(); }

  // Ties, bursts, gaps, and times that step back as those of standard output and standard error do.
  Messages PrintAtRandom(std::mt19937& random) {
    constexpr Duration kSteps[] = {0ns, 0ns, 0ns, 1ns, -2ns, 40ms, 3s};
    Messages printed;
    for (const char* pod : {"a", "b", "c"}) {
      const bool restarts = random() % 2 == 0;
      const std::size_t count = 1 + (random() % 300);
      Duration at = 0s;
      for (std::size_t i = 0; i < count; ++i) {
        printed.push_back(fmt::format("{} {} {}", random() % 4 == 0 ? "ERROR" : "INFO", pod, i));
        kubelet_->Print(pod, at += kSteps[random() % std::size(kSteps)], printed.back());
        if (restarts && i == count / 2) {
          kubelet_->Restart(pod);
          at += 1s;
        }
      }
      query_.selector.pods.push_back(Member(pod, restarts ? 1 : 0));
    }
    return printed;
  }

  FakeKubelet* kubelet_ = nullptr;
  LogStorePtr store_;
  LogQuery query_;
};

TEST_F(ContainerStore, PagesGiveEachLineOnceWhileNewOnesArrive) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Reset();
    std::mt19937 random(seed);
    Messages want = PrintAtRandom(random);
    if (seed % 3 == 0) {
      query_.filter.severities = {Severity::kError};
      std::erase_if(want, [](const std::string& line) { return !line.starts_with("ERROR"); });
    }
    std::vector<LogRecord> records;
    std::string position;
    do {
      const LogPage page = store_->Page(query_, 1 + (random() % 60), position).value();
      records.insert(records.end(), page.records.begin(), page.records.end());
      position = page.next;
      kubelet_->Print("a", 1h + records.size() * 1s, "ERROR too new");
    } while (!position.empty());
    EXPECT_TRUE(std::is_sorted(records.rbegin(), records.rend(), IsEarlier)) << seed;
    Messages got;
    Append(got, {records});
    std::ranges::sort(got);
    std::ranges::sort(want);
    ASSERT_EQ(got, want) << "seed " << seed;
  }
}

TEST_F(ContainerStore, ReadingResumesAfterABrokenConnection) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Reset();
    std::mt19937 random(seed);
    Messages want = PrintAtRandom(random);
    std::erase_if(want, [](const std::string& line) { return line.find(" a ") == std::string::npos; });
    query_.filter.pod = "a";
    kubelet_->BreakNext(1);
    ASSERT_EQ(ReadToEnd(*store_->Read(query_, {})), want) << "seed " << seed;
  }
}

TEST_F(ContainerStore, ACrashedRunThatIsServedTwiceShowsOnce) {
  kubelet_->Print("a", 1s, "same");
  kubelet_->Print("a", 1s, "same");
  kubelet_->Crash("a");
  query_.selector.pods = {Member("a", 1, ContainerState::Phase::kWaiting)};
  EXPECT_EQ(ReadToEnd(*store_->Read(query_, {})), Messages({"same", "same"}));
  EXPECT_EQ(store_->Page(query_, 10, "")->records.size(), 2);
}

TEST_F(ContainerStore, OneUnreadablePodHidesNoOtherAndAloneIsAnError) {
  kubelet_->Print("a", 1s, "fine");
  query_.selector.pods = {Member("secret"), Member("a")};
  const LogPage page = store_->Page(query_, 10, "").value();
  EXPECT_EQ(page.records.size(), 1);
  EXPECT_EQ(page.problems, Messages({"read the log of secret/main: forbidden"}));
  query_.selector.pods.pop_back();
  EXPECT_EQ(store_->Page(query_, 10, "").error().code, Code::kForbidden);
  EXPECT_EQ(store_->Read(query_, {})->Next().error().code, Code::kForbidden);
}

TEST_F(ContainerStore, FollowingCatchesUpOnARestartAndANewPod) {
  for (const char* text : {"too old", "old"}) kubelet_->Print("a", 1s, text);
  query_.selector.pods = {Member("a")};
  FollowState state{query_.selector};
  const auto reader = ReadLastLines(*store_, query_, 1, [&] { return state; });
  Messages got;
  while (got.empty()) Append(got, *reader->Next().value());

  kubelet_->Print("a", 1s, "last words");
  kubelet_->Restart("a");
  kubelet_->Print("a", 2s, "again");
  kubelet_->Print("b", 3s, "new pod");
  kubelet_->BreakNext(2);
  state.selector.pods = {Member("a", 1, ContainerState::Phase::kTerminated),
                         Member("b", 0, ContainerState::Phase::kTerminated)};
  state.ended = true;
  got = ReadToEnd(*reader, got);
  std::ranges::sort(got);
  EXPECT_EQ(got, Messages({"again", "last words", "new pod", "old"}));
}

TEST_F(ContainerStore, ATailIsRawAndBounded) {
  for (const char* text : {"one", "two", "\r1%\r2%"}) kubelet_->Print("a", 1s, text);
  TailRequest request{.pod = Member("a").pod, .container = "main", .max_lines = 2};
  EXPECT_EQ(store_->Tail(request)->front().text, "two");
  request.max_bytes = 3;
  EXPECT_EQ(store_->Tail(request)->front().text, "\r2%");
  request.previous = true;
  EXPECT_EQ(store_->Tail(request).error().code, Code::kNotFound);
  request.pod = Member("secret").pod;
  EXPECT_EQ(store_->Tail(request).error().code, Code::kForbidden);
}

}  // namespace
}  // namespace runlens
