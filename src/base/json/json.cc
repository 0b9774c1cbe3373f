#include "base/json/json.h"

#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/json/json_writer.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxDepth = 200;

Json Convert(simdjson::dom::element element) {
  using Type = simdjson::dom::element_type;
  switch (element.type()) {
    case Type::ARRAY: {
      const simdjson::dom::array source = element.get_array().value_unsafe();
      Json::Array items;
      items.reserve(source.size());
      for (const simdjson::dom::element item : source) items.push_back(Convert(item));
      return Json(std::move(items));
    }
    case Type::OBJECT: {
      const simdjson::dom::object source = element.get_object().value_unsafe();
      Json::Object members;
      members.reserve(source.size());
      for (const auto [key, value] : source) members.emplace_back(key, Convert(value));
      return Json(std::move(members));
    }
    case Type::INT64:
      return Json(element.get_int64().value_unsafe());
    case Type::UINT64:
    case Type::DOUBLE:
      return Json(element.get_double().value_unsafe());
    case Type::STRING:
      return Json(std::string(element.get_string().value_unsafe()));
    case Type::BOOL:
      return Json(element.get_bool().value_unsafe());
    case Type::NULL_VALUE:
      break;
  }
  return {};
}

template <typename T, typename Variant>
const T& GetOrEmpty(const Variant& value) {
  static const T kEmpty{};
  const T* held = std::get_if<T>(&value);
  return held == nullptr ? kEmpty : *held;
}

}  // namespace

Json::Json() = default;
Json::Json(bool value) : value_(value) {}
Json::Json(std::int64_t value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(Array value) : value_(std::move(value)) {}
Json::Json(Object value) : value_(std::move(value)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

Result<Json> Json::Parse(std::string_view text) {
  simdjson::dom::parser parser;
  simdjson::dom::element root;
  simdjson::error_code error = text.empty() ? simdjson::EMPTY : parser.allocate(text.size(), kMaxDepth);
  if (error == simdjson::SUCCESS) error = parser.parse(text.data(), text.size()).get(root);
  if (error != simdjson::SUCCESS) return Fail(Code::kInvalid, "not valid JSON: {}", simdjson::error_message(error));
  return Convert(root);
}

bool Json::boolean() const { return GetOrEmpty<bool>(value_); }

std::int64_t Json::integer() const {
  if (is_integer()) return std::get<std::int64_t>(value_);
  constexpr double kLimit = 9e18;
  return std::isnan(number()) ? 0 : static_cast<std::int64_t>(std::clamp(number(), -kLimit, kLimit));
}

double Json::number() const {
  return is_integer() ? static_cast<double>(std::get<std::int64_t>(value_)) : GetOrEmpty<double>(value_);
}

const std::string& Json::string() const { return GetOrEmpty<std::string>(value_); }
const Json::Array& Json::items() const { return GetOrEmpty<Array>(value_); }
const Json::Object& Json::members() const { return GetOrEmpty<Object>(value_); }

const Json& Json::operator[](std::string_view key) const {
  static const Json kNull;
  for (const auto& [name, value] : std::views::reverse(members())) {
    if (name == key) return value;
  }
  return kNull;
}

std::string Json::Dump() const {
  JsonWriter writer;
  writer.Value(*this);
  return writer.Take();
}

}  // namespace runlens
