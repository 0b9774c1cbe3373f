#include "server/dashboard.h"

#include <cstdlib>

#include "base/io/subprocess.h"
#include "base/notice.h"
#include "base/text/strings.h"
#include "server/routes.h"

namespace runlens {
namespace {

constexpr std::string_view kPageType = "text/html; charset=utf-8";
// With Trusted Types and no policy for them, the browser itself refuses to turn any string into markup.
constexpr std::string_view kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types 'none'";

struct AssetType {
  std::string_view suffix;
  std::string_view content_type;
  std::string_view caching = "max-age=31536000, immutable";  // Its name holds a hash of its content.
};

constexpr AssetType kAssetTypes[] = {
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
    {".woff2", "font/woff2"},
    {".txt", "text/plain; charset=utf-8", "no-cache"},
};

Result<ServerResponse> DashboardPage(const Call& /*call*/) {
  ServerResponse response = MakeResponse(kPageType, std::string(DashboardFolder().Find("index.html").value_or("")));
  response.headers.emplace_back("Content-Security-Policy", kPagePolicy);
  return response;
}

Result<ServerResponse> DashboardAsset(const Call& call) {
  const std::string path = fmt::format("assets/{}", call.path.Get("name"));
  const std::optional<std::string_view> bytes = DashboardFolder().Find(path);
  for (const AssetType& type : kAssetTypes) {
    if (!bytes || !path.ends_with(type.suffix)) continue;
    ServerResponse response = MakeResponse(type.content_type, std::string(*bytes));
    response.headers.emplace_back("Cache-Control", type.caching);
    return response;
  }
  return Fail(Code::kNotFound, "this version of the dashboard has no {}; load its page again", path);
}

}  // namespace

// They hold nothing of the cluster, and the page must load before it can ask for a token.
std::vector<Route> DashboardRoutes(Fleet& /*fleet*/, const ServerOptions& /*options*/) {
  return {
      {.path = "/", .answer = DashboardPage, .is_public = true, .help = "The dashboard.", .content_type = "text/html"},
      {.path = "/assets/{name}",
       .answer = DashboardAsset,
       .is_public = true,
       .help = "A file that the dashboard's page names.",
       .content_type = "text/plain",
       .other_content_types = {"text/javascript", "text/css", "image/svg+xml", "font/woff2"}},
  };
}

void OpenInBrowser(std::string url, const std::stop_token& stop) {
  for (const std::string_view every_address : {"//0.0.0.0:", "//[::]:"}) {
    if (Contains(url, every_address)) url.replace(url.find(every_address), every_address.size(), "//localhost:");
  }
  const char* chosen = std::getenv("BROWSER");
  const std::string program = chosen != nullptr && *chosen != '\0' ? chosen : "xdg-open";
  // In the background, because a browser that was not yet running stays for as long as its window.
  const Subprocess opener{
      .command = "/bin/sh",
      .arguments = {"-c", R"(command -v "$0" >/dev/null && { "$0" "$1" >/dev/null & })", program, url},
      .timeout = 10s};
  if (!RunForOutput(opener, stop)) Warn(fmt::format("--open: cannot run {}; open {} yourself", program, url));
}

}  // namespace runlens
