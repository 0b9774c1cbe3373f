#include "auth/authority.h"

#include "base/strings.h"

namespace runlens {

std::string Describe(const Right& right) {
  if (!right.path.empty()) return fmt::format("{} the path {}", right.verb, right.path);
  std::string text = fmt::format("{} {}", right.verb, right.resource);
  if (!right.group.empty()) text += "." + right.group;
  if (!right.subresource.empty()) text += "/" + right.subresource;
  if (!right.name.empty()) text += fmt::format(" \"{}\"", right.name);
  return text + (right.ns.empty() ? " cluster-wide" : fmt::format(" in namespace \"{}\"", right.ns));
}

std::string_view BearerToken(const Fields& headers) {
  const std::string_view value = FindHeader(headers, "Authorization");
  return EqualsIgnoringCase(Before(value, " "), "Bearer") ? Trim(After(value, " ")) : std::string_view();
}

}  // namespace runlens
