#include "app/static_program.h"

#include <nss.h>
#include <openssl/crypto.h>

namespace runlens {

void UseOnlyBuiltInModules() {
  // These take the place of /etc/nsswitch.conf.
  __nss_configure_lookup("hosts", "files dns");
  for (const char* database : {"passwd", "group", "services"}) __nss_configure_lookup(database, "files");
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

}  // namespace runlens
