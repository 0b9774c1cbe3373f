#include "model/phrase.h"

#include <algorithm>
#include <utility>

#include "base/text/strings.h"

namespace runlens {

Phrase::Phrase(std::string text, Meaning meaning) { spans_.push_back({std::move(text), std::move(meaning)}); }

void Phrase::Append(std::string_view text) {
  if (text.empty()) return;
  if (spans_.empty() || !spans_.back().is_plain()) spans_.emplace_back();
  spans_.back().text += text;
}

Phrase& Phrase::operator+=(const Phrase& more) {
  for (const Span& span : more.spans_) {
    if (!span.is_plain()) {
      spans_.push_back(span);
    } else {
      Append(span.text);
    }
  }
  return *this;
}

Phrase Phrase::Fill(std::string_view pattern, std::initializer_list<Phrase> parts) {
  Phrase phrase;
  for (const Phrase& part : parts) {
    if (!Contains(pattern, "{}")) break;  // A table's row need not use all that it is offered.
    phrase.Append(Before(pattern, "{}"));
    phrase += part;
    pattern = After(pattern, "{}");
  }
  phrase.Append(pattern);
  return phrase;
}

Phrase Phrase::List(const std::vector<Phrase>& items, std::size_t most) {
  Phrase list;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) {
    if (i > 0) list.Append(i + 1 == items.size() ? " and " : ", ");
    list += items[i];
  }
  if (items.size() > most) list += Say(" and {} more", items.size() - most);
  return list;
}

Phrase Phrase::Map(const std::function<std::optional<Phrase>(const Span&)>& change) const {
  Phrase changed;
  for (const Span& span : spans_) {
    const std::optional<Phrase> other = change(span);
    changed += other ? *other : Phrase(span.text, span.meaning);
  }
  return changed;
}

std::string Phrase::ToString() const {
  std::string text;
  for (const Span& span : spans_) text += span.text;
  return text;
}

}  // namespace runlens
