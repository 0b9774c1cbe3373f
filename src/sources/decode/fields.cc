#include "sources/decode/fields.h"

namespace runlens {

Amount ReadAmount(std::string_view resource, std::string_view quantity, Reading& reading) {
  const std::optional<Amount> amount = ParseAmount(resource, quantity);
  if (!amount) reading.Complain(resource, "is not a quantity");
  return amount.value_or(0);
}

namespace fields_internal {

void Store(Text& to, const FieldValue& value, Reading& reading) { to = reading.texts.Intern(value.text); }

void Store(std::string& to, const FieldValue& value, Reading& /*reading*/) { to = value.text; }

void Store(std::vector<Text>& to, const FieldValue& value, Reading& reading) {
  to.push_back(reading.texts.Intern(value.text));
}

void Store(Labels& to, const FieldValue& value, Reading& reading) {
  to[reading.texts.Intern(value.key)] = reading.texts.Intern(value.text);
}

void Store(QuantityText& to, const FieldValue& value, Reading& reading) { Store(to.text, value, reading); }

void Store(Resources& to, const FieldValue& value, Reading& reading) {
  to[reading.texts.Intern(value.key)] = ReadAmount(value.key, value.text, reading);
}

}  // namespace fields_internal
}  // namespace runlens
