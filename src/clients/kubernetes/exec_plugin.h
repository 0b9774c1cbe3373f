#pragma once

#include <optional>
#include <stop_token>

#include "base/result.h"
#include "base/time.h"
#include "clients/kubernetes/access.h"
#include "clients/kubernetes/credential_checks.h"

namespace runlens {

struct IssuedCredential {
  Credential credential;
  std::optional<Time> expires_at;
};

// Runs `plugin` once. A failure is kUnauthenticated (or kCancelled), and never repeats what the plugin printed.
Result<IssuedCredential> RunExecPlugin(const ExecPlugin& plugin, const std::stop_token& stop);

}  // namespace runlens
