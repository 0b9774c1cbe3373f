#include "notify/sink.h"

#include <curl/curl.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/io/files.h"
#include "base/text/strings.h"
#include "net/url.h"
#include "notify/slack_message.h"

namespace runlens {
namespace {

constexpr std::string_view kSinkFormats[] = {"slack", "webhook"};
constexpr std::string_view kFilePrefix = "file:";
constexpr Duration kPostTimeout = 10s;
// Slack takes one message a second. A receiver in trouble gets no more either.
constexpr Duration kRestAfterPost = 1s;

bool HasOnly(std::string_view text, std::string_view characters) {
  return !text.empty() && text.find_first_not_of(characters) == std::string_view::npos;
}

// A reply can repeat the URL, so only a code such as Slack's "channel_is_archived" is quoted.
std::string DescribeRefusal(const HttpResponse& response, Sink::Format format) {
  constexpr std::size_t kLongestCode = 64;
  const std::string code = format == Sink::Format::kSlack ? ReadAll(*response.body, kLongestCode).value_or("") : "";
  const bool is_code = HasOnly(code, "abcdefghijklmnopqrstuvwxyz_");
  return fmt::format("it answered {}{}", response.status, is_code ? " " + code : "");
}

// For some services the host's name is the secret.
std::string WithoutHost(std::string message, const std::string& url) {
  const std::string host = Url::Parse(url).value_or(Url()).host;
  for (std::size_t at = 0; !host.empty() && (at = ToLower(message).find(host, at)) != std::string::npos; at += 3)
    message.replace(at, host.size(), "***");
  return message;
}

}  // namespace

Result<Sink> Sink::Parse(std::string_view spec) {
  Sink sink;
  std::string_view format = Before(spec, ":");
  if (Contains(format, "=")) {
    sink.ns_ = Before(format, "=");
    format = After(format, "=");
    if (!HasOnly(ToLower(sink.ns_), "abcdefghijklmnopqrstuvwxyz0123456789-"))
      return Fail(Code::kInvalid, "what comes before \"=\" must be the name of one namespace");
  }
  const auto* known = std::ranges::find(kSinkFormats, format);
  if (known == std::end(kSinkFormats))
    return Fail(Code::kInvalid, "it must be slack:URL or webhook:URL, or one of those after NAMESPACE=");
  sink.format_ = static_cast<Format>(known - std::begin(kSinkFormats));
  sink.name_ = Before(spec, ":");
  sink.target_ = After(spec, ":");
  RETURN_IF_ERROR(sink.ReadUrl());
  return sink;
}

Result<std::vector<Sink>> Sink::ParseAll(const std::vector<std::string_view>& specs) {
  std::vector<Sink> sinks;
  std::map<std::string, int> namesakes;
  for (const std::string_view spec : specs) {
    Result<Sink> sink = Parse(Trim(spec));
    if (!sink) return Wrap(sink.error(), "sink {}", sinks.size() + 1);
    if (const int number = ++namesakes[sink->name_]; number > 1) sink->name_ += fmt::format("#{}", number);
    sinks.push_back(*std::move(sink));
  }
  return sinks;
}

Result<std::string> Sink::ReadUrl() const {
  const bool is_in_file = target_.starts_with(kFilePrefix);
  // Its path is not repeated either, as a slip can put the URL there.
  const Result<std::string> text = is_in_file ? ReadTextFile(target_.substr(kFilePrefix.size())) : target_;
  if (!text) return Fail(Code::kInvalid, "the file with its URL cannot be read: {}", text.error().message);
  std::string url(Trim(*text));
  if (const Result<Url> parsed = Url::Parse(url); parsed && parsed->is_http()) return url;
  return Fail(Code::kInvalid, "{} one valid URL that begins with https:// or http://",
              is_in_file ? "its file must hold" : "it needs");
}

bool Sink::Post(std::string body, NotificationReport& report, const std::stop_token& stop) const {
  const Result<std::string> url = ReadUrl();
  const Result<HttpResponse> response = url.and_then([&](const std::string& address) {
    return client_.Send({.method = "POST",
                         .url = address,
                         .headers = {{"Content-Type", "application/json"}},
                         .body = std::move(body),
                         .timeout = kPostTimeout,
                         .stop = stop});
  });
  const bool is_taken = response && response->status >= 200 && response->status < 300;
  if (!is_taken || format_ == Format::kSlack) report.rest = kRestAfterPost;
  if (is_taken) return true;
  report.error =
      response ? DescribeRefusal(*response, format_) : WithoutHost(response.error().message, url.value_or(""));
  if (response)
    report.rest = std::max(report.rest, ParseRetryAfter(FindHeader(response->headers, "Retry-After"), SystemNow()));
  return false;
}

NotificationReport Sink::Deliver(std::vector<Notification> notifications, const std::stop_token& stop) const {
  NotificationReport report{.sink = name_};
  if (format_ == Format::kSlack) {
    std::vector<Json> events;
    events.reserve(notifications.size());
    for (const Notification& notification : notifications)
      events.push_back(Json::Parse(notification.event).value_or(Json()));
    (Post(SlackMessage(events), report, stop) ? report.delivered : report.failed) = std::move(notifications);
    return report;
  }
  const auto deadline = std::chrono::steady_clock::now() + kPostTimeout;
  for (Notification& notification : notifications) {
    (Post(notification.event, report, stop) ? report.delivered : report.failed).push_back(std::move(notification));
    if (!report.failed.empty() || std::chrono::steady_clock::now() > deadline) break;
  }
  return report;
}

Duration ParseRetryAfter(std::string_view header, Time now) {
  const std::optional<std::int64_t> seconds = ParseInteger(header);
  const Duration wait =
      seconds ? SecondsToDuration(*seconds) : FromUnixSeconds(curl_getdate(std::string(header).c_str(), nullptr)) - now;
  return std::clamp<Duration>(wait, 0s, 1h);
}

}  // namespace runlens
