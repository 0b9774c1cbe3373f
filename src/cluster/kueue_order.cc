#include "cluster/kueue_order.h"

#include "base/json/json.h"
#include "base/json/json_splitter.h"
#include "base/time_limit.h"
#include "clients/kubernetes/client.h"

namespace runlens {
namespace {

constexpr std::size_t kMostThatKueueGives = 100'000;
constexpr Duration kPatience = 5s;

Result<std::vector<KueuePlace>> ReadPlaces(ByteStream& body) {
  std::vector<KueuePlace> places;
  JsonSplitter splitter(body, "items");
  while (true) {
    const Result<std::optional<JsonPart>> part = splitter.Next();
    RETURN_IF_ERROR(part);
    if (!*part || (*part)->type == JsonPart::Type::kEnd) break;
    if ((*part)->type != JsonPart::Type::kElement) continue;
    const Result<Json> item = Json::Parse((*part)->json);
    RETURN_IF_ERROR(item);
    const Json& metadata = (*item)["metadata"];
    const Json& position = (*item)["positionInClusterQueue"];
    if (!position.is_integer() || position.integer() < 0) return Fail(Code::kUnavailable, "an item has no position");
    places.push_back({metadata["namespace"].string(), metadata["name"].string(), (*item)["localQueueName"].string(),
                      static_cast<std::int32_t>((*item)["priority"].integer()),
                      ParseRfc3339(metadata["creationTimestamp"].string()).value_or(Time()),
                      static_cast<std::size_t>(position.integer()) + 1});
  }
  if (!splitter.saw_array()) return Fail(Code::kUnavailable, "its reply has no items");
  return places;
}

Result<std::vector<KueuePlace>> Ask(const KubernetesClient& client, std::string_view version, const QueueName& queue,
                                    std::size_t limit, const std::stop_token& stop) {
  const std::string object =
      queue.is_local() ? fmt::format("namespaces/{}/localqueues/{}", EscapeUrl(queue.ns), EscapeUrl(queue.local_queue))
                       : "clusterqueues/" + EscapeUrl(queue.cluster_queue);
  const Result<HttpResponse> response =
      client.Get({.path = fmt::format("/apis/visibility.kueue.x-k8s.io/{}/{}/pendingworkloads", version, object),
                  .query = {{"limit", std::to_string(limit == 0 ? kMostThatKueueGives : limit)}},
                  .stop = stop});
  RETURN_IF_ERROR(response);
  return ReadPlaces(*response->body);
}

}  // namespace

Result<std::vector<KueuePlace>> AskKueueForOrder(const KubernetesClient& client, const QueueName& queue,
                                                 std::size_t limit, const std::stop_token& stop) {
  TimeLimit patience(stop);
  patience.EndAfter(kPatience);
  Result<std::vector<KueuePlace>> places = Ask(client, "v1beta2", queue, limit, patience.token());
  if (!places && places.error().code == Code::kNotFound) {
    places = Ask(client, "v1beta1", queue, limit, patience.token());
  }
  if (!places && patience.token().stop_requested())
    return Fail(Code::kUnavailable, "no reply in {}", FormatAge(kPatience));
  return places;
}

}  // namespace runlens
