#pragma once

#include <set>

#include "model/object.h"
#include "sources/files/recording.h"

namespace runlens {

// A file does not say how kubectl was asked for it. This infers that from the objects that came together.
class ExportExtent {
 public:
  void Add(const Object& object);
  // The single objects of one input count as one list.
  void EndDocument(bool is_list);

  // Only -A gives a list that has pods, and objects of several namespaces.
  bool HasPodsOfAllNamespaces() const;
  // A selector that leaves out nodes would have left out the pods beside them too.
  bool HasNodesBesidePods() const { return list_has_nodes_; }

 private:
  struct Contents {
    std::set<Text> namespaces;  // Two at most.
    bool has_pods = false;
    bool has_nodes = false;
  };

  Contents document_;
  Contents singles_;
  bool list_spans_namespaces_ = false;
  bool list_has_nodes_ = false;
};

// Whether pods are on nodes that the input lacks, and those may be left out and not gone. The pods of a node that is
// gone turn unready, and are deleted within about a minute.
bool MayLackNodes(const Recording& recording, bool has_nodes_beside_pods);

}  // namespace runlens
