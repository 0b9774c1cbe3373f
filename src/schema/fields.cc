#include "schema/fields.h"

#include <type_traits>
#include <utility>

#include "model/node.h"
#include "model/pod.h"

namespace runlens {
namespace {

// Calls `visit` with each list that neighbours often have in common, of all the objects at once.
template <typename Visit, typename... Others>
void ForEachList(Visit visit, Object& object, Others&... others) {
  const auto visit_member = [&]<typename Model, typename List>(List Model::* list) {
    visit(static_cast<Model&>(object).*list,
          static_cast<std::conditional_t<std::is_const_v<Others>, const Model, Model>&>(others).*list...);
  };
  visit_member(&Object::labels);
  visit_member(&Object::annotations);
  visit_member(&Object::owners);
  visit_member(&Object::conditions);
  if (object.kind == Kind::kPod) visit_member(&Pod::statuses);
  if (object.kind == Kind::kNode) {
    visit_member(&Node::capacity);
    visit_member(&Node::allocatable);
  }
}

}  // namespace

void ShareLists(Object& object, const Object& neighbour, Object& spare) {
  const auto share = [](auto& own, const auto& other, auto& put_aside) {
    if (own.empty()) return;
    auto kept = own == other ? other : own.TakeItems();
    put_aside = std::exchange(own, std::move(kept));
  };
  ForEachList(share, object, neighbour, spare);
}

void ReuseLists(Object& object, Object& spare) {
  const auto reuse = [](auto& own, auto& put_aside) {
    if (put_aside.empty()) return;
    own = std::move(put_aside);
    own.clear();
  };
  ForEachList(reuse, object, spare);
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
