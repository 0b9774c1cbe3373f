#pragma once

#include <cstddef>

#include "sources/common/source.h"
#include "sources/kubernetes/discovery.h"
#include "sources/kubernetes/requests.h"

namespace runlens {

// Reports each collection that `request` needs once, with what `list` gives for it, `workers` at a time. Once the
// server proves unreachable or rejects the credentials, the rest fail at once with the same error.
void ReadEachOnce(const SourceRequest& request, Discovery& discovery, std::size_t workers, const Lister& list);

}  // namespace runlens
