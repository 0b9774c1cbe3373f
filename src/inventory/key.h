#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "model/object.h"

namespace runlens {

// A name or an id within a namespace.
struct Key {
  // A run that is known by a name which its pods share, and is no object.
  enum class Group : std::uint8_t { kNone, kPodGroup, kOpenRl };

  Text ns;
  Text id;
  Group group = Group::kNone;

  bool operator==(const Key&) const = default;
};

// Hashes and compares keys, and objects by their names, so that a lookup by views needs no allocation.
struct ByName {
  using is_transparent = void;
  struct View {
    std::string_view ns;
    std::string_view id;
    Key::Group group = Key::Group::kNone;
    bool operator==(const View&) const = default;
  };

  static View ViewOf(const View& view) { return view; }
  static View ViewOf(const Key& key) { return {key.ns, key.id, key.group}; }
  static View ViewOf(const ObjectPtr& object) { return {object->ns, object->name}; }
  static std::size_t Mix(std::uint32_t ns, std::uint32_t id) {
    constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
    return (ns * kOdd) ^ id;
  }

  std::size_t operator()(const View& view) const { return Mix(Text::HashOf(view.ns), Text::HashOf(view.id)); }
  std::size_t operator()(const Key& key) const { return Mix(key.ns.hash(), key.id.hash()); }
  std::size_t operator()(const ObjectPtr& object) const { return Mix(object->ns.hash(), object->name.hash()); }
  bool operator()(const Key& a, const Key& b) const { return a == b; }  // Shared text is not read at all.
  template <typename A, typename B>
  bool operator()(const A& a, const B& b) const {
    return ViewOf(a) == ViewOf(b);
  }
};

// The same for one piece of text, which for an object is its UID.
struct ByText {
  using is_transparent = void;

  // Finds an entry that probably has this hash, without reading what the entry points to.
  struct Guess {
    std::uint32_t hash = 0;
  };

  static std::string_view ViewOf(std::string_view text) { return text; }
  static std::string_view ViewOf(const ObjectPtr& object) { return object->uid; }

  std::size_t operator()(std::string_view text) const { return Text::HashOf(text); }
  std::size_t operator()(const Text& text) const { return text.hash(); }
  std::size_t operator()(const ObjectPtr& object) const { return object->uid.hash(); }
  std::size_t operator()(const Guess& guess) const { return guess.hash; }
  bool operator()(const ObjectPtr& /*object*/, const Guess& /*guess*/) const { return true; }
  template <typename A, typename B>
  bool operator()(const A& a, const B& b) const {
    return ViewOf(a) == ViewOf(b);
  }
};

}  // namespace runlens
