#include <algorithm>
#include <map>

#include "base/json/json.h"
#include "base/json/json_writer.h"
#include "base/text/strings.h"
#include "operations/parameter_schema.h"
#include "server/refusal.h"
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

constexpr std::string_view kStatusRefusal = R"({
  "description": "A refusal, as a Kubernetes Status.",
  "content": {"application/json": {"schema": {
    "type": "object",
    "required": ["kind", "message", "reason", "code"],
    "properties": {"kind": {"const": "Status"}, "message": {"type": "string"}, "reason": {"type": "string"},
                   "code": {"type": "integer"}}}}}})";

// OpenAPI has no segment that stands for all the rest.
std::string TemplateOf(const Route& route) {
  return route.path.ends_with("...}") ? std::string(Before(route.path, "...}")) + "}" : route.path;
}

// With those of its path that it does not declare. The names point into `route`.
std::vector<Parameter> ParametersOf(const Route& route) {
  std::vector<Parameter> parameters = route.parameters;
  for (std::string_view rest = route.path; Contains(rest, "{"); rest = After(rest, "}")) {
    const std::string_view name = Before(Before(After(rest, "{"), "}"), "...");
    if (std::ranges::count(parameters, name, &Parameter::name) == 0) parameters.push_back({name});
  }
  return parameters;
}

void WriteParameter(JsonWriter& json, const Route& route, const Parameter& parameter) {
  const bool in_path = Contains(TemplateOf(route), fmt::format("{{{}}}", parameter.name));
  json.BeginObject().Field("name", parameter.name).Field("in", in_path ? "path" : "query");
  json.Field("description", parameter.help).Field("required", parameter.required || in_path).Key("schema");
  WriteSchemaFields(json.BeginObject(), parameter);
  json.EndObject().EndObject();
}

void WriteOperation(JsonWriter& json, const Route& route) {
  json.Key(ToLower(route.method)).BeginObject().Field("description", route.help);
  if (route.is_public) json.Key("security").Raw("[]");
  json.Key("parameters").BeginArray();
  for (const Parameter& parameter : ParametersOf(route)) WriteParameter(json, route, parameter);
  json.EndArray();
  if (!route.request_schema.empty()) {
    json.Key("requestBody").BeginObject().Field("required", true).Key("content").BeginObject();
    json.Key(route.request_type)
        .BeginObject()
        .Key("schema")
        .Raw(route.request_schema)
        .EndObject()
        .EndObject()
        .EndObject();
  }
  json.Key("responses").BeginObject();
  json.Key("200").BeginObject().Field("description", "The answer.").Key("content").BeginObject();
  json.Key(route.content_type).BeginObject().Key("schema").Raw(route.reply_schema).EndObject();
  for (const std::string_view type : route.other_content_types) json.Key(type).Raw(R"({"schema": {"type": "string"}})");
  json.EndObject().EndObject();
  json.Key("default").BeginObject();
  json.Field("$ref", IsKubernetesPath(route.path) ? "#/components/responses/Status" : "#/components/responses/Refusal")
      .EndObject();
  json.EndObject().EndObject();
}

std::string Describe(const Route& own, const std::vector<Route>& routes, bool needs_token) {
  std::map<std::string, std::vector<const Route*>> by_path{{own.path, {&own}}};
  for (const Route& route : routes) by_path[TemplateOf(route)].push_back(&route);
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
  json.Key("responses").BeginObject().Key("Refusal").Raw(kRefusal).Key("Status").Raw(kStatusRefusal).EndObject();
  json.Key("securitySchemes").Raw(R"({"token": {"type": "http", "scheme": "bearer"}})");
  return json.EndObject().EndObject().Take();
}

}  // namespace

Route OpenApiRoute(const std::vector<Route>& routes, const ServerOptions& options) {
  Route own{.path = "/openapi.json",
            .rights = NoRights,
            .help = "This description.",
            .reply_schema = R"({"type": "object", "required": ["openapi", "info", "paths"]})"};
  // The schemas are laid out for their source files; parsing compacts them, and catches a broken one.
  const Result<std::string> document =
      Json::Parse(Describe(own, routes, options.authority != nullptr)).map(&Json::Dump);
  own.answer = [document](const Call& /*call*/) -> Result<ServerResponse> {
    if (!document) return Fail(Code::kInternal, "a reply's schema is not JSON: {}", document.error().message);
    return MakeResponse(kJsonType, *document + "\n");
  };
  return own;
}

}  // namespace runlens
