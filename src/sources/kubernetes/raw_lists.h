#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/result.h"
#include "clients/kubernetes/client.h"
#include "model/batch.h"
#include "sources/decode/resource_types.h"

namespace runlens {

struct RawList {
  const ResourceType* type;
  std::string api_version;  // "batch/v1". The items of built-in kinds name neither this nor their kind.
  Collection collection;
  ByteStream* body;  // One JSON list as the server sent it, env values and all.
};

struct RawListRequest {
  std::string ns;           // Empty for all namespaces.
  std::string fallback_ns;  // Read instead where all namespaces are forbidden.
  std::stop_token stop;
  // Called for one list at a time. An error makes that collection unread.
  std::function<Result<void>(const RawList&)> on_list;
};

// Opens the list of every kind that runlens reads and the server has, and returns the coverage of all kinds.
std::vector<Coverage> ReadRawLists(const KubernetesClient& client, const RawListRequest& request);

}  // namespace runlens
