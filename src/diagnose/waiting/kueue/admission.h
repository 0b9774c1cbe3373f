#pragma once

#include "diagnose/inquiry.h"

namespace runlens {

// A Workload that Kueue has not let run, and the queues that it names.
struct Applicant {
  Inquiry& inquiry;
  const Workload& workload;
  const LocalQueue* local_queue = nullptr;  // Null if it is missing or unread; and so is the other.
  const ClusterQueue* cluster_queue = nullptr;
  Text cluster_queue_name;  // Can be known without the object.

  // Its ClusterQueue's, or else its LocalQueue's.
  Phrase NameQueue() const;
  // Why Kueue last refused it quota. It can be stale, and is empty if it never tried.
  const Condition& refusal() const;
  // Whether admission fair sharing orders its queue.
  bool is_ordered_by_usage() const;
  // A verdict that blames its ClusterQueue.
  Verdict Blame(Cause cause, Phrase reason, std::string_view state, const Phrase& detail) const;
  // "2nd of 4". Empty if its place is not known.
  std::string Place() const;
  // The same after a semicolon, to end a reason with.
  Phrase PlaceAside() const;
};

// Why Kueue holds the run back, if it does.
std::optional<Verdict> AwaitsAdmission(Inquiry& inquiry);

// Adds that Kueue may be down, if it has owed the run an answer `since` over a minute ago, and has served nobody since.
void SuspectKueue(const Inquiry& inquiry, Time since, Verdict& verdict);

}  // namespace runlens
