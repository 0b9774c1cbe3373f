#include "base/json/json_splitter.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>

#include "base/text/quantity.h"

namespace runlens {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kBlockBytes = 64;
constexpr std::int64_t kMostLevels = 10'000;  // What the API server accepts.

// One bit for each byte of a block.
struct Marks {
  std::uint64_t quotes = 0;
  std::uint64_t backslashes = 0;
  std::uint64_t openers = 0;
  std::uint64_t closers = 0;
};

Marks MarkBlock(std::string_view block) {
  constexpr char kToCurly = '{' - '[';  // The one bit in which square brackets differ from curly ones.
  Marks marks;
  std::size_t at = 0;
#ifdef __SSE2__
  for (; at + sizeof(__m128i) <= block.size(); at += sizeof(__m128i)) {
    const auto equal = [at](__m128i bytes, char wanted) {
      return static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)))) << at;
    };
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block.data() + at));
    const __m128i curly = _mm_or_si128(bytes, _mm_set1_epi8(kToCurly));
    marks.quotes |= equal(bytes, '"');
    marks.backslashes |= equal(bytes, '\\');
    marks.openers |= equal(curly, '{');
    marks.closers |= equal(curly, '}');
  }
#endif
  for (; at < block.size(); ++at) {
    const std::uint64_t bit = std::uint64_t{1} << at;
    if (block[at] == '"') marks.quotes |= bit;
    if (block[at] == '\\') marks.backslashes |= bit;
    if ((block[at] | kToCurly) == '{') marks.openers |= bit;
    if ((block[at] | kToCurly) == '}') marks.closers |= bit;
  }
  return marks;
}

// Finds where a value ends, 64 bytes at a time.
class ValueScanner {
 public:
  explicit ValueScanner(char first) : first_(first) {}

  // How many bytes of `piece` complete the value, or kNone if it goes on.
  std::size_t Scan(std::string_view piece) {
    if (first_ != '"' && first_ != '{' && first_ != '[') return piece.find_first_of(",]} \t\r\n");
    for (std::size_t at = 0; at < piece.size(); at += kBlockBytes) {
      if (const std::size_t last = ScanBlock(piece.substr(at, kBlockBytes)); last != kNone) return at + last + 1;
    }
    return kNone;
  }

  bool is_too_deep() const { return depth_ > kMostLevels; }

 private:
  std::size_t ScanBlock(std::string_view block) {
    const Marks marks = MarkBlock(block);
    const std::uint64_t quotes = marks.quotes & ~Escaped(marks.backslashes, block.size());
    std::uint64_t quoted = quotes;  // From each opening quote up to its closing one.
    for (unsigned shift = 1; shift < kBlockBytes; shift *= 2) quoted ^= quoted << shift;
    if (in_string_) quoted = ~quoted;
    in_string_ = (quoted >> (kBlockBytes - 1)) != 0;

    if (first_ == '"') return (quotes & ~quoted) == 0 ? kNone : std::countr_zero(quotes & ~quoted);
    for (std::uint64_t brackets = (marks.openers | marks.closers) & ~quoted; brackets != 0; brackets &= brackets - 1) {
      const int at = std::countr_zero(brackets);
      depth_ += (2 * static_cast<std::int64_t>((marks.openers >> at) & 1U)) - 1;
      if (depth_ == 0 || is_too_deep()) return at;
    }
    return kNone;
  }

  std::uint64_t Escaped(std::uint64_t backslashes, std::size_t size) {
    std::uint64_t escaped = std::exchange(escapes_next_, false) ? 1 : 0;
    for (backslashes &= ~escaped; backslashes != 0; backslashes &= ~escaped) {
      const std::uint64_t bit = backslashes & -backslashes;
      escapes_next_ = (bit >> (size - 1)) != 0;
      escaped |= bit << 1U;
      backslashes ^= bit;
    }
    return escaped;
  }

  char first_;
  std::int64_t depth_ = 0;
  bool in_string_ = false;
  bool escapes_next_ = false;
};

Failure CutShort() { return Fail(Code::kInvalid, "the JSON is cut short"); }

}  // namespace

Result<bool> JsonSplitter::Refill() {
  const Result<std::string_view> piece = stream_->Read();
  RETURN_IF_ERROR(piece);
  unread_ = *piece;
  received_ += unread_.size();
  return !unread_.empty();
}

Result<char> JsonSplitter::Peek() {
  while (true) {
    unread_.remove_prefix(std::min(unread_.find_first_not_of(" \t\r\n"), unread_.size()));
    if (unread_.starts_with('\0')) return Unexpected("text");
    if (!unread_.empty()) return unread_.front();
    const Result<bool> more = Refill();
    RETURN_IF_ERROR(more);
    if (!*more) return '\0';
  }
}

