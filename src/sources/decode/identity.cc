#include "sources/decode/identity.h"

namespace runlens {
namespace {

constexpr std::string_view kMadeUp = "no-uid:";

}  // namespace

Text MadeUpUid(std::string_view api_kind, std::string_view ns, std::string_view name) {
  // Events and mirror pods refer to a node from inside a namespace.
  return fmt::format("{}{}:{}:{}", kMadeUp, api_kind, api_kind == "Node" ? "" : ns, name);
}

bool IsMadeUpUid(std::string_view uid) { return uid.starts_with(kMadeUp); }

void CompleteIdentity(const ResourceType& type, Object& object) {
  if (!type.namespaced && type.fixed_ns.empty()) {
    object.ns = {};
  } else if (object.ns.empty()) {
    object.ns = "default";
  }
  if (object.uid.empty()) object.uid = MadeUpUid(type.api_kind, object.ns, object.name);
  for (OwnerRef& owner : object.owners.Edit()) {
    if (owner.uid.empty()) owner.uid = MadeUpUid(owner.kind, object.ns, owner.name);
  }
}

}  // namespace runlens
