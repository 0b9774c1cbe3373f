#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/json/json.h"
#include "base/result.h"
#include "base/time.h"
#include "clients/kubernetes/client.h"
#include "sources/decode/wire.h"

// The requests that read a collection. An error gives the cause alone, in the same words for every collection.
namespace runlens {

struct Endpoint {
  const ResourceType* type = nullptr;
  std::string_view version;  // One of `type->versions`.
  std::string ns;

  // "v1", "batch/v1"
  std::string ApiVersion() const;
  std::string Path() const;
};

struct Body {
  Encoding encoding = Encoding::kJson;
  std::unique_ptr<ByteStream> bytes;
};

// Starts a list or a watch. `request` brings all but the path, the media types and the type's field selector.
Result<Body> OpenCollection(const KubernetesClient& client, const Endpoint& endpoint, bool json_only,
                            ApiRequest request);

// A small reply, whole.
Result<Json> GetJson(const KubernetesClient& client, const ApiRequest& request);

struct ListOptions {
  bool json_only = false;
  bool consistent = false;  // Or else whatever the server has cached, in one body.
  std::stop_token stop;
  std::function<void(std::size_t)> on_progress;
  // The API server cuts any request after a minute. A list that breaks off although items still came after this long
  // would do so again, and is read in pages instead.
  Duration slow_after = 20s;
  bool is_long = true;                        // As in ApiRequest.
  std::function<void(std::size_t)> on_bytes;  // Optional: so many more have been read, and unpacked.
};

// The whole collection, or an error: never a part of it.
Result<DecodedList> List(const KubernetesClient& client, const Endpoint& endpoint, const ListOptions& options);

// What List asks first, unless it is consistent.
ApiRequest CachedListRequest(const Endpoint& endpoint, const ListOptions& options);

using Lister = std::function<Result<DecodedList>(const Endpoint&)>;

struct Listing {
  Endpoint endpoint;
  DecodedList list;
};

// Whether `error` is the fault of one version: any but the stored one fails while its conversion webhook is down.
bool OtherVersionMayAnswer(const Error& error);
// Lists `type` at the first of `versions` that answers. Nothing if it is not installed.
Result<std::optional<Listing>> ListAnyVersion(const ResourceType& type, const std::vector<std::string_view>& versions,
                                              const std::string& ns, const Lister& list);

// `error` as a reason why a collection is unread or stale.
Error CoverageError(Error error);

}  // namespace runlens
