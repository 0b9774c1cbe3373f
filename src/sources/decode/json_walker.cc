#include "sources/decode/json_walker.h"

#include <simdjson.h>

#include <exception>

#include "base/secrets/secrets.h"
#include "base/text/strings.h"
#include "base/text/utf8.h"

namespace runlens {
namespace {

namespace json = simdjson::ondemand;
using Shape = Field::Shape;

// After a syntax error the iterator must not be used again, so the whole walk is left at once.
struct SyntaxError : std::exception {};

template <typename T>
T Checked(simdjson::simdjson_result<T>&& result) {
  if (result.error() != simdjson::SUCCESS) throw SyntaxError();
  return std::move(result).value_unsafe();
}

// In place: a copy of a value that was just written stalls the CPU.
template <typename T>
T& Checked(simdjson::simdjson_result<T>& result) {
  if (result.error() != simdjson::SUCCESS) throw SyntaxError();
  return result.value_unsafe();
}

// No described name has an escape, so a key can be compared as it is written.
std::string_view RawKey(const json::field& member) {
  const char* start = member.key().raw();
  std::size_t size = 0;
  while (start[size] != '"') ++size;
  return {start, size};
}

std::string_view Token(json::value& value) { return Trim(value.raw_json_token()); }

// Scripts that rewrite JSON turn 3 into 3.0 or "3".
std::optional<std::int64_t> WholeNumber(json::value& value) {
  std::string_view token = Token(value);
  if (token.size() > 2 && token.starts_with('"')) token = token.substr(1, token.size() - 2);
  if (token.ends_with(".0")) token.remove_suffix(2);
  return ParseInteger(token);
}

// Calls `visit(value, key)` for the one value, the elements or the wanted entries of `field`.
// False if the value is not the list or map that it should be.
template <typename Visit>
bool ForEachValue(const Field& field, json::value& value, Visit visit) {
  if (field.arity == Field::Arity::kOne) {
    visit(value, {});
    return true;
  }
  const bool is_list = field.arity == Field::Arity::kList;
  if (Checked(value.type()) != (is_list ? json::json_type::array : json::json_type::object)) return false;
  if (is_list) {
    for (auto result : Checked(value.get_array())) {
      json::value& element = Checked<json::value>(result);
      if (Checked(element.type()) != json::json_type::null) visit(element, {});
    }
    return true;
  }
  for (auto result : Checked(value.get_object())) {
    json::field& entry = Checked<json::field>(result);
    const std::string_view key = Checked(entry.unescaped_key());
    if (field.Wants(key) && Checked(entry.value().type()) != json::json_type::null) visit(entry.value(), key);
  }
  return true;
}

template <typename Visit>
void ForEachField(const Message& message, json::object object, Visit visit) {
  for (auto result : object) {
    json::field& member = Checked<json::field>(result);
    const Field* field = message.Find(RawKey(member));
    if (field != nullptr && Checked(member.value().type()) != json::json_type::null) visit(*field, member.value());
  }
}

void ReadMessage(const Message& message, json::object object, void* target, Reading& reading);

// Returns what the value should have been, or nothing if it is that.
std::string_view ReadValue(const Field& field, json::value& json, std::string_view key, void* target,
                           Reading& reading) {
  FieldValue value = FieldValue::Of(key, {});
  const json::json_type type = Checked(json.type());
  switch (field.shape) {
    case Shape::kMessage:
      if (type != json::json_type::object) return "an object";
      ReadMessage(*field.message, Checked(json.get_object()), field.apply(target, value, reading), reading);
      return {};
    case Shape::kInteger:
      if (const std::optional<std::int64_t> number = WholeNumber(json)) {
        if (*number < 0 && reading.refuses_negatives && field.name != "priority" && field.name != "tolerationSeconds")
          return "zero or more";
        value.number = *number;
        break;
      }
      return "a whole number";
    case Shape::kBool:
      if (Token(json) != "true" && Token(json) != "false") return "true or false";
      value.number = Token(json) == "true" ? 1 : 0;
      break;
    case Shape::kText:
    case Shape::kQuantity:
    case Shape::kTime:
      if (type == json::json_type::object || type == json::json_type::array) return "text";
      // Custom resources have bare numbers for quantities, and hand-written YAML for labels.
      value.text = type == json::json_type::string ? Checked(json.get_string()) : Token(json);
      if (reading.refuses_negatives && field.shape == Shape::kQuantity && value.text.starts_with('-'))
        return "zero or more";
      if (field.note == Field::Note::kFreeText) value.text = reading.Masked(value.text);
      break;
  }
  if (field.shape != Shape::kTime) {
    field.apply(target, value, reading);
  } else if (const std::optional<Time> time = ParseRfc3339(value.text)) {
    field.ApplyTime(target, *time, reading);
  } else if (!value.text.empty()) {
    return "a time";
  }
  return {};
}

void ReadMessage(const Message& message, json::object object, void* target, Reading& reading) {
  ForEachField(message, object, [&](const Field& field, json::value& member) {
    const bool was_sound = reading.problem.empty();
    std::size_t index = 0;
    const bool fits = ForEachValue(field, member, [&](json::value& value, std::string_view key) {
      if (field.arity != Field::Arity::kOne && !reading.AdmitEntry(field.name)) return;
      const bool is_first_fault = reading.problem.empty();
      const std::string_view wanted = ReadValue(field, value, key, target, reading);
      if (!wanted.empty()) reading.Complain(key.empty() ? field.name : key, fmt::format("is not {}", wanted));
      if (is_first_fault && !reading.problem.empty() && field.arity != Field::Arity::kOne)
        reading.problem_path.push_back(field.arity == Field::Arity::kMap ? std::string(key) : std::to_string(index));
      ++index;
    });
    if (!fits) reading.Complain(field.name, field.arity == Field::Arity::kList ? "is not a list" : "is not an object");
    if (was_sound && !reading.problem.empty()) reading.problem_path.emplace_back(field.name);
  });
}

void CopyMessage(const Message& message, json::object object, JsonWriter& out);

// Only an object of an unknown kind gets this far with a field of another shape.
bool HasShapeOf(const Field& field, json::value& value) {
  const json::json_type type = Checked(value.type());
  return type != json::json_type::array && (type == json::json_type::object) == (field.shape == Shape::kMessage);
}

void CopyValue(const Field& field, json::value& value, JsonWriter& out) {
  if (field.shape == Shape::kMessage) {
    CopyMessage(*field.message, Checked(value.get_object()), out.BeginObject());
    out.EndObject();
  } else if (field.shape == Shape::kInteger) {
    out.Value(WholeNumber(value));
  } else if (field.shape == Shape::kBool) {
    out.Value(Token(value) == "true");
  } else {
    const bool quoted = Checked(value.type()) == json::json_type::string;
    const std::string_view text = quoted ? Checked(value.get_string()) : Token(value);
    const auto trim = field.note == Field::Note::kFreeText ? MaskSecrets : field.trim;
    out.Value(trim == nullptr ? std::string(text) : trim(text));
  }
}

void CopyMessage(const Message& message, json::object object, JsonWriter& out) {
  ForEachField(message, object, [&](const Field& field, json::value& member) {
    const bool is_one = field.arity == Field::Arity::kOne;
    if (is_one && !HasShapeOf(field, member)) return;
    out.Key(field.name);
    if (field.arity == Field::Arity::kList) out.BeginArray();
    if (field.arity == Field::Arity::kMap) out.BeginObject();
    ForEachValue(field, member, [&](json::value& value, std::string_view key) {
      if (!is_one && !HasShapeOf(field, value)) return;
      if (field.arity == Field::Arity::kMap) out.Key(key);
      CopyValue(field, value, out);
    });
    if (field.arity == Field::Arity::kList) out.EndArray();
    if (field.arity == Field::Arity::kMap) out.EndObject();
  });
}

}  // namespace

struct JsonWalker::Parser {
  json::parser parser;
  std::string padded;
  json::document document;
  bool is_valid = false;

