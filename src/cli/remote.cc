#include "cli/remote.h"

#include <algorithm>
#include <utility>

#include "auth/fleet_authority.h"
#include "base/backoff.h"
#include "base/io/line_reader.h"
#include "base/json/json.h"
#include "base/notice.h"
#include "base/text/strings.h"
#include "cli/replies.h"
#include "net/listen_address.h"
#include "net/url.h"

namespace runlens {
namespace {

constexpr std::size_t kLongestEventBytes = std::size_t{16} << 20U;

Error RefusalOf(HttpResponse& response, const RemoteOptions& options) {
  const std::string& url = options.url;
  const Json body = ReadAll(*response.body, kLongestEventBytes).and_then(Json::Parse).value_or(Json());
  const Code code = CodeOfStatus(response.status);
  if (!body["error"].is_string() || !body["code"].is_string()) {
    return {Code::kUnavailable, fmt::format("{} answered HTTP {}; is it a runlens server?", url, response.status)};
  }
  if (code == Code::kUnauthenticated && !options.token) {
    return {code, url + " wants a token: use --remote-token-file, --remote-kube-token or RUNLENS_REMOTE_TOKEN"};
  }
  return {code, IsAboutTheQuestion(code) ? body["error"].string() : fmt::format("{}: {}", url, body["error"].string())};
}

// Returns when the stream is over, however it ended. Only `on_event` can make it fail.
Result<void> ReadEvents(ByteStream& body, const std::function<Result<void>(const ChangeEvent&)>& on_event) {
  LineReader lines(body, kLongestEventBytes);
  std::string type;
  for (auto line = lines.Next(); line && *line && (*line)->terminated; line = lines.Next()) {
    const std::string_view text = (*line)->text;
    if (text.starts_with("event:")) type = Trim(After(text, ":"));
    if (text.starts_with("data:")) RETURN_IF_ERROR(on_event({type, std::string(Trim(After(text, ":")))}));
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Remote>> Remote::Create(RemoteOptions options) {
  std::string& url = options.url;
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    return Fail(Code::kInvalid, "--remote needs a URL such as http://127.0.0.1:7878, not \"{}\"", url);
  }
  if (LoginIn(url)) return Fail(Code::kInvalid, "--remote takes no user or password in its URL");
  while (url.ends_with('/')) url.pop_back();
  const Result<Url> parsed = Url::Parse(url);
  if (!parsed) return Wrap(parsed.error(), "--remote");
  if (options.token && parsed->scheme != "https" && !IsLoopbackAuthority(parsed->Authority())) {
    return Fail(Code::kInvalid, "the token would go to {} unencrypted: use https://, or a tunnel to localhost", url);
  }
  return std::make_unique<Remote>(std::move(options));
}

Result<HttpResponse> Remote::Send(HttpRequest request) const {
  if (options_.token) {
    const std::scoped_lock lock(token_mutex_);
    const Result<std::string> token = options_.token(request.stop);
    RETURN_IF_ERROR(token);
    request.headers.emplace_back("Authorization", "Bearer " + *token);
    if (!options_.context_of_token.empty())
      request.headers.emplace_back(kTokenClusterHeader, EscapeUrl(options_.context_of_token));
  }
  // A script that outruns its rate is slowed down, not failed.
  constexpr int kMostRetries = 3;
  Result<HttpResponse> response = client_.Send(request);
  for (int retries = 0; response && response->status == 429 && retries < kMostRetries; ++retries) {
    if (!SleepFor(1s, request.stop)) break;
    response = client_.Send(request);
  }
  if (response) return response;
  if (options_.ca_pem.empty() && Contains(response.error().message, "certificate")) {
    response.error().message += "; --remote-ca-file names a private authority";
  }
  return Wrap(response.error(), "cannot reach {}", options_.url);
}

HttpRequest Remote::RequestFor(std::string_view route, const Arguments::Values& query,
                               const std::stop_token& stop) const {
  return {.url = fmt::format("{}/api/v1/inspect/{}?{}", options_.url, route, EncodeQuery(query)),
          .timeout = options_.timeout,
          .stop = stop};
}

Result<Reply> Remote::Get(std::string_view route, const Arguments& arguments, bool open_ended,
                          const std::stop_token& stop) const {
  HttpRequest request = RequestFor(route, arguments.values(), stop);
  if (open_ended) request.timeout = Duration::zero();
  return ReplyTo(std::move(request));
}

Result<Reply> Remote::ReplyTo(HttpRequest request) const {
  Result<HttpResponse> response = Send(std::move(request));
  RETURN_IF_ERROR(response);
  const std::string_view type = FindHeader(response->headers, "Content-Type");
  if (response->status != 200 || type.starts_with("text/html")) return Failure(RefusalOf(*response, options_));
  return std::move(response->body);
}

Result<Arguments> Remote::WithClusters(Arguments arguments, const std::stop_token& stop) const {
  if (options_.contexts.empty() || arguments.Has("cluster")) return arguments;
  const std::scoped_lock lock(clusters_mutex_);
  if (!clusters_) {
    const Result<Json> reply =
        Get("clusters", {}, false, stop).and_then([](const Reply& body) { return ReadReply(*body); });
    // Only a server of one cluster refuses it.
    if (!reply && reply.error().code != Code::kForbidden) return Failure(reply.error());
    const Json known = reply.value_or(Json());
    clusters_.emplace();
    for (const Json& cluster : known["clusters"].items()) clusters_->push_back(cluster["name"].string());
  }
  // A single context can be there just for its token, or for the kubectl commands that an answer suggests.
  const bool is_unknown = std::ranges::count(*clusters_, options_.contexts.front()) == 0;
  if (options_.contexts.size() == 1 && (clusters_->size() < 2 || (is_unknown && !options_.context_of_token.empty())))
    return arguments;
  for (const std::string& context : options_.contexts) arguments.Add("cluster", context);
  return arguments;
}

Result<Reply> Remote::Ask(const Operation& operation, const Arguments& given, const std::stop_token& stop) const {
  const Result<Arguments> narrowed = WithClusters(given, stop);
  RETURN_IF_ERROR(narrowed);
  const Arguments& arguments = *narrowed;
  if (operation.body.empty())
    return Get(operation.name, arguments, arguments.GetBoolean("follow") || arguments.GetBoolean("stream"), stop);
  Arguments::Values query = arguments.values();
  std::erase_if(query, [&](const auto& value) { return value.first == operation.body; });
  HttpRequest request = RequestFor(operation.name, query, stop);
  request.method = "POST";
  request.headers.emplace_back("Content-Type", "application/yaml");
  request.body = arguments.Get(operation.body);
  return ReplyTo(std::move(request));
}

Result<void> Remote::FollowChanges(const Arguments& arguments,
                                   const std::function<Result<void>(const ChangeEvent&)>& on_event,
                                   const std::stop_token& stop) const {
  const auto connect = [&] {
    return WithClusters(arguments, stop).and_then([&](const Arguments& all) {
      return Get("changes", all, true, stop);
    });
  };
  Result<Reply> stream = connect();
  if (!stop.stop_requested()) RETURN_IF_ERROR(stream);
  Backoff backoff(500ms, 10s);
  while (!stop.stop_requested()) {
    if (stream) {
      backoff.Reset();
      RETURN_IF_ERROR(ReadEvents(**stream, on_event));
      if (!stop.stop_requested()) Warn(fmt::format("lost {}; what is shown is stale until it is back", options_.url));
    } else if (IsDenial(stream.error().code)) {
      return Failure(stream.error());
    }
    if (SleepFor(backoff.Next(), stop)) stream = connect();
    if (stream && !stop.stop_requested()) Notice(fmt::format("{} is back", options_.url));
  }
  return {};
}

}  // namespace runlens
