#include "base/json/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <sstream>

#include "base/io/files.h"
#include "base/io/kubectl_text.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::size_t kMaxYamlDepth = 200;

constexpr std::size_t kMostAliasBytes = std::size_t{64} << 20U;
constexpr std::ptrdiff_t kMostPunctuation = 1'000'000;

// yaml-cpp can hold some hundred bytes for each token before it reports any, and no token comes without one of these.
bool IsPunctuation(char letter) { return Contains("[]{},:?-&*!\"'#\n", std::string_view(&letter, 1)); }

// YAML 1.1 takes 1e-07 for a string, and 1.0e-07 for a number.
std::string NumberText(const Json& number) {
  std::string text = number.Dump();
  if (Contains(text, "e") && !Contains(text, ".")) text.insert(text.find('e'), ".0");
  return text;
}

Json PlainScalar(const std::string& text) {
  if (text == "true" || text == "True" || text == "TRUE") return Json(true);
  if (text == "false" || text == "False" || text == "FALSE") return Json(false);
  if (!text.empty() && text.find_first_not_of("0123456789.-+e") == std::string::npos) {
    // Only what is written back the same, so that a name such as 1.10 or 007 keeps its digits.
    if (Result<Json> number = Json::Parse(text); number && NumberText(*number) == text) return *std::move(number);
  }
  return Json(text);
}

// Builds documents straight from the parser's events. Refuses by throwing, as the parser does.
class Builder : public YAML::EventHandler {
 public:
  explicit Builder(std::size_t text_bytes)
      : alias_bytes_left_(std::min((64 * text_bytes) + (std::size_t{1} << 20U), kMostAliasBytes)) {}

