#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <cstdint>
#include <functional>
#include <variant>
#include "base/text/text.h"
#include "base/time.h"

namespace runlens {

class Phrase;

// Something that a verdict names, and that not every caller may see.
struct Reference {
  Text kind;  // "Pod", "Node", "ClusterQueue", or a run's kind.
  Text ns;
  Text name;
  Text run_id;              // Set for a run.
  bool is_missing = false;  // It does not exist, or could not be read.

  bool operator==(const Reference&) const = default;
};

// Words that a container printed.
struct LogQuote {
  Text ns;
  Text pod;  // Empty if they came from an owner's status.
  Text container;
};

// Words that tell of more than their own run. Put no name in them that the topic does not cover.
struct Restricted {
  enum class Topic : std::uint8_t { kNodes, kQuota, kRuns, kLogs };

  Topic topic = Topic::kNodes;
  std::vector<Text> namespaces;         // Of those runs.
  std::string otherwise;                // For a reader who may not see the topic.
  std::shared_ptr<const Phrase> words;  // The same text with its references, if it has any. Not stored.
};

// Words that say how long ago something happened.
struct Age {
  Time of;
};

// How long a part of a stored verdict stays true.
enum class Lasts : std::uint8_t { kForEver, kUntilDeleted, kUntilPodsGo, kUntilStored };

struct Temporary {
  Lasts lasts = Lasts::kForEver;
  std::string afterwards;
};

// Words, and what they stand for. It becomes text only once it is known who reads it, and when.
class Phrase {
 public:
  using Meaning = std::variant<std::monostate, Reference, LogQuote, Restricted, Age, Temporary>;
  struct Span {
    std::string text;
    Meaning meaning;

    bool is_plain() const { return meaning.index() == 0; }
    template <typename T>
    const T* As() const {
      return std::get_if<T>(&meaning);
    }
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
  Phrase(std::string text, Meaning meaning);

  // Puts `parts` in the places of "{}" in `pattern`.
  static Phrase Fill(std::string_view pattern, std::initializer_list<Phrase> parts);
  // "a, b and c"; past `most`, "a, b and 7 more".
  static Phrase List(const std::vector<Phrase>& items, std::size_t most = 3);

  Phrase& operator+=(const Phrase& more);
  bool empty() const { return spans_.empty(); }
  const std::vector<Span>& spans() const { return spans_; }
  // The first such meaning in it, or null.
  template <typename T>
  const T* Find() const {
    for (const Span& span : spans_) {
      if (const T* meaning = span.As<T>()) return meaning;
    }
    return nullptr;
  }
  // With each span replaced by the phrase that `change` returns for it, if any.
  Phrase Map(const std::function<std::optional<Phrase>(const Span&)>& change) const;
  // With nothing left out, so not for a caller.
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
