#include "model/run.h"

#include <algorithm>

#include "base/text/strings.h"

namespace runlens {

std::string_view Run::typed_kind() const { return Before(After(id, "/"), "/"); }

const Labels& Run::labels() const {
  static const Labels kNone;
  if (root != nullptr && root->kind != Kind::kWorkload) return root->labels;
  return pods.empty() ? kNone : pods.front().pod->labels;
}

bool Run::IsSelectedBy(const Selector& selector) const {
  if (selector.empty() || pods.empty()) return selector.Matches(labels());
  return std::ranges::any_of(pods, [&](const RunPod& member) {
    Labels merged = labels();
    merged.AddMissing(member.pod->labels);
    return selector.Matches(merged);
  });
}

const Text& Run::FindTag(std::string_view key) const {
  static const Text kNone;
  if (root != nullptr && !root->AnnotationOrLabel(key).empty()) return root->AnnotationOrLabel(key);
  for (const OwnerPtr& owner : owners) {
    if (const Text& tag = owner->AnnotationOrLabel(key); !tag.empty()) return tag;
  }
  for (const RunPod& member : pods) {
    if (const Text& tag = member.pod->AnnotationOrLabel(key); !tag.empty()) return tag;
  }
  return kNone;
}

std::vector<Text> Run::Nodes() const {
  std::vector<Text> nodes;
  for (const RunPod& member : pods) {
    if (!member.pod->node.empty()) nodes.push_back(member.pod->node);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

}  // namespace runlens
