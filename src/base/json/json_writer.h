#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace runlens {

class Json;

// Writes compact JSON, placing commas itself. The output is always valid UTF-8, and control characters
// are escaped, so that it is safe on a terminal too. The caller balances the brackets.
class JsonWriter {
 public:
  JsonWriter& BeginObject() { return Open('{'); }
  JsonWriter& EndObject() { return Close('}'); }
  JsonWriter& BeginArray() { return Open('['); }
  JsonWriter& EndArray() { return Close(']'); }
  JsonWriter& Key(std::string_view key);

  JsonWriter& Null() { return Raw("null"); }
  JsonWriter& Value(std::string_view text);
  JsonWriter& Value(const char* text) { return Value(std::string_view(text)); }
  JsonWriter& Value(bool value) { return Raw(value ? "true" : "false"); }
  JsonWriter& Value(double value);  // NaN and infinities become null.
  JsonWriter& Value(const Json& value);
  template <std::integral T>
  JsonWriter& Value(T value) {
    return Raw(std::to_string(value));
  }
  template <typename T>
  JsonWriter& Value(const std::optional<T>& value) {
    return value ? Value(*value) : Null();
  }
  // `json` must be one valid JSON value.
  JsonWriter& Raw(std::string_view json);

  template <typename T>
  JsonWriter& Field(std::string_view key, const T& value) {
    return Key(key).Value(value);
  }
  // An empty `text` is written as null.
  JsonWriter& FieldOrNull(std::string_view key, std::string_view text) {
    return text.empty() ? Key(key).Null() : Field(key, text);
  }
  template <typename Range>
  JsonWriter& ArrayField(std::string_view key, const Range& values) {
    Key(key).BeginArray();
    for (const auto& value : values) Value(value);
    return EndArray();
  }

  std::size_t size() const { return out_.size(); }
  // Hands over what was written so far. Writing can go on, so that a large document can be sent in pieces.
  std::string Take() { return std::exchange(out_, {}); }

 private:
  JsonWriter& Open(char bracket);
  JsonWriter& Close(char bracket);
  void Separate();

  std::string out_;
  bool after_value_ = false;
};

}  // namespace runlens
