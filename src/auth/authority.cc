#include "auth/authority.h"

#include "base/text/strings.h"

namespace runlens {

std::string Describe(const Right& right) {
  if (!right.path.empty()) return fmt::format("{} the path {}", right.verb, right.path);
  std::string text = fmt::format("{} {}", right.verb, right.resource);
  if (!right.group.empty()) text += "." + right.group;
  if (!right.subresource.empty()) text += "/" + right.subresource;
  if (!right.name.empty()) text += fmt::format(" \"{}\"", right.name);
  return text + (right.ns.empty() ? " cluster-wide" : fmt::format(" in namespace \"{}\"", right.ns));
}

Failure Forbid(const Caller& caller, const Right& right) {
  return Fail(Code::kForbidden, "user \"{}\" may not {}", caller.name, Describe(right));
}

Right RightToListPods(std::string_view ns) { return {.verb = "list", .resource = "pods", .ns = std::string(ns)}; }

Right RightToReadLogs(std::string_view ns) {
  return {.verb = "get", .resource = "pods", .subresource = "log", .ns = std::string(ns)};
}

Right RightToListNodes() { return {.verb = "list", .resource = "nodes"}; }

Right RightToListClusterQueues() { return {.verb = "list", .group = "kueue.x-k8s.io", .resource = "clusterqueues"}; }

Result<std::vector<bool>> Authority::AuthorizeEach(const Caller& caller, std::span<const Right> rights,
                                                   const std::stop_token& stop) {
  std::vector<bool> allowed;
  for (const Right& right : rights) {
    const Result<void> outcome = Authorize(caller, right, stop);
    if (!outcome && outcome.error().code != Code::kForbidden) return Failure(outcome.error());
    allowed.push_back(outcome.has_value());
  }
  return allowed;
}

std::string_view BearerToken(const Fields& headers) {
  const std::string_view value = FindHeader(headers, "Authorization");
  return EqualsIgnoringCase(Before(value, " "), "Bearer") ? Trim(After(value, " ")) : std::string_view();
}

}  // namespace runlens
