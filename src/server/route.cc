#include "server/route.h"

#include <utility>

namespace runlens {

std::vector<Right> RightsToEverything(const Call& /*call*/) {
  return {RightToListPods(), RightToListNodes(), RightToListClusterQueues(), RightToReadLogs()};
}

std::vector<Right> NoRights(const Call& /*call*/) { return {}; }

std::vector<Right> RightToPath(const Call& call) { return {{.verb = "get", .path = call.http.path}}; }

ServerResponse MakeResponse(std::string_view content_type, std::string body) {
  return {.headers = {{"Content-Type", std::string(content_type)}}, .body = std::move(body)};
}

Result<ServerResponse> MakeResponse(std::string_view content_type, Reply reply) {
  constexpr std::size_t kWholeBytes = std::size_t{64} << 10U;
  Result<std::string> start = ReadAtLeast(*reply, kWholeBytes);
  RETURN_IF_ERROR(start);
  if (start->size() < kWholeBytes) return MakeResponse(content_type, *std::move(start));
  ServerResponse response = MakeResponse(content_type, "");
  response.stream = Prepend(*std::move(start), std::move(reply));
  return response;
}

}  // namespace runlens
