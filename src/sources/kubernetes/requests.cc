#include "sources/kubernetes/requests.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/io/metered_stream.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::string_view kProtobuf = "application/vnd.kubernetes.protobuf";
constexpr std::string_view kPageSize = "2000";

// The authorizer's message names the collection, which the coverage does already. Any other refusal, such as
// one to impersonate, keeps its words.
Error Shortened(Error error) {
  if (error.code != Code::kForbidden) return error;
  const bool is_watch = Contains(error.message, "cannot watch resource");
  if (!is_watch && !Contains(error.message, "cannot list resource") && !Contains(error.message, "cannot get path")) {
    return error;
  }
  if (Contains(error.message, "\"system:anonymous\"")) return {error.code, "forbidden to a caller without credentials"};
  return {error.code, is_watch ? "forbidden to watch" : "forbidden"};
}

Fields CachedQuery() { return {{"resourceVersion", "0"}}; }

ApiRequest PageRequest(const ListOptions& options, Fields query) {
  return {.query = std::move(query), .stop = options.stop, .is_long = options.is_long};
}

ApiRequest AddressedTo(const Endpoint& endpoint, bool json_only, ApiRequest request) {
  request.path = endpoint.Path();
  if (endpoint.type->has_protobuf && !json_only) request.accept = fmt::format("{},application/json", kProtobuf);
  if (!endpoint.type->field_selector.empty())
    request.query.emplace_back("fieldSelector", endpoint.type->field_selector);
  return request;
}

Result<DecodedList> ListPage(const KubernetesClient& client, const Endpoint& endpoint, const ListOptions& options,
                             Fields query) {
  Result<Body> body = OpenCollection(client, endpoint, options.json_only, PageRequest(options, std::move(query)));
  RETURN_IF_ERROR(body);
  MeteredStream bytes(std::move(body->bytes), [&](std::size_t size) {
    if (options.on_bytes) options.on_bytes(size);
    return Result<void>();
  });
  return DecodeList(*endpoint.type, body->encoding, bytes, options.on_progress);
}

Result<DecodedList> ListPages(const KubernetesClient& client, const Endpoint& endpoint, const ListOptions& options,
                              const Fields& first_query) {
  Result<DecodedList> list = ListPage(client, endpoint, options, first_query);
  while (list && !list->continue_token.empty()) {
    Result<DecodedList> page =
        ListPage(client, endpoint, options, {{"limit", std::string(kPageSize)}, {"continue", list->continue_token}});
    RETURN_IF_ERROR(page);
    if (page->continue_token == list->continue_token) return Fail(Code::kUnavailable, "the server repeats one page");
    std::ranges::move(page->objects, std::back_inserter(list->objects));
    std::ranges::move(page->skipped, std::back_inserter(list->skipped));
    list->continue_token = std::move(page->continue_token);
  }
  return list;
}

}  // namespace

Result<Json> GetJson(const KubernetesClient& client, const ApiRequest& request) {
  constexpr std::size_t kMostReplyBytes = std::size_t{64} << 20U;
  const Result<HttpResponse> response = client.Get(request);
  RETURN_IF_ERROR(response);
  return ReadAll(*response->body, kMostReplyBytes).and_then(Json::Parse);
}

std::string Endpoint::ApiVersion() const {
  return type->group.empty() ? std::string(version) : fmt::format("{}/{}", type->group, version);
}

std::string Endpoint::Path() const {
  const std::string_view in = type->fixed_ns.empty() ? ns : type->fixed_ns;
  return fmt::format("/{}/{}{}/{}", type->group.empty() ? "api" : "apis", ApiVersion(),
                     in.empty() ? "" : "/namespaces/" + EscapeUrl(in), type->plural);
}

Result<Body> OpenCollection(const KubernetesClient& client, const Endpoint& endpoint, bool json_only,
                            ApiRequest request) {
  Result<HttpResponse> response = client.Get(AddressedTo(endpoint, json_only, std::move(request)));
  if (!response) return Failure(Shortened(response.error()));
  const std::string_view content_type = FindHeader(response->headers, "Content-Type");
  if (content_type.starts_with("text/html")) {
    return Fail(Code::kUnavailable, "the server answered with a web page, not with the Kubernetes API");
  }
  return Body{content_type.starts_with(kProtobuf) ? Encoding::kProtobuf : Encoding::kJson, std::move(response->body)};
}

Result<DecodedList> List(const KubernetesClient& client, const Endpoint& endpoint, const ListOptions& options) {
  if (!options.consistent) {
    const auto slow_at = std::chrono::steady_clock::now() + options.slow_after;
    bool is_slow = false;
    ListOptions timed = options;
    timed.on_progress = [&](std::size_t objects) {
      is_slow = std::chrono::steady_clock::now() >= slow_at;
      if (options.on_progress) options.on_progress(objects);
    };
    Result<DecodedList> cached = ListPages(client, endpoint, timed, CachedQuery());
    if (cached || !is_slow || options.stop.stop_requested()) return cached;
  }
  Result<DecodedList> list = ListPages(client, endpoint, options, {{"limit", std::string(kPageSize)}});
  // The snapshot ran out between two pages, and might again: start over in one piece.
  if (!list && list.error().code == Code::kExpired) return ListPages(client, endpoint, options, {});
  return list;
}

ApiRequest CachedListRequest(const Endpoint& endpoint, const ListOptions& options) {
  return AddressedTo(endpoint, options.json_only, PageRequest(options, CachedQuery()));
}

bool OtherVersionMayAnswer(const Error& error) {
  return error.code == Code::kNotFound || Contains(error.message, "conversion webhook") ||
         Contains(error.message, "storage is (re)initializing");
}

Result<std::optional<Listing>> ListAnyVersion(const ResourceType& type, const std::vector<std::string_view>& versions,
                                              const std::string& ns, const Lister& list) {
  std::optional<Error> failure;
  for (const std::string_view version : versions) {
    Endpoint endpoint{&type, version, ns};
    Result<DecodedList> listed = list(endpoint);
    if (listed) return Listing{std::move(endpoint), *std::move(listed)};
    // A 404 for pods means a wrong path prefix, and not that there are none.
    if (listed.error().code != Code::kNotFound || type.always_served) failure = listed.error();
    if (!OtherVersionMayAnswer(listed.error())) break;
  }
  if (failure) return Failure(*failure);
  return std::nullopt;
}

Error CoverageError(Error error) {
  // What the server sent or refused is not the user's bad input.
  if (IsAboutTheQuestion(error.code)) error.code = Code::kUnavailable;
  return Shortened(std::move(error));
}

}  // namespace runlens
