#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/parallel.h"
#include "sources/nomad/decode.h"
#include "sources/nomad/mirror.h"

namespace runlens {
namespace {

struct KnownNode {
  NodePtr node;
  std::int64_t create_index = 0;
  std::int64_t modify_index = 0;
};

KnownNode Know(const Json& node) {
  return {std::make_shared<const Node>(DecodeNode(node)), node["CreateIndex"].integer(), node["ModifyIndex"].integer()};
}

class NodeMirror : public Mirror {
 public:
  explicit NodeMirror(const NomadClient& client) : client_(&client) {}

  std::vector<Collection> Collections() const override { return {{System::kNomad, Kind::kNode, "Nomad nodes", ""}}; }
  EventSubscription Subscription() const override { return {.topics = {"Node"}, .ns = "default"}; }

  // Meta and attributes take a request for each node, so only those that have changed are read again.
  Result<std::vector<BlockingQuery>> Reload(const std::stop_token& stop) override {
    std::map<std::string, KnownNode> fresh;
    std::vector<std::string> unread;
    const Result<std::int64_t> index = client_->List({"/v1/nodes", {}, stop}, [&](const Json& item) {
      const auto known = nodes_.find(item["ID"].string());
      if (known != nodes_.end() && known->second.modify_index == item["ModifyIndex"].integer()) {
        fresh.insert(*known);
      } else {
        unread.push_back(item["ID"].string());
      }
    });
    RETURN_IF_ERROR(index);
    std::vector<Result<KnownNode>> read(unread.size());
    ForEachInParallel(unread.size(), kParallelNomadRequests, [&](std::size_t i) {
      read[i] = client_->GetJson({"/v1/node/" + EscapeUrl(unread[i]), {}, stop}).map(Know);
    });
    for (std::size_t i = 0; i < unread.size(); ++i) {
      if (!read[i] && read[i].error().code == Code::kNotFound) continue;
      RETURN_IF_ERROR(read[i]);
      fresh[unread[i]] = *read[i];
    }
    nodes_ = std::move(fresh);
    return std::vector<BlockingQuery>{{"/v1/nodes", {}, *index}};
  }

  void Apply(const Json& event) override {
    const Json& node = event["Payload"]["Node"];
    if (!node.is_object()) return;
    if (event["Type"].string() == "NodeDeregistration") {
      nodes_.erase(node["ID"].string());
    } else if (KnownNode& known = nodes_[node["ID"].string()]; known.modify_index <= node["ModifyIndex"].integer()) {
      known = Know(node);
    }
  }

  std::vector<Batch> TakeChanges() override {
    std::map<Text, NodePtr> named = NameNodes();
    Batch batch{.coverage = {.collection = Collections().front()}};
    for (const auto& [name, node] : told_) {
      if (!named.contains(name)) batch.removals.push_back(node);
    }
    for (const auto& [name, node] : named) {
      if (told_[name] != node) batch.upserts.push_back(node);
    }
    told_ = std::move(named);
    return {std::move(batch)};
  }

 private:
  // A machine that was set up again leaves a dead node of the same name behind. The live one keeps the name.
  std::map<Text, NodePtr> NameNodes() const {
    std::vector<const KnownNode*> best_first;
    best_first.reserve(nodes_.size());
    for (const auto& [id, known] : nodes_) best_first.push_back(&known);
    std::ranges::sort(best_first, std::greater(),
                      [](const KnownNode* known) { return std::tuple(known->node->is_ready(), known->create_index); });
    std::map<Text, NodePtr> named;
    for (const KnownNode* known : best_first) {
      if (named.try_emplace(known->node->name, known->node).second) continue;
      auto namesake = std::make_shared<Node>(*known->node);
      namesake->name = fmt::format("{}-{}", namesake->name, namesake->uid.view().substr(0, 8));
      named[namesake->name] = namesake;
    }
    return named;
  }

  const NomadClient* client_;
  std::map<std::string, KnownNode> nodes_;  // By ID.
  std::map<Text, NodePtr> told_;
};

}  // namespace

std::unique_ptr<Mirror> MirrorNodes(const NomadClient& client) { return std::make_unique<NodeMirror>(client); }

}  // namespace runlens
