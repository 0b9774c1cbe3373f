#include "operations/runs/command_check.h"

#include "auth/authority.h"
#include "cluster/own_permissions.h"
#include "operations/services.h"

namespace runlens {

void CommandCheck::Start(const Verdict& draft) {
  for (const Step& step : draft.next_steps) {
    if (!step.needs || is_denied_.contains(*step.needs)) continue;
    is_denied_[*step.needs] = std::async(std::launch::async, &CommandCheck::IsDenied, this, *step.needs);
  }
}

Verdict CommandCheck::Apply(Verdict verdict) {
  Start(verdict);
  for (Step& step : verdict.next_steps) {
    if (step.needs && is_denied_.at(*step.needs).get()) step = Step(step.if_denied, step.lasts);
  }
  return verdict;
}

bool CommandCheck::IsDenied(const Permission& permission) const {
  if (!services_->gate.IsGuarded()) return IsDeniedToOwnUser(services_->cluster, permission, request_->stop);
  const Right right{.verb = permission.verb,
                    .group = permission.group,
                    .resource = permission.resource,
                    .subresource = permission.subresource,
                    .ns = permission.ns,
                    .name = permission.name};
  return services_->gate.Denies(request_->caller, right, request_->stop);
}

}  // namespace runlens
