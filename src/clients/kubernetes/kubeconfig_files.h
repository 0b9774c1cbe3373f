#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/json/json.h"
#include "base/result.h"

namespace runlens {

// One cluster, user or context.
struct KubeconfigEntry {
  std::string name;
  std::string file;  // The one that defined it.
  Json fields;

  std::string String(std::string_view key) const;
  bool Flag(std::string_view key) const;
  // The path under `key`, which is relative to the folder of `file`. Empty if there is none.
  std::string Path(std::string_view key) const;
};

using KubeconfigEntries = std::map<std::string, KubeconfigEntry>;

// The kubeconfig files, merged as kubectl merges them.
struct Kubeconfig {
  std::vector<std::string> files;  // Those that exist.
  std::string current_context;
  KubeconfigEntries clusters;
  KubeconfigEntries users;
  KubeconfigEntries contexts;

  // Reads `path`, which must exist; or if that is empty, the files of $KUBECONFIG, or else ~/.kube/config.
  static Result<Kubeconfig> Load(const std::string& path);

  bool empty() const { return current_context.empty() && clusters.empty() && contexts.empty(); }
};

// A scalar as text: YAML takes an unquoted name such as 2024 for a number.
std::string ScalarText(const Json& value);

}  // namespace runlens
