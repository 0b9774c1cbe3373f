#pragma once

namespace runlens {

// Call it first in the statically linked program. The machine's modules for the C library and for OpenSSL are made for
// other versions of them, and loading one can crash.
void UseOnlyBuiltInModules();

}  // namespace runlens
