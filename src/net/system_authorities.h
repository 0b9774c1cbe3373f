#pragma once

#include <string>

namespace runlens {

// Where the certificate authorities that this machine trusts are. Either can be empty.
struct SystemAuthorities {
  std::string file;
  std::string folder;  // With OpenSSL's hashed names.
};

// Adds the distribution's places to those that the user has chosen. A chosen folder replaces them all.
SystemAuthorities CompleteAuthorities(SystemAuthorities chosen);

// SSL_CERT_FILE and SSL_CERT_DIR, or else the places that Linux distributions use. Looked up once.
const SystemAuthorities& FindSystemAuthorities();

}  // namespace runlens
