#pragma once

#include <curl/curl.h>

#include <chrono>
#include <stop_token>

#include "base/result.h"
#include "base/time.h"

// How HttpClient waits for libcurl, and what it says when it gives up.
namespace runlens {

// Returns when one of the transfers of `multi` can go on, or `stop` is requested.
void WaitForNetwork(CURLM* multi, Duration longest, const std::stop_token& stop);
// What remains of `limit`, but at most an hour. A limit of zero is none.
Duration TimeLeft(Duration limit, std::chrono::steady_clock::time_point since);

Error TimedOut(Duration limit);
Error NothingArrived(Duration limit);

}  // namespace runlens
