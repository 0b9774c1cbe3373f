#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "logs/containers/container_reader.h"

namespace runlens {

// Merges the logs of a query's containers in time order. It holds one line of each, and a slow reader holds the
// source back, so memory does not grow with the logs.
class ContainerMerge : public LogReader {
 public:
  struct Input {
    PodContainer container;
    std::unique_ptr<ContainerReader> reader;
    bool has_failed = false;
  };

  // With `will_follow`, the readers are left ready for another pass.
  ContainerMerge(const ContainerLogs& logs, LogQuery query, bool will_follow);

  Result<std::optional<LogBatch>> Next() override;
  // Once Next has ended.
  std::vector<Input> TakeInputs() { return std::move(inputs_); }

 private:
  Result<void> Start(LogBatch& batch);
  bool IsLater(std::size_t a, std::size_t b) const { return IsEarlier(*heads_[b], *heads_[a]); }

  const ContainerLogs* logs_;
  LogQuery query_;
  bool will_follow_;
  bool has_started_ = false;
  std::vector<Input> inputs_;
  std::vector<std::optional<LogRecord>> heads_;  // The next line of each input.
  std::vector<std::size_t> heap_;                // The inputs that have one, earliest first.
};

}  // namespace runlens
