#include "model/selector.h"

#include <algorithm>

#include "base/text/strings.h"

namespace runlens {
namespace {

bool IsLabelText(std::string_view text) {
  constexpr std::string_view kAllowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
  return text.find_first_not_of(kAllowed) == std::string_view::npos;
}

// Consumes up to the next comma that is outside parentheses.
std::string_view TakeClause(std::string_view& text) {
  std::size_t end = text.find(',');
  if (text.find('(') < end) end = text.find(',', text.find(')'));
  const std::string_view clause = text.substr(0, end);
  text.remove_prefix(std::min(clause.size() + 1, text.size()));
  return Trim(clause);
}

std::optional<Requirement> ParseClause(std::string_view clause) {
  struct Operator {
    std::string_view written;
    const char* op;
    bool takes_set;
  };
  constexpr Operator kOperators[] = {{"!=", "NotIn", false}, {"==", "In", false}, {"=", "In", false},
                                     {">", "Gt", false},     {"<", "Lt", false},  {"notin", "NotIn", true},
                                     {"in", "In", true}};
  if (clause.starts_with('!')) return Requirement{Trim(clause.substr(1)), "DoesNotExist", {}};
  const std::string_view key = clause.substr(0, clause.find_first_of("!=<> "));
  const std::string_view rest = Trim(clause.substr(key.size()));
  if (rest.empty()) return Requirement{key, "Exists", {}};
  for (const Operator& candidate : kOperators) {
    if (!rest.starts_with(candidate.written)) continue;
    const std::string_view value = Trim(rest.substr(candidate.written.size()));
    if (!candidate.takes_set) return Requirement{key, candidate.op, {value}};
    if (!value.starts_with('(') || !value.ends_with(')')) break;
    Requirement requirement{key, candidate.op, {}};
    for (const auto item : Split(value.substr(1, value.size() - 2), ',')) requirement.values.emplace_back(Trim(item));
    if (requirement.values.empty()) requirement.values.emplace_back();
    return requirement;
  }
  return std::nullopt;
}

bool IsValid(const Requirement& requirement) {
  const bool compares = requirement.op == "Gt" || requirement.op == "Lt";
  return !requirement.key.empty() && IsLabelText(requirement.key) &&
         std::ranges::all_of(requirement.values, IsLabelText) &&
         (!compares || ParseInteger(requirement.values.front()));
}

}  // namespace

bool Requirement::Accepts(const Text* value) const {
  if (op == "Exists") return value != nullptr;
  if (op == "DoesNotExist") return value == nullptr;
  const bool is_listed = value != nullptr && std::ranges::find(values, *value) != values.end();
  if (op == "In") return is_listed;
  if (op == "NotIn") return !is_listed;
  if (value == nullptr || values.size() != 1) return false;
  const auto number = ParseInteger(*value);
  const auto bound = ParseInteger(values.front());
  return number && bound && ((op == "Gt" && *number > *bound) || (op == "Lt" && *number < *bound));
}

std::string Requirement::ToString() const {
  if (op == "Exists") return key.str();
  if (op == "DoesNotExist") return "!" + key.str();
  if (op == "Gt" || op == "Lt") return fmt::format("{}{}{}", key, op == "Gt" ? ">" : "<", Join(values, ","));
  if (values.size() == 1) return fmt::format("{}{}{}", key, op == "In" ? "=" : "!=", values.front());
  return fmt::format("{} {} ({})", key, ToLower(op), Join(values, ","));
}

Result<Selector> Selector::Parse(std::string_view text) {
  Selector selector;
  for (std::string_view rest = Trim(text); !rest.empty();) {
    const std::string_view clause = TakeClause(rest);
    std::optional<Requirement> requirement = ParseClause(clause);
    if (!requirement || !IsValid(*requirement)) {
      return Fail(Code::kInvalid, "\"{}\" is not a label selector such as team=vision or tier in (a,b)", clause);
    }
    selector.requirements.push_back(*std::move(requirement));
  }
  return selector;
}

bool Selector::Matches(const Labels& candidate) const {
  const auto has_label = [&](const Labels::Entry& label) {
    const Text* value = candidate.Find(label.first);
    return value != nullptr && *value == label.second;
  };
  return std::ranges::all_of(labels, has_label) &&
         std::ranges::all_of(requirements, [&](const Requirement& r) { return r.Accepts(candidate.Find(r.key)); });
}

std::string Selector::ToString() const {
  std::vector<std::string> clauses;
  for (const auto& [key, value] : labels) clauses.push_back(fmt::format("{}={}", key, value));
  for (const Requirement& requirement : requirements) clauses.push_back(requirement.ToString());
  return Join(clauses, ",");
}

}  // namespace runlens
