#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "schema/schema.h"

// Builds the description of a message, with types checked:
//
//   Fields<Taint>(Read<&Taint::key>("key", 1), Read<&Taint::effect>("effect", 3))
//
// A row gives the JSON name and, for a built-in kind, the protobuf number. Its template arguments are the path
// of members from the struct being filled; an empty path is that struct itself.
namespace runlens {

// The fields of a message that is read into a T.
template <typename T>
struct Table {
  const Message* message;
};

// A quantity whose resource is not known yet.
struct QuantityText {
  Text text;
};

// Complains about a quantity that cannot be read, and gives zero for it.
Amount ReadAmount(std::string_view resource, std::string_view quantity, Reading& reading);

inline std::int32_t ToInt32(std::int64_t number) {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(number, Limits::min(), Limits::max()));
}

namespace fields_internal {

using Shape = Field::Shape;
using Arity = Field::Arity;

struct Form {
  Shape shape;
  Arity arity = Arity::kOne;
};

// The type of a member decides how its field is read.
constexpr Form FormOf(const Text*) { return {Shape::kText}; }
constexpr Form FormOf(const std::string*) { return {Shape::kText}; }
constexpr Form FormOf(const std::vector<Text>*) { return {Shape::kText, Arity::kList}; }
constexpr Form FormOf(const Labels*) { return {Shape::kText, Arity::kMap}; }
constexpr Form FormOf(const QuantityText*) { return {Shape::kQuantity}; }
constexpr Form FormOf(const Resources*) { return {Shape::kQuantity, Arity::kMap}; }
constexpr Form FormOf(const Time*) { return {Shape::kTime}; }
constexpr Form FormOf(const bool*) { return {Shape::kBool}; }
constexpr Form FormOf(const std::int32_t*) { return {Shape::kInteger}; }
constexpr Form FormOf(const std::int64_t*) { return {Shape::kInteger}; }
constexpr Form FormOf(const std::optional<std::int32_t>*) { return {Shape::kInteger}; }
constexpr Form FormOf(const std::optional<std::int64_t>*) { return {Shape::kInteger}; }

void Store(Text& to, const FieldValue& value, Reading& reading);
void Store(std::string& to, const FieldValue& value, Reading& reading);
void Store(std::vector<Text>& to, const FieldValue& value, Reading& reading);
void Store(Labels& to, const FieldValue& value, Reading& reading);
void Store(QuantityText& to, const FieldValue& value, Reading& reading);
void Store(Resources& to, const FieldValue& value, Reading& reading);
inline void Store(Time& to, const FieldValue& value, Reading& /*reading*/) { to = value.time; }
inline void Store(bool& to, const FieldValue& value, Reading& /*reading*/) { to = value.number != 0; }
inline void Store(std::int32_t& to, const FieldValue& value, Reading& /*reading*/) { to = ToInt32(value.number); }
inline void Store(std::int64_t& to, const FieldValue& value, Reading& /*reading*/) { to = value.number; }
template <typename Number>
void Store(std::optional<Number>& to, const FieldValue& value, Reading& reading) {
  Store(to.emplace(), value, reading);
}

template <typename T>
T& Open(T& plain) {
  return plain;
}
template <typename T>
T& Open(std::vector<T>& list) {
  return list.emplace_back();
}
template <typename T>
T& Open(SharedList<T>& list) {
  return list.emplace_back();
}
template <typename T>
T& Open(std::optional<T>& optional) {
  return optional.emplace();
}
template <typename T>
inline constexpr bool kIsVector = false;
template <typename T>
inline constexpr bool kIsVector<std::vector<T>> = true;
template <typename T>
inline constexpr bool kIsVector<SharedList<T>> = true;

template <auto... kPath, typename T>
auto& Follow(T& target) {
  return (target.*....*kPath);
}
template <typename T, auto... kPath>
using MemberType = std::remove_reference_t<decltype(Follow<kPath...>(std::declval<T&>()))>;

template <auto... kPath>
struct StoreAt {
  template <typename T>
  static void* Apply(void* target, const FieldValue& value, Reading& reading) {
    Store(Follow<kPath...>(*static_cast<T*>(target)), value, reading);
    return nullptr;
  }
  template <typename T>
  static void Shapes(Field& field) {
    constexpr Form kForm = FormOf(static_cast<const MemberType<T, kPath...>*>(nullptr));
    field.shape = kForm.shape;
    field.arity = kForm.arity;
  }
};

template <typename Inner, auto... kPath>
struct OpenAt {
  template <typename T>
  static void* Apply(void* target, const FieldValue& /*value*/, Reading& /*reading*/) {
    Inner& inner = Open(Follow<kPath...>(*static_cast<T*>(target)));
    return &inner;
  }
  template <typename T>
  static void Shapes(Field& field) {
    if (kIsVector<MemberType<T, kPath...>>) field.arity = Arity::kList;
  }
};

// `Inner` is void for a function that stores a value.
template <typename Inner, typename Function>
struct CallOf {
  template <typename T>
  static void* Apply(void* target, const FieldValue& value, Reading& reading) {
    if constexpr (std::is_void_v<Inner>) {
      Function()(*static_cast<T*>(target), value, reading);
      return nullptr;
    } else {
      Inner& inner = Function()(*static_cast<T*>(target), value, reading);
      return &inner;
    }
  }
  template <typename T>
  static void Shapes(Field& /*field*/) {}
};

}  // namespace fields_internal

