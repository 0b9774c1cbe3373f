#include <map>

#include "base/json.h"
#include "base/json_writer.h"
#include "base/strings.h"
#include "operations/parameter_schema.h"
#include "server/routes.h"

namespace runlens {
namespace {

constexpr std::string_view kRefusal = R"({
  "description": "A refusal.",
  "content": {"application/json": {"schema": {
    "type": "object",
    "required": ["error", "code"],
    "properties": {"error": {"type": "string", "description": "For people."},
                   "code": {"type": "string", "description": "Stable, for programs."}}}}}})";

void WriteParameter(JsonWriter& json, const Route& route, const Parameter& parameter) {
  const bool in_path = Contains(route.path, fmt::format("{{{}}}", parameter.name));
  json.BeginObject().Field("name", parameter.name).Field("in", in_path ? "path" : "query");
  json.Field("description", parameter.help).Field("required", parameter.required || in_path).Key("schema");
  WriteSchemaFields(json.BeginObject(), parameter);
  json.EndObject().EndObject();
}

void WriteOperation(JsonWriter& json, const Route& route) {
  json.Key(ToLower(route.method)).BeginObject().Field("description", route.help);
  if (route.is_public) json.Key("security").Raw("[]");
  json.Key("parameters").BeginArray();
  for (const Parameter& parameter : route.parameters) WriteParameter(json, route, parameter);
  json.EndArray().Key("responses").BeginObject();
  json.Key("200").BeginObject().Field("description", "The answer.").Key("content").BeginObject();
  json.Key(route.content_type).BeginObject().Key("schema").Raw(route.reply_schema).EndObject();
  json.EndObject().EndObject();
  json.Key("default").Raw(R"({"$ref": "#/components/responses/Refusal"})");
  json.EndObject().EndObject();
}

std::string Describe(const std::vector<Route>& routes, bool needs_token) {
  std::map<std::string_view, std::vector<const Route*>> by_path;
  for (const Route& route : routes) {
    if (!route.help.empty()) by_path[route.path].push_back(&route);
  }
  JsonWriter json;
  json.BeginObject().Field("openapi", "3.1.0").Key("info").Raw(R"({"title": "runlens", "version": "v1"})");
  if (needs_token) json.Key("security").Raw(R"([{"token": []}])");
  json.Key("paths").BeginObject();
  for (const auto& [path, methods] : by_path) {
    json.Key(path).BeginObject();
    for (const Route* route : methods) WriteOperation(json, *route);
    json.EndObject();
  }
  json.EndObject().Key("components").BeginObject().Key("schemas").Raw(SharedSchemas());
  json.Key("responses").BeginObject().Key("Refusal").Raw(kRefusal).EndObject();
  json.Key("securitySchemes").Raw(R"({"token": {"type": "http", "scheme": "bearer"}})");
  return json.EndObject().EndObject().Take();
}

}  // namespace

Route OpenApiRoute(const std::vector<Route>& routes, const ServerOptions& options) {
  // The schemas are laid out for their source files; parsing compacts them, and catches a broken one.
  const Result<std::string> document = Json::Parse(Describe(routes, options.authority != nullptr)).map(&Json::Dump);
  const auto answer = [document](const Call& /*call*/) -> Result<ServerResponse> {
    if (!document) return Fail(Code::kInternal, "a reply's schema is not JSON: {}", document.error().message);
    return MakeResponse(kJsonType, *document + "\n");
  };
  return {
      .path = "/openapi.json", .answer = answer, .rights = [](const Call& /*call*/) { return std::vector<Right>(); }};
}

}  // namespace runlens
