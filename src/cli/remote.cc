#include "cli/remote.h"

#include <utility>

#include "base/backoff.h"
#include "base/io/line_reader.h"
#include "base/json/json.h"
#include "base/notice.h"
#include "base/text/strings.h"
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

Result<Reply> Remote::Get(std::string_view route, const Arguments& arguments, bool open_ended,
                          const std::stop_token& stop) const {
  Result<HttpResponse> response =
      Send({.url = fmt::format("{}/api/v1/inspect/{}?{}", options_.url, route, EncodeQuery(arguments.values())),
            .timeout = open_ended ? Duration::zero() : options_.timeout,
            .stop = stop});
  RETURN_IF_ERROR(response);
  const std::string_view type = FindHeader(response->headers, "Content-Type");
  if (response->status != 200 || type.starts_with("text/html")) return Failure(RefusalOf(*response, options_));
  return std::move(response->body);
}

Result<Reply> Remote::Ask(std::string_view operation, const Arguments& arguments, const std::stop_token& stop) const {
  return Get(operation, arguments, arguments.GetBoolean("follow") || arguments.GetBoolean("stream"), stop);
}

Result<void> Remote::FollowChanges(const Arguments& arguments,
                                   const std::function<Result<void>(const ChangeEvent&)>& on_event,
                                   const std::stop_token& stop) const {
  Result<Reply> stream = Get("changes", arguments, true, stop);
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
    if (SleepFor(backoff.Next(), stop)) stream = Get("changes", arguments, true, stop);
    if (stream && !stop.stop_requested()) Notice(fmt::format("{} is back", options_.url));
  }
  return {};
}

}  // namespace runlens
