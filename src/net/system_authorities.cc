#include "net/system_authorities.h"

#include <unistd.h>

#include <filesystem>
#include <span>
#include <system_error>

#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr const char* kBundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, Alpine
    "/etc/pki/tls/certs/ca-bundle.crt",                   // Red Hat, Rocky, Amazon Linux
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
    "/etc/ssl/ca-bundle.pem",                             // SUSE
    "/etc/ssl/cert.pem",
};
constexpr const char* kAuthorityFolders[] = {"/etc/ssl/certs", "/etc/pki/tls/certs"};

std::string FirstReadable(std::span<const char* const> paths) {
  for (const char* path : paths) {
    if (access(path, R_OK) == 0) return path;
  }
  return "";
}

// A few hashed names are an administrator's additions to the bundle. This many are the distribution's copy of it.
bool MirrorsBundle(const std::string& folder) {
  constexpr int kManyAuthorities = 64;
  int hashed = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder, error); !error && file != end(file); file.increment(error)) {
    if (file->path().extension() == ".0" && ++hashed == kManyAuthorities) return true;
  }
  return false;
}

}  // namespace

SystemAuthorities CompleteAuthorities(SystemAuthorities chosen) {
  if (!chosen.folder.empty()) return chosen;
  chosen.folder = FirstReadable(kAuthorityFolders);
  // A folder is searched on demand, whereas parsing the whole bundle costs each connection tens of milliseconds.
  if (chosen.file.empty() && !MirrorsBundle(chosen.folder)) chosen.file = FirstReadable(kBundles);
  return chosen;
}

const SystemAuthorities& FindSystemAuthorities() {
  static const SystemAuthorities kFound =
      CompleteAuthorities({Environment("SSL_CERT_FILE"), Environment("SSL_CERT_DIR")});
  return kFound;
}

}  // namespace runlens
