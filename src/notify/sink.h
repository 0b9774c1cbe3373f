#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "net/http_client.h"
#include "notify/ledger.h"

namespace runlens {

// Where notifications go. Its URL is a secret, which is in nothing that it returns. Thread-safe.
class Sink {
 public:
  enum class Format : std::uint8_t { kSlack, kWebhook };

  // Each is "[NAMESPACE=]slack:URL" or "[NAMESPACE=]webhook:URL", with "file:PATH" for a URL that is in a file.
  static Result<std::vector<Sink>> ParseAll(const std::vector<std::string_view>& specs);

  // "slack", "vision=webhook", and "slack#2" for the second of its kind. It stays when the URL changes.
  const std::string& name() const { return name_; }
  // The namespace that is routed to it. Empty if it takes all that are routed nowhere.
  const std::string& ns() const { return ns_; }
  Format format() const { return format_; }

  // To Slack as one message; to a webhook one by one, until one fails or some seconds have passed.
  NotificationReport Deliver(std::vector<Notification> notifications, const std::stop_token& stop) const;

 private:
  static Result<Sink> Parse(std::string_view spec);
  // Reads its file each time, so that a Secret can be changed.
  Result<std::string> ReadUrl() const;
  // Leaves the reason in `report` if it fails.
  bool Post(std::string body, NotificationReport& report, const std::stop_token& stop) const;

  std::string name_;
  std::string ns_;
  Format format_ = Format::kWebhook;
  std::string target_;
  HttpClient client_;
};

// The wait that a Retry-After header asks for, in seconds or as a date, up to an hour. Zero if it is neither.
Duration ParseRetryAfter(std::string_view header, Time now);

}  // namespace runlens
