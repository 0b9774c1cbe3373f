#include "activity/log_activity.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "activity/pause.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

const Time kStart = FromUnixSeconds(1'800'000'000);

// A log that is written as time passes.
class Script {
 public:
  Script& Print(std::string_view text) {
    for (const std::string_view line : Split(text, '\n')) lines_.push_back({now_, std::string(line)});
    return *this;
  }
  Script& Wait(Duration time) {
    now_ += time;
    return *this;
  }
  // "{0}" in `pattern` counts up in tens.
  Script& Repeat(std::string_view pattern, int times, Duration gap = 20s) {
    for (int i = 0; i < times; ++i) Wait(gap).Print(fmt::format(fmt::runtime(pattern), count_ += 10));
    return *this;
  }
  Script& Steps(int times = 12, Duration gap = 20s) { return Repeat("step {}/9000 loss 2.1", times, gap); }
  // Each frame is 64 bytes long.
  static std::string Frames(int first, int last, int seconds_each) {
    std::string frames;
    for (int step = first; step <= last; ++step) {
      const int elapsed = step * seconds_each;
      frames += fmt::format("\r  1%|{:16}| {:4}/9000 [{:02}:{:02}:{:02}<9:00:00, 1.00s/it]", "", step, elapsed / 3600,
                            elapsed / 60 % 60, elapsed % 60);
    }
    return frames;
  }

  LogActivity Read() const { return ReadActivity({.lines = lines_, .now = now_}); }
  bool IsHung(const ActivityLimits& limits = {}) const {
    const LogActivity activity = Read();
    const LogActivity* const logs[] = {&activity};
    const std::optional<Pause> pause = MeasurePause(logs, kStart, now_, limits);
    return pause && pause->IsHang(now_);
  }

 private:
  std::vector<PrintedLine> lines_;
  Time now_ = kStart;
  int count_ = 0;
};

std::string Shown(const LogActivity& activity) {
  if (!activity.progress) return "";
  const Progress& progress = *activity.progress;
  return fmt::format("{}/{} {}", progress.step, progress.total.value_or(0),
                     kProgressUnits[static_cast<std::size_t>(progress.unit)]);
}

TEST(ReadActivity, FindsTheCounterThatAdvances) {
  const struct {
    const char* name;
    const char* line;
    const char* want;
  } cases[] = {
      {"MaxText",
       "I0317 10:00:13.658 1253 metric_logger.py:181] completed step: {}, seconds: 0.2, total_weights: 318, loss: 12.9",
       "60/0 steps"},
      {"DeepSpeed",
       "[INFO] [logging.py:96:log_dist] [Rank 0] step={0}, skipped=7, lr=[0.001]\n[INFO] [timer.py:260:stop] "
       "epoch=0/micro_step={0}0/global_step={0}, MemAllocated=4.3GB",
       "60/0 steps"},
      {"NeMo",
       "Training epoch 0, iteration {0}/999 | lr: 1.9e-06 | global_batch_size: 128 | global_step: {0} | "
       "reduced_train_loss: 2.5",
       "60/999 steps"},
      {"MMEngine by epoch",
       "11/08 15:58:16 - mmengine - INFO - Epoch(train) [1][  {}/3862]  lr: 6.6e-05  eta: 0:10:31  memory: 597  loss: "
       "3.8",
       "60/3862 steps_in_epoch"},
      {"MMEngine by step", "11/08 15:58:16 - mmengine - INFO - Iter(train) [ {}/90000]  lr: 6.6e-05  loss: 3.8",
       "60/90000 steps"},
      {"fairseq", "2025-10-15 11:33:32 | INFO | train_inner | epoch 001:    {} / 487 loss=4.655, wps=9000",
       "60/487 steps_in_epoch"},
      {"Detectron2", "[04/15 10:00:00 d2.utils.events]:  eta: 1:02:03  iter: {}  total_loss: 1.2  max_mem: 2600M",
       "60/0 steps"},
      {"nanoGPT", "iter {}: loss 2.4, time 130.2ms, mfu 31.2%", "60/0 steps"},
      {"TensorFlow", "INFO:tensorflow:loss = 0.31, step = {} (4.2 sec)", "60/0 steps"},
      {"verl", "(TaskRunner pid=812) step:{} - global_seqlen/min:1200 - actor/pg_loss:0.01 - val/score:0.4",
       "60/0 steps"},
      {"Stable Baselines",
       "| time/              |      |\n|    fps             | 900  |\n|    total_timesteps | {}00 |", "6000/0 steps"},
      {"LightGBM", "[{}]\tvalid_0's l2: 0.24\tvalid_0's auc: 0.91", "60/0 steps"},
      {"CatBoost", "{}:\tlearn: 0.61\ttotal: 52.1ms\tremaining: 5s", "60/0 steps"},
      {"a solver", "cycle {} energy -3.20", "60/0 steps"},
      {"GROMACS", "step {}, will finish Mon Jan  4 10:00:00 2027", "60/0 steps"},
      {"logfmt", "time=2026-01-05T10:00:00Z level=info globalStep={} loss=0.2", "60/0 steps"},
      {"thousands", "Step 41,2{} of 50,000", "41260/50000 steps"},
      {"a name after the number", "trained for {} steps", "60/0 steps"},
      {"items", "Processed {}/5000 documents", "60/5000 steps"},
      {"epochs alone", "Epoch {}/200 - loss: 0.2", "60/200 epochs"},
      {"steps within known epochs", "Epoch [3/5], Step [{}/600], Loss: 0.2", "60/600 steps"},
      {"batches within known epochs", "Epoch 3/5 batch {}/600 loss 0.2", "1260/3000 steps"},
      {"YOLO", "\r  3/100  3.2G  1.2  640:  9%|#  | {0}/500 [00:{0}<01:00, 1.0it/s]", "1060/50000 steps"},
      {"a bar without a total", "\r{0}it [00:{0}, 1.00it/s]", "60/0 steps"},
      {"a bar that is called an epoch", "\rTraining Epoch:  9%|#  | {0}/188 [00:{0}<01:00, 1.0it/s]", "60/188 steps"},

      {"NCCL's channels", "worker-1:128:137 [0] NCCL INFO Channel {}/64 :    0", ""},
      {"an evaluation", "Test: [{}/196]\tLoss 0.9 Acc@1 71.2", ""},
      {"an evaluation's steps", "eval step {}/500 loss 0.2", ""},
      {"a download", "Downloaded {}/400 files", ""},
      {"git", "\rReceiving objects:  9% ({}/900), 1.2 MiB", ""},
      {"retries", "connection refused, attempt {}/100", ""},
      {"requests", "10.0.0.1 - \"GET /items/{0} HTTP/1.1\" 200 {0}", ""},
      {"a clock", "heartbeat uptime={0} time=17000000{0}", ""},
      {"a setting", "batch 32, steps: 100, seed {}", ""},
      {"skipped steps", "number of skipped iterations: {}", ""},
  };
  for (const auto& c : cases) EXPECT_EQ(Shown(Script().Repeat(c.line, 6, 10s).Read()), c.want) << c.name;
}

TEST(ReadActivity, FollowsACounterThatGoesBack) {
  const auto after = [](std::initializer_list<int> steps) {
    Script script;
    for (const int step : steps) script.Wait(10s).Print(fmt::format("step {}/9000 loss 2.1", step));
    return script.Read();
  };
  EXPECT_EQ(Shown(after({10, 10, 11, 10, 11, 12, 11})), "12/9000 steps") << "ranks that share a log";
  const LogActivity resumed = after({1600, 1700, 1800, 1900, 1100, 1200, 1300, 1400});
  EXPECT_EQ(Shown(resumed), "1400/9000 steps");
  EXPECT_EQ(resumed.progress.value().steps_per_second, 10);
}

TEST(ReadActivity, GivesThePaceAndTheEnd) {
  const Progress progress = Script().Steps(10).Wait(5s).Read().progress.value();
  EXPECT_EQ(progress.steps_per_second, 0.5);
  EXPECT_EQ(progress.last_step_at, kStart + 200s);
  EXPECT_EQ(progress.expected_end, kStart + 200s + 17800s);
}

TEST(ReadActivity, GivesNoEndForATotalThatMayBeAnEpochs) {
  EXPECT_FALSE(IsSet(Script().Repeat("Epoch [3/5], Step [{}/600], Loss: 0.2", 6).Read().progress.value().expected_end));
}

TEST(ReadActivity, DatesABarsFramesByItsOwnClock) {
  const Progress progress = Script().Print(Script::Frames(0, 100, 2)).Wait(1h).Read().progress.value();
  EXPECT_EQ(progress.last_step_at, kStart + 200s);
  EXPECT_EQ(progress.steps_per_second, 0.5);
}

TEST(ReadActivity, DoesNotDateALineThatLostItsStart) {
  const std::vector<PrintedLine> lines = {{kStart, Script::Frames(5000, 5100, 1)}};
  LogTail tail{.lines = lines, .is_first_cut = true, .now = kStart + 2h};
  EXPECT_FALSE(ReadActivity(tail).rhythm);
  EXPECT_EQ(ReadActivity(tail).progress.value().steps_per_second, 1);
  tail.last_write_at = kStart + 90min;
  EXPECT_EQ(ReadActivity(tail).rhythm.value().last_advance_at, tail.last_write_at);
}

TEST(MeasurePause, TellsAHangFromAPause) {
  constexpr const char* kRetry = "ERROR cannot read part-7: stale file handle; attempt {}, retrying";
  constexpr const char* kTraceback =
      "Traceback (most recent call last):\n  File \"a.py\", line 3\n    get()\nOSError: gone";
  const std::string held_back = (Script::Frames(0, 300, 10)).substr(0, 16384);
  const struct {
    const char* name;
    Script script;
    bool is_hung;
  } cases[] = {
      {"it stops", Script().Steps().Wait(11min), true},
      {"it has only just stopped", Script().Steps().Wait(9min), false},
      {"it logs rarely", Script().Steps(6, 40min).Wait(2h), false},
      {"it logs rarely, and stops", Script().Steps(6, 40min).Wait(4h), true},
      {"it compiles after its first steps", Script().Steps(2).Wait(3h), false},
      {"it never printed a step", Script().Print("building the model").Wait(9h), false},
      {"its first checkpoint", Script().Steps().Print("saving checkpoint").Wait(50min), false},
      {"its first checkpoint never ends", Script().Steps().Print("saving checkpoint").Wait(61min), true},
      {"a checkpoint like the last", Script().Steps().Print("saving").Wait(8min).Steps().Print("saving").Wait(20min),
       false},
      {"a checkpoint unlike the last", Script().Steps().Print("saving").Wait(1min).Steps().Print("saving").Wait(20min),
       true},
      {"a first round step", Script().Steps(50).Wait(15min), false},
      {"a long evaluation", Script().Steps().Repeat("eval batch {}/5000", 400), false},
      {"an evaluation that prints errors as numbers", Script().Steps().Repeat("test error: 0.{}", 400), false},
      {"it has done its steps", Script().Steps(899).Wait(9h), false},
      {"it says that it is done", Script().Steps().Print("Training finished").Wait(9h), false},
      {"a loop over data ends", Script().Repeat("Processed {}/125 documents", 12).Wait(9h), false},
      {"one buffer of its output has come", Script().Steps(200, 10us).Wait(1h), false},
      {"only its heartbeat goes on", Script().Steps().Repeat("heartbeat {}", 40), true},
      {"it repeats an error", Script().Steps().Repeat(kRetry, 40), true},
      {"it repeats a traceback", Script().Steps().Repeat(kTraceback, 40), true},
      {"it got over an error", Script().Steps().Repeat(kRetry, 40).Steps(1), false},
      {"it retries from the start", Script().Repeat(kRetry, 100), true},
      {"it skips bad input", Script().Repeat("ERROR cannot decode image {}", 400), false},
      {"a bar stops", Script().Print(Script::Frames(0, 300, 10)).Wait(50min + 11min), true},
      {"containerd holds a bar back", Script().Wait(54min).Print(held_back).Wait(45min), false},
      {"a bar stops behind containerd", Script().Wait(54min).Print(held_back).Wait(3h), true},
      {"a warning let a bar through",
       Script().Wait(200s).Print(Script::Frames(0, 20, 10) + "UserWarning: x").Wait(45min), false},
  };
  for (const auto& c : cases) EXPECT_EQ(c.script.IsHung(), c.is_hung) << c.name;
}

TEST(MeasurePause, TakesTheLimitThatItIsGiven) {
  EXPECT_TRUE(Script().Steps().Wait(3min).IsHung({.stall_after = 2min}));
  EXPECT_FALSE(Script().Steps().Wait(3h).IsHung({.stall_after = 4h}));
}

}  // namespace
}  // namespace runlens
