#include "nodes/label_rule.h"

#include <re2/re2.h>

#include "base/text/strings.h"

namespace runlens {
namespace {

struct Lack {
  LazyRE2 syntax;
  std::string_view feature;
};

const Lack kLacks[] = {
    {{R"(\(\?<?[=!])"}, "look-arounds"},
    {{R"(\\[1-9]|\(\?P=)"}, "back-references"},
    {{R"(\(\?>|[*+?}]\+)"}, "atomic groups and possessive repeats"},
};

// Python's "\Z" and "{,n}", as RE2 spells them. RE2 would take the second for plain text.
std::string FromPython(std::string_view regex) {
  std::string spelled;
  for (std::size_t at = 0; at < regex.size(); ++at) {
    spelled += regex[at];
    if (regex[at] == '\\' && ++at < regex.size()) {
      spelled += regex[at] == 'Z' ? 'z' : regex[at];
    } else if (const std::string_view rest = regex.substr(at);
               rest.starts_with("{,") && ParseInteger(Before(rest.substr(2), "}"))) {
      spelled += '0';
    }
  }
  return spelled;
}

}  // namespace

Result<LabelRule> LabelRule::Parse(std::string_view text) {
  if (!Contains(text, "=")) return Fail(Code::kInvalid, "expected LABEL=REGEX, but there is no \"=\"");
  const std::string_view label = Before(text, "=");
  if (label.empty()) return Fail(Code::kInvalid, "expected LABEL=REGEX, but there is no label before the \"=\"");
  if (Contains(label, " ") || label.ends_with('!')) {
    return Fail(Code::kInvalid, "expected LABEL=REGEX, but \"{}\" is not a label's name", label);
  }
  // An unset shell variable leaves this, and it would match every value.
  if (After(text, "=").empty()) {
    return Fail(Code::kInvalid, "the pattern after the \"=\" is empty; write .* for any value, or ^$ for an empty one");
  }
  const std::string pattern = FromPython(After(text, "="));
  LabelRule rule;
  rule.text_ = text;
  rule.label_length_ = label.size();
  rule.regex_ = std::make_shared<RE2>(pattern, RE2::Quiet);
  if (rule.regex_->ok()) return rule;
  for (const Lack& lack : kLacks) {
    if (RE2::PartialMatch(pattern, *lack.syntax)) {
      return Fail(Code::kInvalid, "regexes are read by RE2, which lacks {}", lack.feature);
    }
  }
  return Fail(Code::kInvalid, "bad regex: {}", rule.regex_->error());
}

bool LabelRule::Accepts(std::string_view value) const {
  return regex_->Match({value.data(), value.size()}, 0, value.size(), RE2::ANCHOR_START, nullptr, 0);
}

}  // namespace runlens
