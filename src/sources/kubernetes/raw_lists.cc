#include "sources/kubernetes/raw_lists.h"

#include <utility>

#include "sources/kubernetes/read_pass.h"
#include "sources/kubernetes/targets.h"

namespace runlens {

std::vector<Coverage> ReadRawLists(const KubernetesClient& client, const RawListRequest& request) {
  std::vector<Coverage> coverages;
  SourceRequest everything{.fallback_ns = request.fallback_ns, .stop = request.stop, .on_batch = [&](Batch batch) {
                             coverages.push_back(std::move(batch.coverage));
                           }};
  for (const ResourceType& type : ResourceTypes()) everything.needs.push_back({type.kind, request.ns});
  Discovery discovery(client);
  ReadEachOnce(everything, discovery, /*workers=*/1, [&](const Endpoint& endpoint) -> Result<DecodedList> {
    const Result<Body> body =
        OpenCollection(client, endpoint, /*json_only=*/true,
                       {.query = {{"resourceVersion", "0"}}, .stop = request.stop, .is_long = true});
    RETURN_IF_ERROR(body);
    const Target target{.type = endpoint.type, .ns = endpoint.ns};
    RETURN_IF_ERROR(request.on_list({endpoint.type, endpoint.ApiVersion(), target.collection(), body->bytes.get()}));
    return DecodedList{};
  });
  return coverages;
}

}  // namespace runlens
