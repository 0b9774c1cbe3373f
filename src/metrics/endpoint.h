#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/time.h"
#include "metrics/curation.h"
#include "metrics/series.h"

namespace runlens {

class HttpClient;

struct EndpointOptions {
  std::string ca_file;
  std::string server_name;  // What the certificate must name, in place of the URL's host.
  bool skips_verification = false;
  std::string token_file;
  Duration timeout = 10s;
};

// Where one replica's metrics are: a URL or a file. The token and the CA are read again for each scrape, since both
// rotate. Not thread-safe.
class MetricsEndpoint {
 public:
  // Finds what is wrong with `address` and `options` without contacting anything.
  static Result<void> Check(const std::string& address, const EndpointOptions& options);
  // One for `address`; or, for "dns+URL", one for each address that its host has now.
  static Result<std::vector<MetricsEndpoint>> Resolve(const std::string& address, const EndpointOptions& options);

  const std::string& name() const { return name_; }
  // kInvalid for a file that cannot be read; a server's faults are never that.
  Result<Scrape> Read(const Curation& curation, const std::stop_token& stop);

 private:
  MetricsEndpoint(std::string name, EndpointOptions options) : name_(std::move(name)), options_(std::move(options)) {}

  Result<Scrape> Fetch(const Curation& curation, const std::stop_token& stop);

  std::string name_;
  EndpointOptions options_;
  std::string ca_pem_;
  std::shared_ptr<HttpClient> http_;  // Made for `ca_pem_`.
};

}  // namespace runlens
