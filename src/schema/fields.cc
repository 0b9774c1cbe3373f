#include "schema/fields.h"

#include "model/node.h"
#include "model/pod.h"

namespace runlens {

void ShareLists(Object& object, const Object& neighbour) {
  const auto share = [](auto& own, const auto& other) {
    if (own == other) own = other;
  };
  share(object.labels, neighbour.labels);
  share(object.annotations, neighbour.annotations);
  share(object.owners, neighbour.owners);
  share(object.conditions, neighbour.conditions);
  if (const auto* pod = As<Pod>(&neighbour)) share(static_cast<Pod&>(object).statuses, pod->statuses);
  if (const auto* node = As<Node>(&neighbour)) {
    share(static_cast<Node&>(object).capacity, node->capacity);
    share(static_cast<Node&>(object).allocatable, node->allocatable);
  }
}

Amount ReadAmount(std::string_view resource, std::string_view quantity, Reading& reading) {
  const std::optional<Amount> amount = ParseAmount(resource, quantity);
  if (!amount) reading.Complain(resource, "is not a quantity");
  return amount.value_or(0);
}

namespace fields_internal {

void Store(Text& to, const FieldValue& value, Reading& reading) { to = reading.InternInOrder(value.text); }

void Store(std::string& to, const FieldValue& value, Reading& /*reading*/) { to = value.text; }

void Store(std::vector<Text>& to, const FieldValue& value, Reading& reading) {
  to.push_back(reading.InternInOrder(value.text));
}

void Store(Labels& to, const FieldValue& value, Reading& reading) {
  to[reading.InternInOrder(value.key)] = reading.InternInOrder(value.text);
}

void Store(QuantityText& to, const FieldValue& value, Reading& reading) { Store(to.text, value, reading); }

void Store(Resources& to, const FieldValue& value, Reading& reading) {
  to[reading.InternInOrder(value.key)] = ReadAmount(value.key, value.text, reading);
}

}  // namespace fields_internal
}  // namespace runlens
