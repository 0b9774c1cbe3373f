#pragma once

#include <string>
#include <utility>
#include <vector>

namespace runlens {

// Who asks. The default is the user of this process, who may see all that its credentials can read.
// An authenticated caller always has a name.
struct Caller {
  std::string name;
  std::string uid;
  std::vector<std::string> groups;
  std::vector<std::pair<std::string, std::string>> extra;  // A key repeats for each of its values.
  std::string cluster;                                     // Among several, the one that knows the caller by this name.
};

}  // namespace runlens
