#include "model/pod_policy.h"
#include "schema/common_fields.h"
#include "sources/decode/schemas.h"

namespace runlens {

namespace {

// The API server has done this already, but not for one that comes with a manifest.
bool FinishLimitRange(LimitRange& range, Reading& /*reading*/) {
  for (LimitRangeItem& item : range.items) {
    if (item.type != "Container") continue;
    item.default_limits.AddMissing(item.max);
    item.default_requests.AddMissing(item.default_limits);
    item.default_requests.AddMissing(item.min);
  }
  return true;
}

template <Resources NamespaceQuota::* kMember>
auto QuotaAmountsAt(std::string_view name) {
  const auto store = [](NamespaceQuota& quota, const FieldValue& value, Reading& reading) {
    (quota.*kMember)[reading.texts.Intern(value.key)] = ReadAmount(ResourceOfQuotaKey(value.key), value.text, reading);
  };
  return Call(name, 0, Field::Shape::kQuantity, store).Map();
}

}  // namespace

ObjectSchema LimitRangeSchema() {
  const auto store_ratio = [](LimitRangeItem& item, const FieldValue& value, Reading& reading) {
    item.max_ratio[reading.texts.Intern(value.key)] = ReadAmount("cpu", value.text, reading);  // In thousandths too.
  };
  const auto item = Fields<LimitRangeItem>(
      Read<&LimitRangeItem::type>("type"), Read<&LimitRangeItem::min>("min"), Read<&LimitRangeItem::max>("max"),
      Read<&LimitRangeItem::default_limits>("default"), Read<&LimitRangeItem::default_requests>("defaultRequest"),
      Call("maxLimitRequestRatio", 0, Field::Shape::kQuantity, store_ratio).Map());
  return SchemaOf<LimitRange, FinishLimitRange>(
      Fields<LimitRange>(Metadata(), Nest("spec", Fields<LimitRange>(Nest<&LimitRange::items>("limits", item)))));
}

ObjectSchema NamespaceQuotaSchema() {
  const auto add_scope = [](NamespaceQuota& quota, const FieldValue& value, Reading&) {
    quota.scopes.push_back({.key = value.text, .op = "Exists"});
  };
  const auto scope = Fields<Requirement>(Read<&Requirement::key>("scopeName"), Read<&Requirement::op>("operator"),
                                         Read<&Requirement::values>("values"));
  const auto spec = Fields<NamespaceQuota>(
      QuotaAmountsAt<&NamespaceQuota::hard>("hard"), Call("scopes", 0, Field::Shape::kText, add_scope).List(),
      Nest("scopeSelector", Fields<NamespaceQuota>(Nest<&NamespaceQuota::scopes>("matchExpressions", scope))));
  const auto status = Fields<NamespaceQuota>(QuotaAmountsAt<&NamespaceQuota::used>("used"));
  return SchemaOf<NamespaceQuota>(Fields<NamespaceQuota>(Metadata(), Nest("spec", spec), Nest("status", status)));
}

ObjectSchema RuntimeClassSchema() {
  const auto scheduling = Fields<RuntimeClass>(Read<&RuntimeClass::node_selector>("nodeSelector"),
                                               Nest<&RuntimeClass::tolerations>("tolerations", TolerationFields()));
  return SchemaOf<RuntimeClass>(Fields<RuntimeClass>(
      Metadata(), Nest("overhead", Fields<RuntimeClass>(Read<&RuntimeClass::overhead>("podFixed"))),
      Nest("scheduling", scheduling)));
}

}  // namespace runlens
