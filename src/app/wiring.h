#pragma once

#include <memory>

#include "cli/command.h"
#include "cli/invocation.h"

namespace runlens {

class KubernetesClient;

// The cluster of the kubeconfig or of this pod, whatever the source is. Null if there is neither.
Result<std::shared_ptr<KubernetesClient>> OpenKubernetes(const Arguments& settings);

// The sources and stores of one cluster. Contacts nothing.
Result<std::shared_ptr<Services>> WireServices(const Command& command, const Arguments& settings);

// Whom `command` asks, by its settings. Nothing is opened or contacted until it does ask.
Result<Invocation::Wiring> Wire(const Command& command, const Arguments& settings);

}  // namespace runlens
