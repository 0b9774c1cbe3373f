#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "model/object.h"

namespace runlens {

// A namespace of one system. Nomad's "default" is not Kubernetes', but OpenRL's namespaces are.
using SystemNamespace = std::pair<System, std::string>;

// What one caller may see. Immutable, and cheap to copy.
class Visibility {
 public:
  struct Namespaces {
    bool all = false;
    std::map<System, std::set<std::string, std::less<>>> some;

    bool Contains(System system, std::string_view ns) const;
    bool operator==(const Namespaces&) const = default;
  };
  struct Grants {
    Namespaces runs;
    Namespaces logs;
    bool nodes = false;
    bool cluster_queues = false;
    // Kubernetes namespaces that are known to exist and are not in `runs`, to know them in others' messages.
    std::set<std::string, std::less<>> hidden;
  };

  // Everything, as for the user of this process.
  Visibility() = default;
  explicit Visibility(Grants grants) : grants_(std::make_shared<Grants>(std::move(grants))) {}

  const Grants& grants() const;
  // Whether no object is hidden. Logs can still be.
  bool SeesAllObjects() const { return grants_ == nullptr || (SeesAllRuns() && SeesNodes() && SeesClusterQueues()); }
  bool SeesAllRuns() const { return grants().runs.all; }
  bool SeesNodes() const { return grants().nodes; }
  bool SeesClusterQueues() const { return grants().cluster_queues; }
  // An empty `ns` asks about all namespaces.
  bool SeesRuns(System system, std::string_view ns) const { return grants().runs.Contains(system, ns); }
  bool SeesLogs(System system, std::string_view ns) const { return grants().logs.Contains(system, ns); }
  bool Sees(Kind kind, System system, std::string_view ns) const;
  bool Sees(const Object& object) const { return grants_ == nullptr || Sees(object.kind, object.system, object.ns); }

 private:
  std::shared_ptr<const Grants> grants_;
};

}  // namespace runlens