  std::vector<Json> TakeDocuments() { return std::move(documents_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp would report empty documents for ever.
    if (std::exchange(document_start_, mark.pos) == mark.pos) throw YAML::Exception(mark, "unexpected character");
  }
  void OnDocumentEnd() override { anchors_.clear(); }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { Add(mark, {}, anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool is_plain = tag == "?";
    const bool is_key = !open_.empty() && open_.back().is_map && !open_.back().key;
    if (is_key) open_.back().merges = is_plain && text == "<<";
    Add(mark, {is_plain && !is_key ? PlainScalar(text) : Json(text), sizeof(Json) + text.size()}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::Exception(mark, "an alias stands inside its own anchor");
    Add(mark, Copy(mark, found->second), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open({.mark = mark, .anchor = anchor, .is_map = false});
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open({.mark = mark, .anchor = anchor, .is_map = true});
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Value {
    Json json;
    std::size_t bytes = sizeof(Json);
    std::size_t depth = 0;
  };

  struct Collection {
    YAML::Mark mark;
    YAML::anchor_t anchor;
    bool is_map;
    Value whole;
    Json::Array items;  // For a map, those that it merges.
    Json::Object members;
    std::optional<std::string> key;
    bool merges = false;  // Whether `key` is the merge key.
  };

  // Aliases let a small document stand for a huge one, so copies are paid for from a budget.
  Value Copy(const YAML::Mark& mark, const Value& value) {
    if (value.bytes > alias_bytes_left_) throw YAML::Exception(mark, "its aliases expand too far");
    alias_bytes_left_ -= value.bytes;
    return value;
  }

  void Open(Collection collection) {
    if (open_.size() >= kMaxYamlDepth) throw YAML::Exception(collection.mark, "nested too deeply");
    open_.push_back(std::move(collection));
  }

  void Close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    if (done.is_map) Merge(done.items, done.members);
    done.whole.json = done.is_map ? Json(std::move(done.members)) : Json(std::move(done.items));
    Add(done.mark, std::move(done.whole), done.anchor);
  }

  static void Merge(const Json::Array& maps, Json::Object& members) {
    if (maps.empty()) return;
    std::set<std::string> keys;
    for (const auto& member : members) keys.insert(member.first);
    for (const Json& defaults : maps) {
      for (const auto& member : defaults.members()) {
        if (keys.insert(member.first).second) members.push_back(member);
      }
    }
  }

  void Add(const YAML::Mark& mark, Value value, YAML::anchor_t anchor) {
    if (value.depth > kMaxYamlDepth) throw YAML::Exception(mark, "nested too deeply");
    if (anchor != YAML::NullAnchor) anchors_[anchor] = Copy(mark, value);
    if (open_.empty()) {
      if (!value.json.is_null()) documents_.push_back(std::move(value.json));
      return;
    }
    Collection& parent = open_.back();
    parent.whole.bytes += value.bytes;
    parent.whole.depth = std::max(parent.whole.depth, value.depth + 1);
    if (!parent.is_map) {
      parent.items.push_back(std::move(value.json));
    } else if (!parent.key) {
      parent.key = value.json.is_string() ? value.json.string() : value.json.Dump();
    } else if (std::string key = *std::exchange(parent.key, std::nullopt); std::exchange(parent.merges, false)) {
      parent.items = value.json.is_array() ? value.json.items() : Json::Array{value.json};
    } else {
      parent.members.emplace_back(std::move(key), std::move(value.json));
    }
  }

  std::vector<Json> documents_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Value> anchors_;
  std::size_t alias_bytes_left_;
  int document_start_ = -1;
};

// yaml-cpp lets a quote that is never closed run to the end of the text, if that follows a line break.
// An explicit end of the document makes it an error.
std::string WithExplicitEnd(std::string_view text) {
  const std::string_view lines = text.substr(0, text.find_last_not_of(" \t") + 1);
  return lines.ends_with('\n') ? std::string(lines) + "...\n" : std::string(text);
}

// Quotes all that any YAML version could read as something else. A JSON string is a valid quoted scalar.
std::string Scalar(const std::string& text) {
  constexpr std::string_view kKeywords[] = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  const bool is_plain = !text.empty() && IsPlainAscii(text) && std::isalpha(text.front()) != 0 && text.back() != ' ' &&
                        text.find_first_of(":#") == std::string::npos &&
                        std::ranges::count(kKeywords, ToLower(text)) == 0;
  return is_plain ? text : Json(text).Dump();
}

std::string Inline(const Json& value) {
  if (value.is_string()) return Scalar(value.string());
  return value.is_number() ? NumberText(value) : value.Dump();
}

bool IsBlock(const Json& value) { return !value.items().empty() || !value.members().empty(); }

// The caller has already indented the first line.
void Append(std::string& out, const Json& value, std::size_t indent) {
  if (!IsBlock(value)) out.append(Inline(value)).append("\n");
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

Result<std::vector<Json>> ParseYaml(std::string_view text, std::size_t lines_before) {
  if (std::ssize(text) > kMostPunctuation && std::ranges::count_if(text, IsPunctuation) > kMostPunctuation) {
    return Fail(Code::kInvalid, "it has more than the limit of a million lines and punctuation marks");
  }
  if (Trim(text).starts_with('{')) {
    if (Result<Json> json = Json::Parse(text)) return std::vector{*std::move(json)};
  }
  if (Contains(text, "\r") && !Contains(Trim(text), "\n")) {  // YAML allows such line ends, but yaml-cpp does not.
    std::string mended(text);
    std::ranges::replace(mended, '\r', '\n');
    return ParseYaml(mended, lines_before);
  }
  try {
    std::istringstream input(WithExplicitEnd(text));
    YAML::Parser parser(input);
    Builder builder(text.size());
    while (parser.HandleNextDocument(builder)) {
    }
    return builder.TakeDocuments();
  } catch (const YAML::Exception& error) {
    const bool is_open_quote = error.msg == YAML::ErrorMsg::DOC_IN_SCALAR || error.msg == YAML::ErrorMsg::EOF_IN_SCALAR;
    const auto lines = static_cast<int>(Split(text.substr(0, text.find_last_not_of('\n') + 1), '\n').size());
    return Fail(Code::kInvalid, "not valid YAML at line {}: {}{}", lines_before + std::min(error.mark.line + 1, lines),
                // What follows a colon is quoted from the text, which can hold secrets.
                is_open_quote ? "a quote is never closed" : Before(error.msg, ": "),
                Contains(text, "\xc2\xa0") ? "; it has no-break spaces, which YAML does not take for spaces" : "");
  }
}

Result<std::vector<Json>> ReadYamlFile(const std::string& path, std::size_t max_bytes) {
  const Result<std::string> text = ReadTextFile(path, max_bytes).and_then(WithoutChatter);
  RETURN_IF_ERROR(text);
  return ParseYaml(*text);
}

std::size_t FindLineInYaml(std::string_view text, std::size_t document, const std::vector<std::string>& path) {
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(std::string(text));
    const auto found =
        std::ranges::find_if(documents, [&](const YAML::Node& d) { return !d.IsNull() && document-- == 0; });
    if (found == documents.end()) return 1;
    YAML::Node node = *found;
    int line = node.Mark().line;
    for (const std::string& step : path) {
      std::optional<YAML::Node> next;
      std::size_t index = 0;
      for (const auto& entry : node) {
        const YAML::Node name = node.IsMap() ? entry.first : YAML::Node(entry);
        if (step != (node.IsMap() ? name.Scalar() : std::to_string(index++))) continue;
        line = name.Mark().line;
        next.emplace(node.IsMap() ? entry.second : name);
      }
      if (!next) break;
      node.reset(*next);
    }
    return static_cast<std::size_t>(std::max(line, 0)) + 1;
  } catch (const YAML::Exception&) {
    return 1;  // Some JSON is no YAML.
  }
}

std::string ToYaml(const Json& value) {
  std::string out;
  Append(out, value, 0);
  return out;
}

}  // namespace runlens