Result<std::string> JsonSplitter::SkipLine() {
  constexpr std::size_t kKeptBytes = 1000;
  std::string start;
  while (true) {
    const std::string_view part = unread_.substr(0, unread_.find('\n'));
    start += part.substr(0, kKeptBytes - start.size());
    unread_.remove_prefix(part.size());
    if (!unread_.empty()) return start;
    const Result<bool> more = Refill();
    RETURN_IF_ERROR(more);
    if (!*more) return start;
  }
}

Result<char> JsonSplitter::PeekInside() {
  Result<char> next = Peek();
  if (next && *next == '\0') return CutShort();
  return next;
}

Failure JsonSplitter::Unexpected(std::string_view wanted) const {
  return Fail(Code::kInvalid, "not valid JSON: expected {} at byte {}", wanted, received_ - unread_.size() + 1);
}

Result<void> JsonSplitter::Expect(char wanted) {
  const Result<char> next = PeekInside();
  RETURN_IF_ERROR(next);
  if (*next != wanted) return Unexpected(fmt::format("'{}'", wanted));
  unread_.remove_prefix(1);
  return {};
}

// Passes over the comma before the next value, or over `closer`.
Result<bool> JsonSplitter::HasAnother(char closer) {
  const Result<char> next = PeekInside();
  RETURN_IF_ERROR(next);
  const bool first = std::exchange(at_first_, false);
  if (*next == closer) {
    unread_.remove_prefix(1);
    return false;
  }
  if (!first) RETURN_IF_ERROR(Expect(','));
  return true;
}

Result<std::string_view> JsonSplitter::ReadValue() {
  const Result<char> first = PeekInside();
  RETURN_IF_ERROR(first);
  if (*first == ',' || *first == ']' || *first == '}') return Unexpected("a value");
  ValueScanner scanner(*first);
  for (spanning_.clear();;) {
    const std::size_t end = scanner.Scan(unread_);
    if (scanner.is_too_deep()) return Fail(Code::kInvalid, "the JSON is nested more than {} levels deep", kMostLevels);
    const std::string_view part = unread_.substr(0, end);
    unread_.remove_prefix(part.size());
    if (spanning_.size() + part.size() > max_part_bytes_) {
      return Fail(Code::kInvalid, "one JSON value is larger than the limit of {}B",
                  FormatAmount("memory", static_cast<Amount>(max_part_bytes_)));
    }
    if (end != kNone && spanning_.empty()) return part;
    spanning_ += part;
    if (end != kNone) return spanning_;
    const Result<bool> more = Refill();
    RETURN_IF_ERROR(more);
    if (!*more) return CutShort();
  }
}

void JsonSplitter::Enter(Place place) {
  unread_.remove_prefix(1);
  place_ = place;
  at_first_ = true;
  saw_array_ = place != Place::kInObject;
}

Result<void> JsonSplitter::OpenDocument() {
  const Result<char> next = Peek();
  RETURN_IF_ERROR(next);
  if (*next == '\0') return {};
  if (*next != '{' && *next != '[') return Unexpected("'{'");
  Enter(*next == '{' ? Place::kInObject : Place::kInBareArray);
  return {};
}

// Gives nothing when it has entered the array.
Result<std::optional<JsonPart>> JsonSplitter::NextInObject() {
  const Result<bool> another = HasAnother('}');
  RETURN_IF_ERROR(another);
  if (!*another) {
    place_ = Place::kOutside;
    return JsonPart{};
  }
  Result<char> next = PeekInside();
  RETURN_IF_ERROR(next);
  if (*next != '"') return Unexpected("a key in quotes");
  Result<std::string_view> text = ReadValue();
  RETURN_IF_ERROR(text);
  key_ = text->substr(1, text->size() - 2);
  RETURN_IF_ERROR(Expect(':'));
  next = PeekInside();
  RETURN_IF_ERROR(next);
  if (*next == '[' && key_ == array_key_) {
    Enter(Place::kInArray);
    return std::nullopt;
  }
  text = ReadValue();
  RETURN_IF_ERROR(text);
  return JsonPart{JsonPart::Type::kMember, key_, *text};
}

// Gives nothing when it is back in the object.
Result<std::optional<JsonPart>> JsonSplitter::NextInArray() {
  const Result<bool> another = HasAnother(']');
  RETURN_IF_ERROR(another);
  if (!*another) {
    place_ = place_ == Place::kInArray ? Place::kInObject : Place::kOutside;
    return place_ == Place::kOutside ? std::optional(JsonPart{}) : std::nullopt;
  }
  const Result<std::string_view> text = ReadValue();
  RETURN_IF_ERROR(text);
  return JsonPart{JsonPart::Type::kElement, {}, *text};
}

Result<std::optional<JsonPart>> JsonSplitter::Next() {
  if (place_ == Place::kOutside) RETURN_IF_ERROR(OpenDocument());
  while (place_ != Place::kOutside) {
    Result<std::optional<JsonPart>> part = place_ == Place::kInObject ? NextInObject() : NextInArray();
    if (!part || *part) return part;
  }
  return std::nullopt;
}

}  // namespace runlens
