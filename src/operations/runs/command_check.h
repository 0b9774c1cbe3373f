#pragma once

#include <future>
#include <map>

#include "model/verdict.h"
#include "operations/operation.h"

namespace runlens {

// Keeps a verdict from advising commands that the caller may not run. It asks Kubernetes once for each permission, and
// only for those that a command needs. A command stays if Kubernetes cannot be asked. Not thread-safe.
class CommandCheck {
 public:
  // Both must outlive it.
  CommandCheck(const Services& services, const Request& request) : services_(&services), request_(&request) {}

  // Starts asking about the commands of `draft`, so that the reviews run beside other reads. Does not block.
  void Start(const Verdict& draft);
  // `verdict`, with advice on whom to ask in place of each command that is denied. Can block on the network.
  Verdict Apply(Verdict verdict);

 private:
  bool IsDenied(const Permission& permission) const;

  const Services* services_;
  const Request* request_;
  std::map<Permission, std::shared_future<bool>> is_denied_;
};

}  // namespace runlens
