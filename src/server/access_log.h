#pragma once

#include <memory>
#include <string>
#include <thread>

#include "base/result.h"
#include "base/time.h"
#include "server/reply_record.h"

namespace runlens {

// Writes a line for each reply, on a thread of its own. What a stalled destination does not take is dropped and
// counted. Thread-safe.
class AccessLog {
 public:
  // "stderr", "stdout", or a file to append to, which can be rotated by renaming it.
  static Result<std::unique_ptr<AccessLog>> Open(std::string destination);
  explicit AccessLog(std::string destination);
  AccessLog(const AccessLog&) = delete;
  AccessLog& operator=(const AccessLog&) = delete;
  ~AccessLog();

  void Add(const ReplyRecord& record);

 private:
  class Backlog;

  std::shared_ptr<Backlog> backlog_;
  std::thread writer_;
};

}  // namespace runlens
