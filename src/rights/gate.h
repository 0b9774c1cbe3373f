#pragma once

#include <chrono>
#include <memory>
#include <string_view>
#include <utility>

#include "base/io/byte_stream.h"
#include "inventory/visibility.h"
#include "rights/access.h"
#include "rights/known_namespaces.h"

namespace runlens {

class Authority;
struct Right;

// How often an open stream asks again. The answers come from the authority's cache in between.
inline constexpr std::chrono::seconds kRecheckInterval{1};

// Turns a caller's rights into what they may see. Invoke and the change stream ask it before each answer, and again
// while they send. Thread-safe once it is wired. It blocks on the network, so hold no snapshot while you ask.
class Gate {
 public:
  explicit Gate(const Cluster& cluster) : cluster_(&cluster), known_(cluster) {}

  // From now on each caller needs a name, and the rights that `authority` gives it.
  void Guard(std::shared_ptr<Authority> authority) { authority_ = std::move(authority); }
  bool IsGuarded() const { return authority_ != nullptr; }
  // Names more namespaces to ask about than the cluster has now, such as those of stored runs.
  void AlsoAskAbout(KnownNamespaces::More more) { known_.Add(std::move(more)); }

  // kForbidden if the caller may see nothing of what they ask for, or not the namespace that they name.
  Result<Visibility> Admit(const Access& access) const;
  // Fails if the caller has since lost a right that `visibility` rests on.
  Result<void> Recheck(const Access& access, const Visibility& visibility) const;
  // Whether the authority says that `caller` lacks `right`. False if it cannot be asked, so this guards nothing.
  bool Denies(const Caller& caller, const Right& right, const std::stop_token& stop) const;

 private:
  Result<void> AddRuns(const Access& access, Visibility::Grants& grants) const;
  Result<void> AddLogs(const Access& access, Visibility::Grants& grants) const;
  Result<void> CheckEnough(const Access& access, const Visibility::Grants& grants) const;

  const Cluster* cluster_;
  mutable KnownNamespaces known_;
  std::shared_ptr<Authority> authority_;
};

// Makes `reply` break off once its caller has lost a right. `gate` must outlive it.
std::unique_ptr<ByteStream> KeepGuarding(const Gate& gate, Access access, Visibility visibility,
                                         std::unique_ptr<ByteStream> reply);

// kForbidden, naming the right, unless `visibility` has the logs of that namespace.
Result<void> CheckMayReadLogs(const Caller& caller, const Visibility& visibility, System system, std::string_view ns);

}  // namespace runlens
