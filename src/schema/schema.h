#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text/same_bytes.h"
#include "base/text/text.h"
#include "base/time.h"
#include "model/object.h"
#include "model/pod_spec.h"

// The description of a kind's fields, which the JSON reader, the protobuf reader and the trimmer all walk.
// fields.h builds it with types checked.
namespace runlens {

// Far above real use: etcd stores no object of more than 1.5 MiB by default.
inline constexpr std::size_t kMaxItemBytes = std::size_t{32} << 20U;
inline constexpr std::size_t kMaxItemEntries = 50000;  // Of the lists and maps that are read, together.

// What a reader keeps while it walks one object, and from one object to the next.
struct Reading {
  TextPool texts;
  std::vector<PodSpecPtr> recent_specs;
  std::vector<std::pair<std::string, std::string>> recent_messages;  // As read, and as masked.
  std::vector<Text> texts_in_order;  // Of the object before, as InternInOrder was given them.
  Time newest;                       // Of all the times so far that record something past.

  // Of the current object.
  std::string resource_version;
  std::int64_t generation = 0;
  std::size_t entries = 0;
  std::size_t texts_read = 0;
  std::string problem;  // The first thing that was wrong. The walk goes on, to find the object's name.
  std::vector<std::string> problem_path;  // The keys and indexes that lead to it in JSON, from the inside out.
  bool refuses_negatives = false;         // For input that no API server has checked.

  void StartObject();
  void Complain(std::string_view field, std::string_view complaint);
  // Counts one entry of a list or a map. False past the limit.
  bool AdmitEntry(std::string_view field);
  // As `texts.Intern`, but it first tries the text that the object before had at this point. Neighbours are mostly
  // alike, and that spares a hash and a cache miss.
  Text InternInOrder(std::string_view text) {
    constexpr std::size_t kMostTexts = 256;
    if (texts_read == kMostTexts) return texts.Intern(text);
    if (texts_read == texts_in_order.size()) texts_in_order.emplace_back();
    Text& earlier = texts_in_order[texts_read++];
    if (!SameBytes(earlier, text)) earlier = texts.Intern(text);
    return earlier;
  }
  // `message` without its secrets. The view dies with the next call.
  std::string_view Masked(std::string_view message);
};

struct FieldValue {
  std::string_view key;  // In a map.
  std::string_view text;
  std::int64_t number = 0;
  Time time;

  // Word by word: g++ would copy a whole view with one load, which waits for the two stores that have just made it.
  static FieldValue Of(std::string_view key, std::string_view text) {
    return {.key = {key.data(), key.size()}, .text = {text.data(), text.size()}};
  }
};

struct Message;

struct Field {
  enum class Shape : std::uint8_t { kText, kInteger, kBool, kTime, kQuantity, kMessage };
  enum class Arity : std::uint8_t { kOne, kList, kMap };
  enum class Note : std::uint8_t { kNone, kLiesAhead, kFreeText };

  std::string_view name;     // Empty for a field that only protobuf has.
  std::uint32_t number = 0;  // Zero for a field that is read from JSON only.
  Shape shape = Shape::kText;
  Arity arity = Arity::kOne;
  Note note = Note::kNone;
  // Stores one value in `target`. For a message it returns the target of that message's fields.
  void* (*apply)(void* target, const FieldValue& value, Reading& reading) = nullptr;
  const Message* message = nullptr;
  bool (*wants_key)(std::string_view key) = nullptr;     // Null for all the keys of a map.
  std::string (*trim)(std::string_view text) = nullptr;  // What a snapshot keeps of a text. Null for all of it.

  bool Wants(std::string_view key) const { return wants_key == nullptr || wants_key(key); }
  void ApplyTime(void* target, Time time, Reading& reading) const;
};

struct Message {
  std::vector<Field> fields;
  std::vector<const Field*> by_number;

  // The first field of that name or number, or null.
  const Field* Find(std::string_view name) const;
  const Field* Find(std::uint32_t number) const { return number < by_number.size() ? by_number[number] : nullptr; }

  // The message lives as long as the program.
  static const Message* Create(std::span<const Field> first, std::span<const Field> more = {});
};

// The scratch copy of an object that its fields are read into. Its memory serves one object after another.
class Draft {
 public:
  virtual ~Draft() = default;

  // Empties it, and returns the target of the schema's fields.
  virtual void* Reset() = 0;
  virtual Object& object() = 0;
  // Works out what follows from the fields, and returns a copy of exact size. Null if it is not kept.
  virtual ObjectPtr Finish(Reading& reading) = 0;
};

struct ObjectSchema {
  const Message* fields = nullptr;
  std::unique_ptr<Draft> (*new_draft)() = nullptr;
  // For the one API version, if any, whose protobuf numbers differ.
  std::string_view renumbered_version;
  const Message* renumbered_fields = nullptr;
  bool is_a_guess = false;  // Its kind is unknown, so a field of another shape is passed over.
};

}  // namespace runlens
