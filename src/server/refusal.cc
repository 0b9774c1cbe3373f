#include "server/refusal.h"

#include <algorithm>

#include "base/json/json_writer.h"
#include "server/route.h"

namespace runlens {
namespace {

struct StatusRow {
  int status;
  std::string_view kubernetes_reason;
  std::string_view code;  // Where HTTP is more exact than the error's own code.
};

constexpr StatusRow kStatuses[] = {
    {400, "BadRequest"},
    {401, "Unauthorized"},
    {403, "Forbidden"},
    {404, "NotFound"},
    {405, "MethodNotAllowed", "method_not_allowed"},
    {408, "Timeout", "too_slow"},
    {409, "Conflict"},
    {410, "Expired"},
    {413, "RequestEntityTooLarge", "too_large"},
    {429, "TooManyRequests"},
    {431, "RequestEntityTooLarge", "too_large"},
    {503, "ServiceUnavailable"},
};

}  // namespace

ServerResponse MakeRefusal(std::string_view path, int status, const Error& error, std::string_view details) {
  const auto* found = std::ranges::find(kStatuses, status, &StatusRow::status);
  const StatusRow row = found == std::end(kStatuses) ? StatusRow{status, "InternalError"} : *found;
  JsonWriter json;
  json.BeginObject();
  if (IsKubernetesPath(path)) {
    json.Field("kind", "Status").Field("apiVersion", "v1").Key("metadata").Raw("{}").Field("status", "Failure");
    json.Field("message", error.message).Field("reason", row.kubernetes_reason).Field("code", status);
    if (!details.empty()) json.Key("details").Raw(details);
  } else {
    json.Field("error", error.message).Field("code", row.code.empty() ? CodeName(error.code) : row.code);
  }
  ServerResponse response = MakeResponse(kJsonType, json.EndObject().Take() + "\n");
  response.status = status;
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 429) response.headers.emplace_back("Retry-After", "1");
  return response;
}

}  // namespace runlens
