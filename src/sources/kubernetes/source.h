#pragma once

#include <memory>

#include "base/time.h"
#include "clients/kubernetes/client.h"
#include "sources/common/source.h"

namespace runlens {

struct KubernetesSourceOptions {
  bool json_only = false;  // Asks for JSON even where there is protobuf.

  // The server is asked to end each watch after this long, or up to half more. One that stays silent for
  // `watch_grace` beyond that is dead.
  Duration watch_timeout = 20s;
  Duration watch_grace = 10s;
  // The waits between attempts double from the first to the longest, and are stretched by up to a half.
  Duration first_backoff = 250ms;
  Duration longest_backoff = 5s;
  // How often a kind that is forbidden or not installed is tried again.
  Duration recheck_interval = 15s;
  // How often a watcher asks whether etcd is up. While it is down, that is `longest_backoff`.
  Duration storage_interval = 10s;
};

std::unique_ptr<Source> MakeKubernetesSource(std::shared_ptr<KubernetesClient> client,
                                             KubernetesSourceOptions options = {});

}  // namespace runlens
