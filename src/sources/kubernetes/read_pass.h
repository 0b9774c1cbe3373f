#pragma once

#include <cstddef>
#include <functional>

#include "sources/common/source.h"
#include "sources/kubernetes/discovery.h"
#include "sources/kubernetes/requests.h"

namespace runlens {

// Reports each collection that `request` needs once, with what `list` gives for it, `workers` at a time. Once the
// server proves unreachable or rejects the credentials, the rest fail at once with the same error.
// `on_discovered`, if set, is called once before the first list that has to wait for discovery.
void ReadEachOnce(const SourceRequest& request, Discovery& discovery, std::size_t workers, const Lister& list,
                  const std::function<void()>& on_discovered = {});

}  // namespace runlens
