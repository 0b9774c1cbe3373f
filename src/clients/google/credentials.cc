#include "clients/google/credentials.h"

#include <filesystem>

#include "base/io/files.h"
#include "base/io/subprocess.h"
#include "base/json/json.h"
#include "base/text/strings.h"
#include "clients/google/exchange.h"
#include "clients/google/token_flows.h"

namespace runlens {
namespace {

constexpr Duration kRenewBefore = 225s;
constexpr Duration kFailureIsKept = 2s;
constexpr Duration kMetadataTimeout = 5s;

Result<GoogleIdentity> FromFile(const std::string& path, const std::string& text, const TokenRequest& request) {
  // A parser's message could quote the key.
  const Result<Json> file = Json::Parse(text);
  if (!file || !file->is_object())
    return Fail(Code::kUnauthenticated, "Google credentials {} are not a JSON object", path);
  Result<GoogleIdentity> identity = FetchToken(*file, request);
  if (!identity) return Wrap(identity.error(), "Google credentials {}", path);
  identity->project = (*file)["project_id"].string();
  identity->quota_project = (*file)["quota_project_id"].string();
  identity->is_user = (*file)["type"].string() == "authorized_user";
  return identity;
}

Result<GoogleIdentity> FromMetadataServer(const TokenRequest& request) {
  const std::string named_host = Environment("GCE_METADATA_HOST");
  const std::string base =
      fmt::format("http://{}/computeMetadata/v1/", named_host.empty() ? "169.254.169.254" : named_host);
  const HttpClient direct({.proxy = ""});
  HttpRequest get{.url = base + "instance/service-accounts/default/token",
                  .headers = {{"Metadata-Flavor", "Google"}},
                  .timeout = kMetadataTimeout,
                  .stop = request.stop};
  Result<GoogleIdentity> identity = ExchangeForJson(direct, get).and_then(IdentityOfTokenReply);
  if (!identity && identity.error().code != Code::kCancelled) {
    return Fail(Code::kUnauthenticated,
                "found no Google credentials (metadata server: {}); run `gcloud auth application-default login` or "
                "set GOOGLE_APPLICATION_CREDENTIALS",
                identity.error().message);
  }
  RETURN_IF_ERROR(identity);
  get.url = base + "project/project-id";
  identity->project = Trim(Exchange(direct, get).value_or(""));
  return identity;
}

// Empty if there is no gcloud, or it has no project.
std::string ProjectOfGcloud(const std::stop_token& stop) {
  const Subprocess gcloud{
      .command = "gcloud", .arguments = {"config", "get", "project"}, .is_quiet = true, .timeout = 30s};
  std::string project(Trim(RunForOutput(gcloud, stop).value_or("")));
  // It goes into a header. An old project's id can start with a domain: "example.com:lab".
  return project.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.:") == std::string::npos ? project : "";
}

Result<GoogleIdentity> FindIdentity(const TokenRequest& request, bool needs_project) {
  const std::string config = Environment("CLOUDSDK_CONFIG");
  const std::string gclouds_path =
      (config.empty() ? Environment("HOME") + "/.config/gcloud" : config) + "/application_default_credentials.json";
  const std::string named_path = Environment("GOOGLE_APPLICATION_CREDENTIALS");
  const bool is_named = !named_path.empty();
  const std::string& path = is_named ? named_path : gclouds_path;
  const Result<std::string> text = ReadTextFile(path);
  if (std::error_code ignored; !text && (is_named || std::filesystem::exists(path, ignored))) {
    return Fail(Code::kUnauthenticated, "read Google credentials {}: {}", path, text.error().message);
  }
  Result<GoogleIdentity> identity = text ? FromFile(path, *text, request) : FromMetadataServer(request);
  RETURN_IF_ERROR(identity);
  for (const char* variable : {"GCLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT"}) {
    if (std::string project = Environment(variable); !project.empty()) identity->project = project;
  }
  if (std::string project = Environment("GOOGLE_CLOUD_QUOTA_PROJECT"); !project.empty())
    identity->quota_project = project;
  needs_project = needs_project || (identity->is_user && identity->quota_project.empty());
  if (needs_project && identity->project.empty() && text && path == gclouds_path) {
    identity->project = ProjectOfGcloud(request.stop);
    // Otherwise the lack of a project would be kept for as long as the token.
    if (request.stop.stop_requested()) return Fail(Code::kCancelled, "cancelled");
  }
  return identity;
}

}  // namespace

Result<GoogleIdentity> GoogleCredentials::Get(const std::stop_token& stop, const std::string& rejected_token) const {
  return identity_.Get(
      [&](const Result<GoogleIdentity>& last, Duration age) {
        if (!last) return age < kFailureIsKept;
        return last->token != rejected_token && SystemNow() + kRenewBefore < last->expires_at;
      },
      [&] { return FindIdentity({scope_, stop, &renewed_}, needs_project_); }, stop);
}

}  // namespace runlens
