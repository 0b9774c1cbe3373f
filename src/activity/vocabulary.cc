#include "activity/vocabulary.h"
#include <unordered_map>
#include <utility>
#include <vector>
#include "base/text/strings.h"

namespace runlens {

namespace {

// A star stands for any ending.
constexpr std::pair<Senses::Sense, std::string_view> kVocabulary[] = {
    {Senses::kStep,
     "step steps timestep timesteps it itr iter iters iteration iterations batch batches update updates round "
     "rounds episode episodes"},
    {Senses::kEpoch, "epoch epochs ep"},
    {Senses::kTraining, "train* finetun* pretrain*"},
    {Senses::kMetric,
     "loss* logloss mlogloss acc accuracy ppl perplexity reward* rew rmse mse mae auc nll learn lr grad energy "
     "residual"},
    {Senses::kSideWork,
     "eval* val valid* test testing sanity download* upload* load loaded loading fetch* pull* push* install* "
     "collecting unpack* extract* resolving receiving copy* tokeniz* tokenis* map filter filtering preprocess* "
     "prepar* pars* scan* cach* prefetch* open opened opening read reading writ* sav* checkpoint* ckpt shard shards "
     "warmup warming captur* compil* autotun* build* initializ* resum* restor* skipping wait* ready joined queue* "
     "retry* retries attempt* request* http replica* migrat* sync* channel"},
    {Senses::kNoCount,
     "rank node nodes gpu gpus cuda device worker workers pid port line time timestamp ts date uptime elapsed eta "
     "seconds mem memory size seed version id skipped nan micro max logging accumulation per every best last"},
    {Senses::kBound, "total max optimization train training"},
    {Senses::kSlowPhase,
     "sav* checkpoint* ckpt eval* val valid* test testing compil* recompil* autotun* upload* download* export* "
     "generat* sampling predict* merg* load loading writ*"},
    {Senses::kError,
     "error errno exception traceback fail failed failure fatal refused unreachable unavailable unable cannot timed "
     "timeout"},
    {Senses::kRetry, "retry* retries attempt* reconnect* backoff backing again sleeping"},
    {Senses::kWarning, "warn warning"},
    {Senses::kHeartbeat, "heartbeat* keepalive alive health healthz healthcheck readyz livez"},
    {Senses::kEnd, "finished complete completed done ended stopping stopped"},
};

constexpr std::size_t kStemBytes = 3;

}  // namespace

Senses Senses::Of(std::string_view word) {
  static const auto kByStem = [] {
    std::unordered_map<std::string_view, std::vector<std::pair<std::string_view, Sense>>> by_stem;
    for (const auto& [sense, words] : kVocabulary) {
      for (const std::string_view known : Split(words, ' '))
        by_stem[known.substr(0, kStemBytes)].emplace_back(known, sense);
    }
    return by_stem;
  }();
  Senses senses;
  const auto found = kByStem.find(word.substr(0, kStemBytes));
  if (found == kByStem.end()) return senses;
  for (const auto& [known, sense] : found->second) {
    if (known.ends_with('*') ? word.starts_with(known.substr(0, known.size() - 1)) : word == known)
      senses.bits_ |= sense;
  }
  return senses;
}

}  // namespace runlens
