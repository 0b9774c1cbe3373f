#include "sources/files/yaml_as_json.h"

#include <string>
#include <utility>

#include "base/io/kubectl_text.h"
#include "base/io/line_reader.h"
#include "base/json/yaml.h"
#include "base/text/strings.h"
#include "sources/files/how_to_save.h"

namespace runlens {
namespace {

// Parsed YAML takes about a hundred times its size. A shorter document stays whole, so that its anchors work.
constexpr std::size_t kSliceBytes = std::size_t{256} << 10U;
constexpr std::size_t kMaxSliceBytes = std::size_t{8} << 20U;
constexpr std::string_view kItemsLine = "items:";

class YamlStream : public ByteStream {
 public:
  YamlStream(ByteStream& yaml, std::function<void(std::string_view)> on_chatter)
      : lines_(yaml, kMaxSliceBytes), on_chatter_(std::move(on_chatter)) {}

  Result<std::string_view> Read() override {
    for (json_.clear(); json_.empty() && !ended_;) {
      const Result<std::optional<Line>> line = lines_.Next();
      RETURN_IF_ERROR(line);
      // Ctrl-C can stop a watch inside the "---" before its next event.
      ended_ = !*line || (!(*line)->terminated && ((*line)->text == "-" || (*line)->text == "--"));
      RETURN_IF_ERROR(ended_ ? Convert(Until::kDocumentEnd) : Add((*line)->text));
    }
    return json_;
  }

 private:
  enum class Until : bool { kNextItem, kDocumentEnd };

  Result<void> Add(std::string_view line) {
    while (line.ends_with('\r')) line.remove_suffix(1);
    if (chatter_.Drops(line)) on_chatter_(std::exchange(line, ""));
    if (line == "---" || line.starts_with("--- ") || RepeatsFirstKey(line)) {
      RETURN_IF_ERROR(Convert(Until::kDocumentEnd));
    } else if (StartsItem(line) && slice_.size() > kSliceBytes) {
      RETURN_IF_ERROR(Convert(Until::kNextItem));
    }
    NoteStartOfData(line);
    ++line_number_;
    slice_.append(line).append("\n");
    if (slice_.size() <= kMaxSliceBytes) return {};
    return Fail(Code::kInvalid, "one YAML object is larger than the limit of {} MiB; use -o json",
                kMaxSliceBytes >> 20U);
  }

  // Output that was appended with >> has no "---" before it.
  bool RepeatsFirstKey(std::string_view line) const { return !first_key_.empty() && line.starts_with(first_key_); }

  void NoteStartOfData(std::string_view line) {
    if (has_data_ || line == "---" || Trim(line).empty() || Trim(line).starts_with('#')) return;
    has_data_ = true;
    const std::string_view word = Before(line, " ");
    if (word.ends_with(':')) first_key_ = word;
  }

  // Whether `line` starts an element of the top-level "items" other than the first.
  bool StartsItem(std::string_view line) {
    const std::size_t indent = line.find_first_not_of(' ');
    if (indent == std::string_view::npos || line[indent] == '#') return false;
    const bool has_dash = line.substr(indent).starts_with("- ");
    if (std::exchange(after_items_line_, Trim(line) == kItemsLine && indent == 0) && has_dash) {
      item_indent_ = indent;
      return false;
    }
    if (indent == 0 && !has_dash) item_indent_.reset();
    return has_dash && indent == item_indent_;
  }

  Result<void> Convert(Until until) {
    const Result<std::vector<Json>> documents =
        has_data_ ? ParseYaml(slice_, lines_before_slice_) : std::vector<Json>();
    RETURN_IF_ERROR(documents);
    for (const Json& document : *documents) RETURN_IF_ERROR(Append(document, until));
    continues_list_ = until == Until::kNextItem;
    slice_ = continues_list_ ? fmt::format("{}\n", kItemsLine) : "";
    lines_before_slice_ = line_number_ - (continues_list_ ? 1 : 0);
    if (continues_list_) return {};
    item_indent_.reset();
    first_key_.clear();
    has_data_ = false;
    return {};
  }

  // The slices of one list are joined by taking off the brackets between them.
  Result<void> Append(const Json& document, Until until) {
    constexpr std::string_view kOpening = R"({"items":[)";
    constexpr std::string_view kClosing = "]}";
    if (!document.is_object() && !document.is_array()) return NeitherJsonNorYaml();
    has_kind_ = (continues_list_ && has_kind_) || document["kind"].is_string();
    // kubectl writes a list's kind after its items, and YAML has no other sign of its end.
    if (until == Until::kDocumentEnd && !has_kind_ && document["items"].is_array()) {
      return Fail(Code::kInvalid, "the YAML is cut short: the list lacks its closing \"kind: List\"");
    }
    std::string json = document.Dump();
    if (until == Until::kNextItem && json.ends_with(kClosing)) json.resize(json.size() - kClosing.size());
    if (continues_list_ && json.starts_with(kOpening)) json.replace(0, kOpening.size(), ",");
    json_ += json;
    return {};
  }

  LineReader lines_;
  std::function<void(std::string_view)> on_chatter_;
  ChatterFilter chatter_;
  std::string first_key_;  // Of the document, with its colon.
  std::string slice_;
  std::string json_;
  std::size_t line_number_ = 0;
  std::size_t lines_before_slice_ = 0;
  std::optional<std::size_t> item_indent_;
  bool has_data_ = false;
  bool after_items_line_ = false;
  bool continues_list_ = false;
  bool has_kind_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> YamlAsJson(ByteStream& yaml, std::function<void(std::string_view)> on_chatter) {
  return std::make_unique<YamlStream>(yaml, std::move(on_chatter));
}

}  // namespace runlens
