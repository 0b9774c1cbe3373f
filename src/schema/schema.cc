#include "schema/schema.h"

#include <algorithm>
#include <forward_list>
#include <mutex>

#include "base/secrets/secrets.h"

namespace runlens {
namespace {

// These can quote a command, a URL or a program's output. Going by name, no kind can forget to mask them.
constexpr std::string_view kFreeTextFields[] = {"error", "errorMessage", "message", "note", "reason"};

}  // namespace

void Reading::StartObject() {
  resource_version.clear();
  generation = 0;
  entries = 0;
  texts_read = 0;
  problem.clear();
  problem_path.clear();
}

void Reading::Complain(std::string_view field, std::string_view complaint) {
  constexpr std::size_t kLongestName = 100;
  if (problem.empty()) problem = fmt::format("\"{}\" {}", field.substr(0, kLongestName), complaint);
}

bool Reading::AdmitEntry(std::string_view field) {
  if (++entries <= kMaxItemEntries) return true;
  if (problem.empty()) Complain(field, fmt::format("takes it past the limit of {} entries", kMaxItemEntries));
  return false;
}

std::string_view Reading::Masked(std::string_view message) {
  constexpr std::size_t kSlots = 256;
  if (message.empty()) return message;
  recent_messages.resize(kSlots);
  auto& [read, masked] = recent_messages[Text::HashOf(message) % kSlots];
  if (read != message) {
    read = message;
    masked = MaskSecrets(message);
  }
  return masked;
}

void Field::ApplyTime(void* target, Time time, Reading& reading) const {
  const FieldValue value{.time = std::max(time, Time{})};
  if (note != Note::kLiesAhead) reading.newest = std::max(reading.newest, value.time);
  apply(target, value, reading);
}

const Field* Message::Find(std::string_view name) const {
  if (name.empty()) return nullptr;
  for (const Field& field : fields) {
    if (SameBytes(field.name, name)) return &field;
  }
  return nullptr;
}

const Message* Message::Create(std::span<const Field> first, std::span<const Field> more) {
  // Never destroyed, so that threads which still read at exit are safe.
  static auto* const kAll = new std::forward_list<Message>();
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Message& message = kAll->emplace_front();
  message.fields.assign(first.begin(), first.end());
  message.fields.insert(message.fields.end(), more.begin(), more.end());
  for (Field& field : message.fields) {
    if (std::ranges::count(kFreeTextFields, field.name) > 0) field.note = Field::Note::kFreeText;
    if (field.number == 0 || message.Find(field.number) != nullptr) continue;
    message.by_number.resize(std::max<std::size_t>(message.by_number.size(), field.number + 1));
    message.by_number[field.number] = &field;
  }
  return &message;
}

}  // namespace runlens
