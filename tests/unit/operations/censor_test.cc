#include "rights/redaction.h"

#include <gtest/gtest.h>

namespace runlens {
namespace {

TEST(CensoredMessage, MasksWhatControllersSayOfOtherNamespaces) {
  const Sight sight({.runs = {.some = {{System::kKubernetes, {"mine"}}}}, .hidden = {"speech", "nvidia"}});
  const struct {
    const char* name;
    const char* message;
    const char* want;  // Null: as it is.
  } cases[] = {
      {"a namespaced name", "Preempted by speech/asr-0 on node gpu-1", "Preempted by [hidden] on node gpu-1"},
      {"a deleted namespace", "Preempted by pod gone/asr-0", "Preempted by pod [hidden]"},
      {"the kubelet's form", "admitting asr-0_speech failed", "admitting [hidden] failed"},
      {"a name and its namespace", "used by asr-0 in namespace speech", "used by [hidden] in namespace [hidden]"},
      {"a UID", "Preempted by pod 0b1f6f3e-6c1d-4a53-9d0b-7d5a1c2e3f40", "Preempted by pod [hidden]"},
      {"Kueue's paths", "due to reclamation; preemptor path: /all/asr; preemptee path: /all/ml", "due to reclamation"},
      {"one's own", "Preempted by pod mine/train-0", nullptr},
      {"a resource", "0/3 nodes are available: 3 Insufficient nvidia.com/gpu.", nullptr},
      {"an image", R"(Back-off pulling image "nvidia/cuda")", nullptr},
      {"a plain word", "the speech model did not load", nullptr},
      {"the scheduler's words", "didn't match Pod's node affinity/selector", nullptr},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(CensoredMessage(c.message, sight), c.want == nullptr ? c.message : c.want) << c.name;
    EXPECT_EQ(CensoredMessage(c.message, Sight()), c.message) << c.name;
  }
}

}  // namespace
}  // namespace runlens
