#include "base/json/json_writer.h"

#include <fmt/core.h>

#include <cmath>
#include <cstdint>

#include "base/json/json.h"
#include "base/text/same_bytes.h"
#include "base/text/utf8.h"

namespace runlens {
namespace {

bool NeedsCare(char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }

// Eight bytes at once. A byte below the one subtracted from it, or above 127, has its top bit set in the end.
bool AnyNeedsCare(std::uint64_t bytes) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  const auto equal_to = [bytes](char c) { return (bytes ^ (kEach * c)) - kEach; };
  return ((bytes | (bytes - (kEach * ' ')) | equal_to('\x7f') | equal_to('"') | equal_to('\\')) & (kEach * 0x80)) != 0;
}

void AppendEscaped(std::string& out, std::string_view text) {
  while (true) {
    std::size_t plain = 0;
    while (plain + 8 <= text.size() && !AnyNeedsCare(WordAt<std::uint64_t>(text, plain))) plain += 8;
    while (plain < text.size() && !NeedsCare(text[plain])) ++plain;
    out.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) return;
    const Character character = FirstCharacter(text);
    if (character.code < 0) {
      out += kReplacementCharacter;
    } else if (character.code == '"' || character.code == '\\') {
      out += {'\\', text.front()};
    } else if (character.code == '\n') {
      out += "\\n";
    } else if (character.code < 0xa0) {
      out += fmt::format("\\u{:04x}", character.code);
    } else {
      out += text.substr(0, character.length);
    }
    text.remove_prefix(character.length);
  }
}

}  // namespace

void JsonWriter::Separate() {
  if (after_value_) out_ += ',';
  after_value_ = true;
}

JsonWriter& JsonWriter::Open(char bracket) {
  Separate();
  out_ += bracket;
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::Close(char bracket) {
  out_ += bracket;
  after_value_ = true;
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view key) {
  Value(key);
  out_ += ':';
  after_value_ = false;
  return *this;
}

JsonWriter& JsonWriter::Raw(std::string_view json) {
  Separate();
  out_ += json;
  return *this;
}

JsonWriter& JsonWriter::Value(std::string_view text) {
  Separate();
  out_ += '"';
  AppendEscaped(out_, text);
  out_ += '"';
  return *this;
}

JsonWriter& JsonWriter::Value(double value) { return std::isfinite(value) ? Raw(fmt::format("{}", value)) : Null(); }

JsonWriter& JsonWriter::Value(const Json& value) {
  if (value.is_string()) return Value(value.string());
  if (value.is_bool()) return Value(value.boolean());
  if (value.is_integer()) return Value(value.integer());
  if (value.is_number()) return Value(value.number());
  if (value.is_null()) return Null();
  if (value.is_array()) {
    BeginArray();
    for (const Json& item : value.items()) Value(item);
    return EndArray();
  }
  BeginObject();
  for (const auto& [key, member] : value.members()) Field(key, member);
  return EndObject();
}

}  // namespace runlens
