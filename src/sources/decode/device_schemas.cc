#include <cstdint>
#include <string_view>
#include <utility>

#include "model/devices.h"
#include "schema/common_fields.h"
#include "sources/decode/schemas.h"

namespace runlens {
namespace {

constexpr std::pair<std::string_view, Text Device::*> kDeviceAttributes[] = {
    {"type", &Device::type},
    {"productName", &Device::product},
    {"uuid", &Device::uuid},
    {"parentUUID", &Device::parent_uuid},
};

// A name can carry its driver's domain: "gpu.nvidia.com/type".
Text Device::* FindAttribute(std::string_view key) {
  for (const auto& [name, member] : kDeviceAttributes) {
    if (name == key.substr(key.rfind('/') + 1)) return member;
  }
  return nullptr;
}

// `name_key` is "name" where a pool offers the set, and "counterSet" where a device draws on it.
Table<CounterSet> CounterSetFields(std::string_view name_key) {
  const auto store = [](Amount& amount, const FieldValue& value, Reading& reading) {
    amount = ReadAmount("counter", value.text, reading);
  };
  const auto open = [](CounterSet& set, const FieldValue& value, Reading& reading) -> Amount& {
    return set.counters[reading.texts.Intern(value.key)];
  };
  const auto counter = Fields<Amount>(Call("value", 1, Field::Shape::kQuantity, store));
  return Fields<CounterSet>(Read<&CounterSet::name>(name_key, 1), Enter("counters", 2, counter, open).Map());
}

// `first` is the number of the attributes, which the others follow alike in each version.
Table<Device> DeviceDetailFields(std::uint32_t first) {
  const auto open = [](Device& device, const FieldValue& value, Reading&) -> Text& {
    return device.*FindAttribute(value.key);
  };
  return Fields<Device>(
      Enter("attributes", first, Fields<Text>(Read("string", 4)), open).OnlyKeys([](std::string_view key) {
        return FindAttribute(key) != nullptr;
      }),
      Nest<&Device::consumes>("consumesCounters", first + 2, CounterSetFields("counterSet")),
      Read<&Device::node>("nodeName", first + 3),  //
      Nest<&Device::taints>("taints", first + 6, TaintFields()));
}

Table<DeviceSlice> DeviceSliceFields(Table<Device> details) {
  const auto pool = Fields<DeviceSlice>(Read<&DeviceSlice::pool>("name", 1),  //
                                        Read<&DeviceSlice::pool_generation>("generation", 2));
  const auto device = Fields<Device>(Read<&Device::name>("name", 1)) + details;
  const auto spec =
      Fields<DeviceSlice>(Read<&DeviceSlice::driver>("driver", 1),  //
                          Nest("pool", 2, pool),                    //
                          Read<&DeviceSlice::node>("nodeName", 3),  //
                          Nest<&DeviceSlice::devices>("devices", 6, device),
                          Nest<&DeviceSlice::shared_counters>("sharedCounters", 8, CounterSetFields("name")));
  return Fields<DeviceSlice>(Metadata(), Nest("spec", 2, spec));
}

// `first` is the number of the class, which the others follow. Zero is for JSON only.
Table<DeviceRequest> ExactRequestFields(std::uint32_t first) {
  const auto number = [&](std::uint32_t place) { return first == 0 ? 0 : first + place; };
  return Fields<DeviceRequest>(Read<&DeviceRequest::device_class>("deviceClassName", first),
                               Present<&DeviceRequest::has_selectors>("selectors", number(1)).List(),
                               Read<&DeviceRequest::mode>("allocationMode", number(2)),
                               Read<&DeviceRequest::count>("count", number(3)),
                               Read<&DeviceRequest::admin_access>("adminAccess", number(4)));
}

struct TaintRuleDraft : DeviceSlice {
  Taint taint;
  Text device_class;
  Text device;
  bool has_selector = false;
  bool has_expressions = false;
};

// A rule without a selector taints nothing. Before Kubernetes 1.35 it could also select by CEL, which is not
// evaluated here, and by a class, which drivers name after themselves.
bool FinishTaintRule(TaintRuleDraft& draft, Reading& /*reading*/) {
  if (!draft.has_selector || draft.has_expressions) return true;
  draft.rule = {draft.device_class.empty() ? draft.driver : draft.device_class, draft.pool, draft.device, draft.taint};
  return true;
}

}  // namespace

ObjectSchema DeviceSliceSchema() {
  // v1beta1 has a device's details under "basic", at the number that later versions give its attributes.
  const auto basic = Fields<Device>(Nest("basic", 2, DeviceDetailFields(1)));
  ObjectSchema schema = SchemaOf<DeviceSlice>(DeviceSliceFields(DeviceDetailFields(2) + basic));
  schema.renumbered_version = "resource.k8s.io/v1beta1";
  schema.renumbered_fields = DeviceSliceFields(basic).message;
  return schema;
}

ObjectSchema DeviceTaintRuleSchema() {
  using Rule = TaintRuleDraft;
  const auto selector =
      Fields<Rule>(Read<&Rule::device_class>("deviceClassName", 1),  //
                   Read<&Rule::driver>("driver", 2),                 //
                   Read<&Rule::pool>("pool", 3),                     //
                   Read<&Rule::device>("device", 4), Present<&Rule::has_expressions>("selectors", 5).List());
  const auto open = [](Rule& draft, const FieldValue&, Reading&) -> Rule& {
    draft.has_selector = true;
    return draft;
  };
  const auto spec =
      Fields<Rule>(Enter("deviceSelector", 1, selector, open), Nest<&Rule::taint>("taint", 2, TaintFields()));
  return SchemaOf<DeviceSlice, FinishTaintRule>(Fields<Rule>(Metadata(), Nest("spec", 2, spec)));
}

ObjectSchema DeviceClaimSchema() {
  const auto result = Fields<DeviceAllocation>(Read<&DeviceAllocation::driver>("driver", 2),  //
                                               Read<&DeviceAllocation::pool>("pool", 3),      //
                                               Read<&DeviceAllocation::device>("device", 4),  //
                                               Read<&DeviceAllocation::admin_access>("adminAccess", 5));
  const auto devices = Fields<DeviceClaim>(Nest<&DeviceClaim::devices>("results", 1, result));
  const auto status = Fields<DeviceClaim>(Nest("allocation", 1, Fields<DeviceClaim>(Nest("devices", 1, devices))));
  const auto claim = [&](Table<DeviceRequest> request) {
    const auto requests = Fields<DeviceClaim>(Nest<&DeviceClaim::requests>("requests", 1, request));
    return Fields<DeviceClaim>(Metadata(), Nest("spec", 2, Fields<DeviceClaim>(Nest("devices", 1, requests))),
                               Nest("status", 3, status));
  };
  // v1beta1 has on the request itself what later versions have under "exactly".
  const auto exactly = Fields<DeviceRequest>(Nest("exactly", 2, ExactRequestFields(1)));
  ObjectSchema schema = SchemaOf<DeviceClaim>(claim(exactly + ExactRequestFields(0)));
  schema.renumbered_version = "resource.k8s.io/v1beta1";
  schema.renumbered_fields = claim(ExactRequestFields(2)).message;
  return schema;
}

}  // namespace runlens
