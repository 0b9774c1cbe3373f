#include "base/yaml.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>

#include "base/safe_text.h"
#include "base/strings.h"

namespace runlens {
namespace {

constexpr int kMaxDepth = 200;

Json PlainScalar(const std::string& text) {
  if (text == "true" || text == "True" || text == "TRUE") return Json(true);
  if (text == "false" || text == "False" || text == "FALSE") return Json(false);
  if (!text.empty() && text.find_first_not_of("0123456789.-") == std::string::npos) {
    // Only what is written back the same, so that a name such as 1.10 or 007 keeps its digits.
    if (Result<Json> number = Json::Parse(text); number && number->Dump() == text) return *std::move(number);
  }
  return Json(text);
}

// Aliases let a small document stand for a huge one, so conversion works against a budget.
class Converter {
 public:
  explicit Converter(std::size_t text_bytes) : bytes_left_((64 * text_bytes) + (std::size_t{1} << 20U)) {}

  Json Convert(const YAML::Node& node, int depth) {
    const std::size_t cost = sizeof(Json) + (node.IsScalar() ? node.Scalar().size() : 0);
    if (depth > kMaxDepth) throw YAML::Exception(node.Mark(), "nested too deeply");
    if (cost > bytes_left_) throw YAML::Exception(node.Mark(), "its aliases expand too far");
    bytes_left_ -= cost;
    if (node.IsScalar()) return node.Tag() == "?" ? PlainScalar(node.Scalar()) : Json(node.Scalar());
    if (node.IsMap()) return ConvertMap(node, depth);
    if (!node.IsSequence()) return {};
    Json::Array items;
    for (const YAML::Node& item : node) items.push_back(Convert(item, depth + 1));
    return Json(std::move(items));
  }

 private:
  Json ConvertMap(const YAML::Node& node, int depth) {
    Json::Object members;
    Json::Array merged;
    for (const auto& entry : node) {
      Json value = Convert(entry.second, depth + 1);
      if (entry.first.Scalar() != "<<") {
        members.emplace_back(entry.first.Scalar(), std::move(value));
      } else {
        merged = value.is_array() ? value.items() : Json::Array{value};
      }
    }
    for (const Json& defaults : merged) {
      for (const auto& member : defaults.members()) {
        if (std::ranges::count(members, member.first, &Json::Object::value_type::first) == 0) members.push_back(member);
      }
    }
    return Json(std::move(members));
  }

  std::size_t bytes_left_;
};

// Quotes all that any YAML version could read as something else. A JSON string is a valid quoted scalar.
std::string Scalar(const std::string& text) {
  constexpr std::string_view kKeywords[] = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  const bool is_plain = !text.empty() && IsPlainAscii(text) && std::isalpha(text.front()) != 0 && text.back() != ' ' &&
                        text.find_first_of(":#") == std::string::npos &&
                        std::ranges::count(kKeywords, ToLower(text)) == 0;
  return is_plain ? text : Json(text).Dump();
}

bool IsBlock(const Json& value) { return !value.items().empty() || !value.members().empty(); }

// The caller has already indented the first line.
void Append(std::string& out, const Json& value, std::size_t indent) {
  if (!IsBlock(value)) out.append(value.is_string() ? Scalar(value.string()) : value.Dump()).append("\n");
  std::size_t padding = 0;
  for (const Json& item : value.items()) {
    out.append(std::exchange(padding, indent), ' ').append("- ");
    Append(out, item, indent + 2);
  }
  for (const auto& [key, member] : value.members()) {
    const std::size_t inner = member.is_array() ? indent : indent + 2;
    out.append(std::exchange(padding, indent), ' ').append(Scalar(key));
    out.append(IsBlock(member) ? ":\n" + std::string(inner, ' ') : ": ");
    Append(out, member, inner);
  }
}

}  // namespace

Result<std::vector<Json>> ParseYaml(std::string_view text) {
  if (Trim(text).starts_with('{')) {
    if (Result<Json> json = Json::Parse(text)) return std::vector{*std::move(json)};
  }
  try {
    Converter converter(text.size());
    std::vector<Json> documents;
    for (const YAML::Node& node : YAML::LoadAll(std::string(text))) {
      if (!node.IsNull()) documents.push_back(converter.Convert(node, 0));
    }
    return documents;
  } catch (const YAML::Exception& error) {
    return Fail(Code::kInvalid, "not valid YAML at line {}: {}", error.mark.line + 1, error.msg);
  }
}

std::string ToYaml(const Json& value) {
  std::string out;
  Append(out, value, 0);
  return out;
}

}  // namespace runlens