  simdjson::error_code Index(std::string_view text) {
    padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
    return parser.iterate(padded.data(), text.size(), padded.size()).get(document);
  }

  // Runs `use` on the root object. False if that is not valid JSON.
  template <typename Use>
  bool WithRoot(Use use) {
    if (!is_valid) return false;
    try {
      document.rewind();
      use(Checked(document.get_object()));
    } catch (const SyntaxError&) {
      is_valid = false;
    }
    return is_valid;
  }
};

JsonWalker::JsonWalker() : parser_(std::make_unique<Parser>()) {}
JsonWalker::~JsonWalker() = default;

void JsonWalker::Load(std::string_view json) {
  simdjson::error_code error = parser_->Index(json);
  if (error == simdjson::UTF8_ERROR) error = parser_->Index(ValidUtf8(json));
  parser_->is_valid = error == simdjson::SUCCESS;
}

bool JsonWalker::Walk(const Message& message, void* target, Reading& reading, std::string_view member) {
  const bool is_valid = parser_->WithRoot([&](json::object root) {
    ReadMessage(message, member.empty() ? root : Checked(root.find_field(member).get_object()), target, reading);
  });
  if (!is_valid) reading.problem = "it is not a valid JSON object";
  return is_valid;
}

void JsonWalker::Trim(const Message& message, JsonWriter& out) {
  parser_->WithRoot([&](json::object root) { CopyMessage(message, root, out); });
}

}  // namespace runlens
