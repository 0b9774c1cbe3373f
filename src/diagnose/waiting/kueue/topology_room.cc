#include "diagnose/waiting/kueue/topology_room.h"

#include <algorithm>
#include <functional>

#include "base/text/strings.h"
#include "nodes/fit.h"

namespace runlens {

TopologyRoom::TopologyRoom(std::vector<Text> labels, const Snapshot& snapshot)
    : labels_(std::move(labels)),
      index_(&NodeIndex::Of(snapshot)),
      labelled_(index_->all()),
      domains_(labelled_.size(), kUnknown) {
  for (const Text& label : labels_) {
    labelled_ = index_->labels().Meeting({label, "Exists", {}}, std::move(labelled_));
    labelled_ = index_->labels().Meeting({label, "NotIn", {Text()}}, std::move(labelled_));
  }
}

std::size_t TopologyRoom::DomainOf(std::size_t node) {
  if (domains_[node] != kUnknown) return domains_[node];
  std::vector<Text> values;
  values.reserve(labels_.size());
  for (const Text& label : labels_) values.push_back((*index_)[node].node->labels.Get(label));
  return domains_[node] = numbers_.try_emplace(Join(values, "/"), numbers_.size()).first->second;
}

std::int64_t TopologyRoom::Most(const PodSpec& spec, std::int64_t wanted) {
  constexpr std::size_t kAnswersKept = 1024;
  constexpr std::int64_t kMostLayers = 256;  // More pods than a node usually takes.
  const NodeResources& free = index_->free();
  NodeSet nodes = index_->Admitting(spec) & labelled_;
  if (wanted <= 0 || !free.Fitting(spec.requests, nodes, wanted).empty()) return wanted;
  std::vector<NodeSet> layers;
  for (nodes = free.Fitting(spec.requests, std::move(nodes)); !nodes.empty();) {
    if (std::ssize(layers) == kMostLayers) return std::min(ByDomain(spec).front().first, wanted);
    layers.push_back(nodes);
    nodes = free.Fitting(spec.requests, std::move(nodes), std::ssize(layers) + 1);
  }
  if (answers_.size() == kAnswersKept) answers_.clear();
  const auto [answer, is_new] = answers_.try_emplace(std::move(layers));
  if (is_new) {
    std::vector<std::int64_t> room;
    for (const NodeSet& layer : answer->first) {
      for (const std::size_t node : layer) {
        const std::size_t domain = DomainOf(node);
        if (domain >= room.size()) room.resize(numbers_.size());
        answer->second = std::max(answer->second, ++room[domain]);
      }
    }
  }
  return std::min(answer->second, wanted);
}

std::vector<std::pair<std::int64_t, std::string>> TopologyRoom::ByDomain(const PodSpec& spec) {
  std::map<std::size_t, std::int64_t> room;
  const NodeSet nodes = index_->Admitting(spec) & labelled_;
  for (const std::size_t node : nodes) room[DomainOf(node)] += CountThatFit(spec.requests, (*index_)[node].free);
  std::vector<std::pair<std::int64_t, std::string>> domains;
  for (const auto& [name, domain] : numbers_) {
    if (const auto found = room.find(domain); found != room.end()) domains.emplace_back(found->second, name);
  }
  std::ranges::stable_sort(domains, std::greater(), &std::pair<std::int64_t, std::string>::first);
  return domains;
}

}  // namespace runlens