// A field that does not know yet which struct it fills.
template <typename Action>
class Row {
 public:
  Row(std::string_view name, std::uint32_t number, Field::Shape shape, const Message* message = nullptr)
      : field_{.name = name, .number = number, .shape = shape, .message = message} {}

  Row List() const { return With(&Field::arity, Field::Arity::kList); }
  Row Map() const { return With(&Field::arity, Field::Arity::kMap); }
  Row OnlyKeys(bool (*wants_key)(std::string_view)) const { return Map().With(&Field::wants_key, wants_key); }
  Row SavedAs(std::string (*trim)(std::string_view)) const { return With(&Field::trim, trim); }
  Row LiesAhead() const { return With(&Field::note, Field::Note::kLiesAhead); }

  template <typename T>
  Field For() const {
    Field field = field_;
    field.apply = &Action::template Apply<T>;
    Action::template Shapes<T>(field);
    return field;
  }

 private:
  template <typename Value>
  Row With(Value Field::* member, Value value) const {
    Row changed = *this;
    changed.field_.*member = value;
    return changed;
  }

  Field field_;
};

// A value, list or map that is stored as it is.
template <auto... kPath>
Row<fields_internal::StoreAt<kPath...>> Read(std::string_view name, std::uint32_t number = 0) {
  return {name, number, Field::Shape::kText};
}

// A message; or a list of them, where the path leads to a vector.
template <auto... kPath, typename Inner>
Row<fields_internal::OpenAt<Inner, kPath...>> Nest(std::string_view name, std::uint32_t number, Table<Inner> inner) {
  return {name, number, Field::Shape::kMessage, inner.message};
}
template <auto... kPath, typename Inner>
auto Nest(std::string_view name, Table<Inner> inner) {
  return Nest<kPath...>(name, 0, inner);
}

// A value that a lambda `(T&, const FieldValue&, Reading&)` stores.
template <typename Function>
Row<fields_internal::CallOf<void, Function>> Call(std::string_view name, std::uint32_t number, Field::Shape shape,
                                                  Function /*store*/) {
  return {name, number, shape};
}

// A message that is read into what such a lambda returns.
template <typename Inner, typename Function>
Row<fields_internal::CallOf<Inner, Function>> Enter(std::string_view name, std::uint32_t number, Table<Inner> inner,
                                                    Function /*open*/) {
  return {name, number, Field::Shape::kMessage, inner.message};
}

// A time that is stored nowhere, but shows how recent a file is.
inline auto Moment(std::string_view name) {
  return Call(name, 0, Field::Shape::kTime, [](auto& /*target*/, const FieldValue&, Reading&) {});
}

template <typename T, typename... Rows>
Table<T> Fields(const Rows&... rows) {
  return {Message::Create(std::array{rows.template For<T>()...})};
}

// A message of which only the presence is read, into the bool `kMember`.
template <auto kMember>
auto Present(std::string_view name, std::uint32_t number) {
  return Enter(name, number, Table<bool>{Message::Create({})},
               [](auto& target, const FieldValue&, Reading&) -> bool& { return target.*kMember = true; });
}

// The fields of both. Of two with one name, the first counts.
template <typename T>
Table<T> operator+(Table<T> first, Table<T> more) {
  return {Message::Create(first.message->fields, more.message->fields)};
}

// Makes `object` use the lists of `neighbour` where they equal its own, and otherwise lists that its copy can share.
// Its own go to `spare`. All three are of one kind.
// A list of objects is sorted by name, so the pods of one job follow each other.
void ShareLists(Object& object, const Object& neighbour, Object& spare);
// Gives an emptied `object` the memory of those lists back.
void ReuseLists(Object& object, Object& spare);

// The schema of a Model that is read into a Scratch, which is a Model with room for more.
// `kFinish`, a `bool(Scratch&, Reading&)`, completes the Model's part and says whether to keep it.
template <typename Model, auto kFinish = nullptr, typename Scratch>
ObjectSchema SchemaOf(Table<Scratch> table) {
  class TypedDraft : public Draft {
   public:
    void* Reset() override {
      scratch_ = blank_;  // A copy, unlike a move, leaves the vectors their memory.
      ReuseLists(scratch_, spare_);
      return &scratch_;
    }
    Object& object() override { return scratch_; }
    ObjectPtr Finish([[maybe_unused]] Reading& reading) override {
      if constexpr (!std::is_null_pointer_v<decltype(kFinish)>) {
        if (!kFinish(scratch_, reading)) return nullptr;
      }
      if (last_ != nullptr) ShareLists(scratch_, *last_, spare_);
      return last_ = std::make_shared<Model>(static_cast<const Model&>(scratch_));
    }

   private:
    Scratch blank_;
    Scratch scratch_;
    Model spare_;
    std::shared_ptr<const Model> last_;
  };
  return {table.message, []() -> std::unique_ptr<Draft> { return std::make_unique<TypedDraft>(); }};
}

}  // namespace runlens
