#include "sources/decode/protobuf_walker.h"

#include <protozero/pbf_reader.hpp>

namespace runlens {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using Shape = Field::Shape;

pbf_reader ReaderOf(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

std::string_view TakeBytes(pbf_reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

// Fields 1 and 2: the key and value of a map entry, or the text of a quantity.
std::pair<std::string_view, std::string_view> ReadPair(std::string_view bytes) {
  std::string_view first;
  std::string_view second;
  for (pbf_reader reader = ReaderOf(bytes); reader.next();) {
    if (reader.tag() > 2 || !reader.has_wire_type(pbf_wire_type::length_delimited)) {
      reader.skip();
    } else if (reader.tag() == 1) {
      first = TakeBytes(reader);
    } else {
      second = TakeBytes(reader);
    }
  }
  return {first, second};
}

Time ReadTime(std::string_view bytes) {
  Time seconds;
  Duration fraction{};
  for (pbf_reader reader = ReaderOf(bytes); reader.next();) {
    if (reader.tag() > 2 || !reader.has_wire_type(pbf_wire_type::varint)) {
      reader.skip();
    } else if (reader.tag() == 1) {
      seconds = FromUnixSeconds(reader.get_int64());
    } else {
      fraction = Duration(reader.get_uint32()) % 1s;
    }
  }
  return IsSet(seconds) && seconds < Time::max() - 1s ? seconds + fraction : seconds;
}

void ReadMessage(const Message& message, std::string_view bytes, void* target, Reading& reading);

void ReadBytes(const Field& field, std::string_view bytes, void* target, Reading& reading) {
  // Protobuf has each unset text, where JSON leaves it out.
  if (bytes.empty() && field.arity == Field::Arity::kOne && field.shape == Shape::kText) return;
  std::string_view key;
  if (field.arity == Field::Arity::kMap) {
    std::tie(key, bytes) = ReadPair(bytes);
    if (!field.Wants(key)) return;
  }
  if (field.arity != Field::Arity::kOne && !reading.AdmitEntry(field.name)) return;
  if (field.shape == Shape::kMessage) {
    ReadMessage(*field.message, bytes, field.apply(target, FieldValue::Of(key, bytes), reading), reading);
  } else if (field.shape == Shape::kTime) {
    field.ApplyTime(target, ReadTime(bytes), reading);
  } else {
    if (field.shape == Shape::kQuantity) bytes = ReadPair(bytes).first;
    if (field.note == Field::Note::kFreeText) bytes = reading.Masked(bytes);
    field.apply(target, FieldValue::Of(key, bytes), reading);
  }
}

// The hottest loop of a cold read.
[[gnu::flatten]] void ReadMessage(const Message& message, std::string_view bytes, void* target, Reading& reading) {
  for (pbf_reader reader = ReaderOf(bytes); reader.next();) {
    const Field* field = message.Find(reader.tag());
    if (field == nullptr) {
      reader.skip();
      continue;
    }
    const bool is_number = field->shape == Shape::kInteger || field->shape == Shape::kBool;
    if (!reader.has_wire_type(is_number ? pbf_wire_type::varint : pbf_wire_type::length_delimited)) {
      reading.Complain(field->name, "has another protobuf type than it should");
      reader.skip();
    } else if (is_number) {
      field->apply(target, {.number = reader.get_int64()}, reading);
    } else {
      ReadBytes(*field, TakeBytes(reader), target, reading);
    }
  }
}

}  // namespace

void WalkProtobuf(const Message& message, std::string_view bytes, void* target, Reading& reading) {
  try {
    ReadMessage(message, bytes, target, reading);
  } catch (const protozero::exception&) {
    reading.problem = "it is not valid protobuf";
  }
}

std::string_view ProtobufField(std::string_view message, std::uint32_t number) {
  try {
    std::string_view found;
    for (pbf_reader reader = ReaderOf(message); reader.next(number, pbf_wire_type::length_delimited);) {
      found = TakeBytes(reader);
    }
    return found;
  } catch (const protozero::exception&) {
    return {};
  }
}

}  // namespace runlens
