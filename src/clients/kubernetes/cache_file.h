#pragma once

#include <string>

#include "clients/kubernetes/access.h"

namespace runlens {

// A file under the user's cache folder, which is another for each server, authority and user. Its name gives none of
// them away. Empty if there is no home folder.
std::string CacheFileOf(const ClusterAccess& access);

}  // namespace runlens
