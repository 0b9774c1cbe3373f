#include "clients/kubernetes/authenticator.h"

#include "clients/kubernetes/exec_plugin.h"

namespace runlens {
namespace {

constexpr Duration kRereadFilesAfter = 1min;
// A plugin that fails, or whose answer is of no use, is not run again for each request.
constexpr Duration kPauseAfterFailure = 3s;

}  // namespace

Result<LoginPtr> Authenticator::Get(const std::stop_token& stop, const LoginPtr& rejected) {
  const auto is_usable = [&](const Result<LoginPtr>& last, Duration age) {
    if (!last) return age < kPauseAfterFailure;
    const Login& login = **last;
    if (*last == rejected) return login.follows_rejection && age < kPauseAfterFailure;
    return !login.renew_at || clock_() < *login.renew_at;
  };
  return login_.Get(is_usable, [&] { return Renew(stop, rejected != nullptr); }, stop);
}

Result<LoginPtr> Authenticator::Renew(const std::stop_token& stop, bool follows_rejection) {
  IssuedCredential issued;
  if (user_.plugin) {
    Result<IssuedCredential> printed = RunExecPlugin(*user_.plugin, stop);
    RETURN_IF_ERROR(printed);
    issued = *std::move(printed);
    if (issued.expires_at && *issued.expires_at <= clock_()) issued.expires_at = clock_() + kPauseAfterFailure;
  } else {
    const Result<Credential> stored = ReadStoredCredential(user_);
    // Files can be missing or mismatched for a moment while they are rotated.
    if (!stored && !previous_) return Failure(Error{Code::kUnauthenticated, stored.error().message});
    issued = {stored ? *stored : previous_->credential, clock_() + kRereadFilesAfter};
  }
  HttpClientOptions options = http_;
  options.tls.certificate_pem = issued.credential.certificate_pem;
  options.tls.key_pem = issued.credential.key_pem;
  const bool keeps_connections = previous_ && previous_->credential.certificate_pem == options.tls.certificate_pem;
  previous_ = std::make_shared<const Login>(Login{.credential = std::move(issued.credential),
                                                  .http = keeps_connections ? previous_->http : HttpClient(options),
                                                  .renew_at = issued.expires_at,
                                                  .follows_rejection = follows_rejection});
  return previous_;
}

}  // namespace runlens
