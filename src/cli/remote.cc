#include "cli/remote.h"

#include <utility>

#include "base/backoff.h"
#include "base/json.h"
#include "base/line_reader.h"
#include "base/notice.h"
#include "base/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kLongestEventBytes = std::size_t{16} << 20U;

Error RefusalOf(HttpResponse& response, std::string_view url) {
  const Json body = ReadAll(*response.body, kLongestEventBytes).and_then(Json::Parse).value_or(Json());
  const Code code = CodeOfStatus(response.status);
  if (!body["error"].is_string() || !body["code"].is_string()) {
    return {Code::kUnavailable, fmt::format("{} answered HTTP {}; is it a runlens server?", url, response.status)};
  }
  const bool is_about_the_question = code == Code::kInvalid || code == Code::kNotFound || code == Code::kAmbiguous;
  return {code, is_about_the_question ? body["error"].string() : fmt::format("{}: {}", url, body["error"].string())};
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

Result<std::unique_ptr<Remote>> Remote::Create(std::string_view url, Duration timeout) {
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    return Fail(Code::kInvalid, "--remote needs a URL such as http://127.0.0.1:7878, not \"{}\"", url);
  }
  if (Contains(Before(After(url, "://"), "/"), "@"))
    return Fail(Code::kInvalid, "--remote takes no user or password in its URL");
  while (url.ends_with('/')) url.remove_suffix(1);
  return std::make_unique<Remote>(std::string(url), timeout);
}

Result<Reply> Remote::Get(std::string_view route, const Arguments& arguments, bool open_ended,
                          const std::stop_token& stop) const {
  Result<HttpResponse> response =
      client_.Send({.url = fmt::format("{}/api/v1/inspect/{}?{}", url_, route, EncodeQuery(arguments.values())),
                    .timeout = open_ended ? Duration::zero() : timeout_,
                    .stop = stop});
  if (!response) return Wrap(response.error(), "cannot reach {}", url_);
  const std::string_view type = FindHeader(response->headers, "Content-Type");
  if (response->status != 200 || type.starts_with("text/html")) return Failure(RefusalOf(*response, url_));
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
      if (!stop.stop_requested()) Warn(fmt::format("lost {}; what is shown is stale until it is back", url_));
    } else if (stream.error().code == Code::kForbidden || stream.error().code == Code::kUnauthenticated) {
      return Failure(stream.error());
    }
    if (SleepFor(backoff.Next(), stop)) stream = Get("changes", arguments, true, stop);
    if (stream && !stop.stop_requested()) Notice(fmt::format("{} is back", url_));
  }
  return {};
}

}  // namespace runlens
