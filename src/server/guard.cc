#include "server/guard.h"

#include <unistd.h>

#include <functional>
#include <memory>
#include <utility>

#include "base/text/strings.h"

namespace runlens {
namespace {

using Check = std::function<Result<void>()>;

class CheckedStream final : public ByteStream {
 public:
  CheckedStream(std::unique_ptr<ByteStream> stream, Check check)
      : stream_(std::move(stream)), check_(std::move(check)) {}

  Result<std::string_view> Read() override {
    // Checked afterwards, because a followed log can wait for hours.
    Result<std::string_view> piece = stream_->Read();
    RETURN_IF_ERROR(check_());
    return piece;
  }

 private:
  std::unique_ptr<ByteStream> stream_;
  Check check_;
};

class CheckedEvents final : public EventSource {
 public:
  CheckedEvents(std::unique_ptr<EventSource> events, Check check)
      : events_(std::move(events)), check_(std::move(check)) {}

  Result<std::string> Poll() override {
    RETURN_IF_ERROR(check_());
    return events_->Poll();
  }

 private:
  std::unique_ptr<EventSource> events_;
  Check check_;
};

}  // namespace

Result<void> CheckLocal(const ServerRequest& request) {
  // Any port will do, because a tunnel changes it.
  const std::string_view host = FindHeader(request.headers, "Host");
  if (!host.empty() && !IsLoopbackAuthority(host)) {
    return Fail(Code::kForbidden, "without --auth this server answers only as localhost or 127.0.0.1, not as {}", host);
  }
  const Result<void> own = CheckSameOrigin(request);
  return own ? own : Fail(Code::kForbidden, "without --auth {}", own.error().message);
}

Result<void> CheckOwner(const ServerRequest& request) {
  if (request.peer_user == geteuid() || request.peer_user == 0U) return {};
  return Fail(Code::kForbidden,
              "this server answers only the user who started it, and root, {}; to share it, start it with "
              "--auth kubernetes or --auth token:FILE",
              request.peer_user ? fmt::format("not uid {}", *request.peer_user)
                                : "and the kernel does not say whose connection this is");
}

Result<void> CheckSameOrigin(const ServerRequest& request) {
  const std::string_view host = FindHeader(request.headers, "Host");
  for (const auto& [name, origin] : request.headers) {
    if (EqualsIgnoringCase(name, "Origin") && (host.empty() || !EqualsIgnoringCase(After(origin, "://"), host))) {
      return Fail(Code::kForbidden, "this server answers only its own pages, not those of {}", origin);
    }
  }
  return {};
}

Result<void> CheckRights(Authority& authority, const Caller& caller, const std::vector<Right>& rights,
                         const std::stop_token& stop) {
  for (const Right& right : rights) RETURN_IF_ERROR(authority.Authorize(caller, right, stop));
  return {};
}

void KeepChecking(Authority& authority, const ServerRequest& request, std::vector<Right> rights,
                  ServerResponse& response) {
  const Check check = [&authority, &request, rights = std::move(rights)]() -> Result<void> {
    const Result<Caller> caller = authority.Authenticate(request.headers, request.peer_certificates, request.stop);
    RETURN_IF_ERROR(caller);
    return CheckRights(authority, *caller, rights, request.stop);
  };
  if (response.stream) response.stream = std::make_unique<CheckedStream>(std::move(response.stream), check);
  if (response.events) response.events = std::make_unique<CheckedEvents>(std::move(response.events), check);
}

}  // namespace runlens
