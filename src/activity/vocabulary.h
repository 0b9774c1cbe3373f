#pragma once

#include <cstdint>
#include <string_view>

namespace runlens {

// What words in a log stand for. A word can have several senses, and a line has those of its words.
class Senses {
 public:
  enum Sense : std::uint16_t {
    kStep = 1U << 0U,
    kEpoch = 1U << 1U,
    kTraining = 1U << 2U,
    kMetric = 1U << 3U,     // What training measures: a loss, an accuracy.
    kSideWork = 1U << 4U,   // What has a count of its own: a download, an evaluation.
    kNoCount = 1U << 5U,    // The number that follows it, or follows the next word, counts no work.
    kBound = 1U << 6U,      // Before "steps", it says how many there will be.
    kSlowPhase = 1U << 7U,  // What can take long and print nothing.
    kError = 1U << 8U,
    kRetry = 1U << 9U,
    kWarning = 1U << 10U,
    kHeartbeat = 1U << 11U,
    kEnd = 1U << 12U,
  };

  Senses() = default;
  // `word` is in lower case.
  static Senses Of(std::string_view word);

  // Whether it has any of `senses`.
  bool Has(unsigned senses) const { return (bits_ & senses) != 0; }
  void Add(Senses more) { bits_ |= more.bits_; }
  void Remove(Sense sense) { bits_ &= ~static_cast<unsigned>(sense); }

 private:
  unsigned bits_ = 0;
};

}  // namespace runlens
