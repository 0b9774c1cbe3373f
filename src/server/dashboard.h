#pragma once

#include <stop_token>
#include <string>

#include "base/io/embedded.h"

namespace runlens {

// What web/build.js makes: index.html and assets/.
EmbeddedFolder DashboardFolder();

// Shows `url` with $BROWSER or else xdg-open, and does not wait for that to end. Only warns if it cannot.
void OpenInBrowser(std::string url, const std::stop_token& stop);

}  // namespace runlens
