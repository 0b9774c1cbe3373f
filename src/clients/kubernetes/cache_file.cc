#include "clients/kubernetes/cache_file.h"

#include <functional>

#include "base/text/strings.h"

namespace runlens {

std::string CacheFileOf(const ClusterAccess& access) {
  std::string folder = Environment("XDG_CACHE_HOME");
  // The XDG specification has a relative path ignored.
  if (!folder.starts_with('/')) {
    const std::string home = Environment("HOME");
    if (!home.starts_with('/')) return "";
    folder = home + "/.cache";
  }
  const std::string identity = fmt::format("{}\n{}\n{}\n{}", access.server, access.http.tls.ca_pem,
                                           access.user.description, EncodeQuery(access.impersonation));
  return fmt::format("{}/runlens/clusters/{:016x}.json", folder, std::hash<std::string>()(identity));
}

}  // namespace runlens
