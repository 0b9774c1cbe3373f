#include "auth/front_proxy.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"

namespace runlens {
namespace {

Result<void> ReadAuthorities(const Json& data, std::string_view key, std::vector<Certificate>& authorities) {
  if (Trim(data[key].string()).empty()) return {};
  Result<std::vector<Certificate>> parsed = ParseCertificates(data[key].string());
  if (!parsed) return Wrap(parsed.error(), "{}", key);
  authorities = *std::move(parsed);
  return {};
}

// Each list is a JSON array inside a string. An empty one can be written as null.
Result<void> ReadNames(const Json& data, std::string_view key, std::vector<std::string>& names) {
  if (data[key].string().empty()) return {};
  const Result<Json> list = Json::Parse(data[key].string());
  if (!list || !(list->is_array() || list->is_null()) || !std::ranges::all_of(list->items(), &Json::is_string)) {
    return Fail(Code::kInvalid, "{} is not a JSON array of strings", key);
  }
  for (const Json& name : list->items()) names.push_back(name.string());
  return {};
}

std::vector<std::string> ValuesOf(const Fields& headers, std::string_view name) {
  std::vector<std::string> values;
  for (const auto& [key, value] : headers) {
    if (EqualsIgnoringCase(key, name) && !value.empty()) values.push_back(value);
  }
  return values;
}

std::vector<std::string> ValuesOfFirst(const Fields& headers, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (std::vector<std::string> values = ValuesOf(headers, name); !values.empty()) return values;
  }
  return {};
}

}  // namespace

Result<FrontProxy> FrontProxy::Parse(const Json& data) {
  FrontProxy proxy;
  RETURN_IF_ERROR(ReadAuthorities(data, "requestheader-client-ca-file", proxy.authorities_));
  RETURN_IF_ERROR(ReadAuthorities(data, "client-ca-file", proxy.user_authorities_));
  RETURN_IF_ERROR(ReadNames(data, "requestheader-allowed-names", proxy.allowed_names_));
  RETURN_IF_ERROR(ReadNames(data, "requestheader-username-headers", proxy.name_headers_));
  RETURN_IF_ERROR(ReadNames(data, "requestheader-uid-headers", proxy.uid_headers_));
  RETURN_IF_ERROR(ReadNames(data, "requestheader-group-headers", proxy.group_headers_));
  RETURN_IF_ERROR(ReadNames(data, "requestheader-extra-headers-prefix", proxy.extra_prefixes_));
  return proxy;
}

bool FrontProxy::Presented(const std::vector<std::string>& certificates) const {
  const Result<std::string> name = VerifyClientCertificate(certificates, authorities_);
  if (!name) return false;
  // Where one authority signs for both the proxy and ordinary users, only a list of names tells them apart.
  if (allowed_names_.empty()) return !VerifyClientCertificate(certificates, user_authorities_);
  return !name->empty() && std::ranges::find(allowed_names_, *name) != allowed_names_.end();
}

std::optional<Caller> FrontProxy::ReadCaller(const Fields& headers) const {
  const std::vector<std::string> names = ValuesOfFirst(headers, name_headers_);
  const std::vector<std::string> uids = ValuesOfFirst(headers, uid_headers_);
  if (names.size() != 1 || uids.size() > 1) return std::nullopt;
  Caller caller{.name = names.front(), .uid = uids.empty() ? "" : uids.front()};
  for (const std::string& header : group_headers_) {
    for (std::string& group : ValuesOf(headers, header)) caller.groups.push_back(std::move(group));
  }
  for (const std::string& prefix : extra_prefixes_) {
    for (const auto& [header, value] : headers) {
      if (!EqualsIgnoringCase(header.substr(0, prefix.size()), prefix)) continue;
      const std::string key = ToLower(header.substr(prefix.size()));
      caller.extra.emplace_back(UnescapeUrl(key).value_or(key), value);
    }
  }
  return caller;
}

}  // namespace runlens
