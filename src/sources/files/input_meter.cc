#include "sources/files/input_meter.h"

#include "base/text/quantity.h"

namespace runlens {

Result<void> InputMeter::AddBytes(std::size_t bytes) {
  const auto size = [](std::size_t limit) { return FormatAmount("memory", static_cast<Amount>(limit)); };
  bytes_ += bytes;
  if (bytes_ > limits_.bytes) return Fail(Code::kInvalid, "it is larger than the limit of {}B", size(limits_.bytes));
  if (bytes_ - bytes_at_last_object_ <= limits_.bytes_between_objects) return {};
  return Fail(Code::kInvalid, "it goes on for more than {}B without an object", size(limits_.bytes_between_objects));
}

Result<void> InputMeter::AddObject() {
  bytes_at_last_object_ = bytes_;
  if (++objects_ <= limits_.objects) return {};
  return Fail(Code::kInvalid, "it has more than the limit of {} objects", limits_.objects);
}

}  // namespace runlens
