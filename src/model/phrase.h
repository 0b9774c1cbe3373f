#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace runlens {

// Something that a verdict names, and that not every caller may see.
struct Reference {
  Text kind;  // "Pod", "Node", "ClusterQueue", a run's kind; or "Log" for words that a pod printed.
              // diagnose/asides.h adds a few.
  Text ns;
  Text name;
  bool is_run = false;

  bool operator==(const Reference&) const = default;
};

// Words with typed references in them. It becomes text only once it is known who reads it.
class Phrase {
 public:
  struct Span {
    std::string text;
    std::optional<Reference> reference;
  };

  Phrase() = default;
  Phrase(std::string_view text) { Append(text); }
  Phrase(const char* text) { Append(text); }
  Phrase(const std::string& text) { Append(text); }
  Phrase(const Text& text) { Append(text); }
  template <std::integral T>
  Phrase(T number) {
    Append(std::to_string(number));
  }
  // `text` stands for `reference`.
  Phrase(std::string text, Reference reference);

  // Puts `parts` in the places of "{}" in `pattern`.
  static Phrase Fill(std::string_view pattern, std::initializer_list<Phrase> parts);
  // "a, b and c"; past `most`, "a, b and 7 more".
  static Phrase List(const std::vector<Phrase>& items, std::size_t most = 3);

  Phrase& operator+=(const Phrase& more);
  bool empty() const { return spans_.empty(); }
  const std::vector<Span>& spans() const { return spans_; }
  // With nothing left out. For a caller, see operations/censor.h.
  std::string ToString() const;

 private:
  void Append(std::string_view text);

  std::vector<Span> spans_;
};

template <typename... Parts>
Phrase Say(std::string_view pattern, const Parts&... parts) {
  return Phrase::Fill(pattern, {Phrase(parts)...});
}

}  // namespace runlens
