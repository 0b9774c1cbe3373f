#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <utility>
#include <vector>
#include "activity/printed_line.h"
#include "base/time.h"
#include "model/cause.h"

namespace runlens {

// What the end of one container's log says about how it died.
struct LogFinding {
  enum class Role : std::uint8_t {
    kRoot,         // It failed on its own account.
    kVictim,       // It died because a peer did, or because it was stopped from outside.
    kUnexplained,  // The log just stops, or says only that a worker was killed.
  };

  Role role = Role::kUnexplained;
  Cause cause = Cause::kApplicationError;  // For a victim, kCollectiveTimeout.
  bool is_fatal = false;                   // An exception or a crash, as opposed to an error that was merely logged.
  bool is_probable = false;                // The signature suggests the cause but does not prove it.
  bool blames_node = false;                // The node is at fault, not the run: a retry elsewhere is worth it.
  bool was_stopped = false;                // A victim of a signal from outside, not of a peer.
  bool is_refused_retry = false;           // It failed only because an earlier try had run.
  // For a sentence about the pod: "ran out of GPU memory". Empty for a plain application error.
  std::string predicate;
  // For a victim, in the plural: "NCCL watchdog timeouts".
  std::string symptom;
  std::string advice;  // One sentence, where the signature has its own remedy.

  // The one telling line, without prefixes, printable and with secrets masked. Empty if nothing was printed.
  std::string line;
  // Up to two earlier lines that explain it: the root of its chain, or the errors that led up to it.
  std::vector<std::string> lead_up;
  // The rest of its message, or what it was raised again as. With those, at most two lines.
  std::vector<std::string> sequel;
  bool is_killed_worker = false;
  bool is_followed_by_work = false;  // Steps were printed one by one after it, if only for a moment.
  std::optional<std::pair<std::int32_t, std::int32_t>> joined;  // How many of how many came to a rendezvous.
  bool is_only_last_line = false;  // No line told anything; `line` is merely the last that has content.
  Time at;                         // Of `line`.

  std::optional<std::int32_t> process_rank;        // Which of the container's processes it was, from "[rank3]:".
  std::optional<std::int64_t> last_enqueued_work;  // From NCCL's watchdog: the rank with the lowest lags behind.
  std::string peer_address;                        // The IP address or host name of the peer that a victim lost.
};

// `lines` are oldest first. An error that progress follows was survived, and does not count.
LogFinding ReadFailure(std::span<const PrintedLine> lines);

}  // namespace runlens
