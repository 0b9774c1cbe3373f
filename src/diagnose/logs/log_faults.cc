#include "diagnose/logs/log_faults.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "base/text/strings.h"

namespace runlens {
namespace {

using Level = CleanLine::Level;
using Role = Signature::Role;

constexpr std::size_t kRunOnLines = 200;

const LazyRE2 kPythonFrame = {R"(^File "[^"]*", line \d+)"};
// What may follow Python's frames: any class name, but not "INFO:" or "wandb:".
const LazyRE2 kRaised = {R"(^(?:\w+(?:\.[\w<>]+)+|_?[A-Z]\w*[a-z]\w*)(?:\(\w+\))?(?::|$))"};
// What is an exception or a crash even without frames above it.
const LazyRE2 kCrash = {
    R"(^(?:Uncaught )?[\w.$]*\w(?:Error|Exception)(?: \[\w+\])?(?::|$)|^Exception(?::| in thread "))"
    R"(|^(?:panic|fatal error|Fatal Python error|what\(\)|Unhandled exception)[:.] |^thread '.*panicked at )"
    R"(|Assertion .* failed\.$)"};
// Shell traces, boxed tracebacks, rules, carets and the heads of stack dumps.
const LazyRE2 kDecoration = {
    R"(^(?:\++[ -]|│|╭|╰|[-=~^*#_ ]+$|goroutine \d+ \[|(?:Current t|T)hread 0x|stack backtrace:)"
    R"(|note: run with|Node\.js v\d|Extension modules:|[{}]$))"};
const LazyRE2 kProgress = {
    R"((?i)\b(?:step|epoch|iter|iteration|batch|shard|progress|sample|task|episode)s?["']?[ :=#\[]+\d|\bloss["']?[ :=]+\d)"
    R"(|\d%\||\b(?:processed|wrote|loaded|completed) \d|HTTP/[\d.]+"? 2\d\d|\b(?:GET|POST) \S+ 2\d\d)"};
const LazyRE2 kRecovery = {
    R"((?i)\b(?:retrying|will retry|trying (?:again|batch)|falling back|recovered|reconnected)"
    R"(|(?:reducing|halving|lowering) (?:the )?batch|will restart worker|continuing|skipping)\b)"};
const LazyRE2 kFarewell = {
    R"((?i)shut(?:ting)? ?down|\bexit(?:ing|ed| code| status)|clean(?:ing)? ?up|\b(?:closing|stopping|terminating)\b)"
    R"(|\b(?:aborting|flushing|uploading|syncing|goodbye|giving up)\b|^wandb:|NCCL INFO|(?:emergency|crash) checkpoint)"
    R"(|(?:GET|HEAD) /(?:health|metrics|ready|live|ping)|\bsav(?:ing|ed)\b.*checkpoint|checkpoint.*\bsaved\b)"
    R"(|\binterrupted\b|Killing subprocess|Finished server process|\b(?:failed|crashed) (?:at|after|on|in) )"};

bool Matches(const std::string& text, const LazyRE2& pattern) { return RE2::PartialMatch(text, *pattern); }

// How the next exception belongs to the one before.
enum class Link : std::uint8_t { kNone, kCause, kWhileHandling };

Link LinkOf(std::string_view text) {
  if (text.starts_with("During handling of the above exception")) return Link::kWhileHandling;
  const bool is_cause = text.starts_with("The above exception was the direct cause") ||
                        text.starts_with("Original Traceback") || text.starts_with("Caused by:");
  return is_cause ? Link::kCause : Link::kNone;
}

// Of two exceptions in a chain, whether the later tells more.
bool TellsMore(const LogFault& later, const LogFault& earlier, Link link) {
  if (earlier.role() == Role::kWrapper) return true;
  if (later.signature == nullptr) return earlier.signature == nullptr;
  if (later.role() == Role::kWrapper) return false;
  if (earlier.signature != nullptr) {
    return earlier.signature->Has(Signature::kVague) || (later.role() == Role::kRoot && earlier.role() != Role::kRoot);
  }
  // A collective that fails during the clean-up after an error does not excuse it, unless a dead peer gives both.
  const bool lost_a_socket = Contains(earlier.text, "ConnectionReset") || Contains(earlier.text, "ConnectionRefused");
  const bool was_wrapped = later.signature->Has(Signature::kWrapsTimeouts) &&
                           (Contains(earlier.text, "Timeout") || Contains(earlier.text, "Connection"));
  return later.role() == Role::kRoot || link == Link::kCause || lost_a_socket || was_wrapped;
}

// Reads the lines of one process.
class Outliner {
 public:
  Outliner(std::span<const CleanLine> lines, LogOutline& outline) : lines_(lines), outline_(outline) {}

  void Read(std::size_t index) {
    const CleanLine& line = lines_[index];
    ++lines_since_fault_;
    if (ReadStructure(line)) return;
    const Signature* signature = MatchSignature(line.text);
    LogFault fault{index, line.text, signature};
    const bool ends_frames = frame_indent_ && Matches(line.text, kRaised);
    if (ends_frames || Matches(line.text, kCrash) || (link_ != Link::kNone && line.text.starts_with("Caused by: "))) {
      return AddException(std::move(fault));
    }
    if (fault.role() == Role::kNoise) return ReadNoise(std::move(fault));
    // TensorFlow gives the reason for an exception far below it, and indented.
    if (line.indent > 1 && fault.role() == Role::kRoot && signature != nullptr && RunsOn(fault)) return;
    // A wrapper can quote the output of the command that failed.
    if (line.indent > 1 && line.level >= Level::kError && is_after_wrapper_) return AddLogged(std::move(fault));
    if (line.indent > 1 && fault.role() != Role::kKilledWorker) return ReadIndented(line);
    if (RunsOn(fault)) return;
    if (signature != nullptr || line.level >= Level::kError) return AddLogged(std::move(fault));
    ReadOrdinary(index);
  }

 private:
  // Whether the line only holds a stack trace together.
  bool ReadStructure(const CleanLine& line) {
    const std::string& text = line.text;
    if (const Link link = LinkOf(text); link != Link::kNone) {
      link_ = link;
      return !text.starts_with("Caused by: ");
    }
    if (text.starts_with("Exception ignored ") || text.starts_with("--- Logging error ---")) return is_ignored_ = true;
    if (text.starts_with("Exception in thread ") && !Contains(text, "\"")) return is_in_thread_ = true;
    if (text.ends_with("Traceback (most recent call last):")) {
      // "Error raised in subprocess:" quotes the traceback that it stands for.
      if (last_ && lines_since_fault_ == 1 && Last().is_fatal && Last().text.ends_with(':')) link_ = Link::kCause;
      return true;
    }
    if (line.indent > 0 && Matches(text, kPythonFrame)) {
      frame_indent_ = line.indent;
      return true;
    }
    if (frame_indent_ && line.indent >= *frame_indent_) return true;
    // TensorFlow closes the frames inside a message with the name of a graph node, which is no exception.
    if (text.starts_with("Node: '")) {
      frame_indent_.reset();
      return true;
    }
    // Node quotes the source line above a caret, without indenting it.
    if (text.starts_with('^') && lines_since_fault_ == 1 && last_ && !frame_indent_) Last().signature = &kQuoted;
    return Matches(text, kDecoration);
  }

  void AddException(LogFault fault) {
    const Link link = std::exchange(link_, Link::kNone);
    frame_indent_.reset();
    was_ignored_ = std::exchange(is_ignored_, false) || (was_ignored_ && link != Link::kNone);
    if (was_ignored_) return;
    if (fault.role() == Role::kNoise) fault.signature = nullptr;  // A hint at the end of a real message.
    if (fault.text.starts_with("what():")) fault.text = Trim(After(fault.text, ":"));
    const Level level = lines_[fault.line].level;
    fault.is_fatal = !std::exchange(is_in_thread_, false) || fault.signature != nullptr;
    // A logger's prefix, as opposed to a word in the message, shows that the exception was caught.
    if (level == Level::kWarning && !ContainsIgnoringCase(fault.text, "warn")) fault.is_fatal = false;
    if (link == Link::kNone || !last_) return Add(std::move(fault));
    if (TellsMore(fault, Last(), link)) {
      fault.root = Last().root.empty() && Last().role() == Role::kRoot ? Last().text : Last().root;
      fault.follows_wrapper = Last().follows_wrapper || Last().role() == Role::kWrapper;
      Last() = std::move(fault);
    } else if (fault.signature == nullptr && link == Link::kCause) {
      Last().raised_as = std::move(fault.text);
    }
    lines_since_fault_ = 0;
  }

  void AddLogged(LogFault fault) {
    const Level level = lines_[fault.line].level;
    if (fault.signature == nullptr) {
      fault.is_fatal = level == Level::kFatal;
    } else {
      const bool is_mild = level == Level::kInfo || level == Level::kWarning || Matches(fault.text, kRecovery);
      fault.is_fatal = fault.role() == Role::kSignalled || (!is_mild && !fault.signature->Has(Signature::kOnlyLast));
    }
    if (fault.role() == Role::kWrapper) is_in_summary_ = true;
    Add(std::move(fault));
  }

  void Add(LogFault fault) {
    is_in_dump_ = fault.text.starts_with("panic: ") || fault.text.starts_with("fatal error: ");
    if (lines_[fault.line].indent <= 1) is_after_wrapper_ = fault.role() == Role::kWrapper;
    last_ = outline_.faults.size();
    lines_since_fault_ = 0;
    outline_.faults.push_back(std::move(fault));
  }

  // Takes in a line that continues the message of the last exception.
  bool RunsOn(const LogFault& next) {
    if (!last_ || !Last().is_fatal || lines_since_fault_ > kRunOnLines || Last().signature != nullptr) return false;
    const CleanLine& first = lines_[Last().line];
    const CleanLine& line = lines_[next.line];
    if (line.at - first.at > 100ms || (line.level != Level::kNone && line.level != first.level)) return false;
    if (next.signature != nullptr && next.role() == Role::kRoot && !next.signature->Has(Signature::kOnlyLast)) {
      Last() = {next.line, next.text, next.signature, true};
      return true;
    }
    if (lines_since_fault_ > 1 || !Last().text.ends_with(':')) return false;
    Last().text += " " + next.text;
    Last().signature = next.signature;
    return true;
  }

  void ReadNoise(LogFault fault) {
    // Often no "what():" follows, and then this is all that there is.
    if (!fault.text.starts_with("terminate called")) return;
    fault.signature = &kAborted;
    Add(std::move(fault));
  }

  void ReadIndented(const CleanLine& line) {
    // Frames under Node's plain "Error: ..." make it an exception.
    if (last_ && lines_since_fault_ == 1 && line.text.starts_with("at ")) Last().is_fatal = true;
  }

  void ReadOrdinary(std::size_t index) {
    const CleanLine& line = lines_[index];
    if (Matches(line.text, kFarewell)) return;
    // A progress bar is drawn once more as it closes.
    const std::string_view counter = Before(line.text, " [");
    const bool is_progress = Matches(line.text, kProgress) || Matches(line.text, kRecovery);
    if (is_progress && Contains(counter, "%|") && std::exchange(last_bar_, counter) == counter) return;
    if (is_progress) is_in_summary_ = is_in_dump_ = false;
    if (is_in_summary_ || is_in_dump_ || (!is_progress && line.level == Level::kWarning)) return;
    outline_.life.push_back({index, is_progress});
  }

  LogFault& Last() { return outline_.faults[last_.value_or(0)]; }

  static constexpr Signature kQuoted = {"", Role::kNoise};
  static constexpr Signature kAborted = {"", Role::kWrapper};

  std::span<const CleanLine> lines_;
  LogOutline& outline_;
  std::optional<std::size_t> last_;  // This process's last fault.
  std::size_t lines_since_fault_ = 0;
  std::optional<std::size_t> frame_indent_;  // Set among Python's frames.
  Link link_ = Link::kNone;
  std::string_view last_bar_;
  bool is_ignored_ = false;  // The coming exception was raised in a destructor or the like.
  bool was_ignored_ = false;
  bool is_in_thread_ = false;  // The coming exception ends only a Python thread.
  bool is_in_summary_ = false;
  bool is_in_dump_ = false;
  bool is_after_wrapper_ = false;
};

}  // namespace

LogOutline OutlineLog(std::span<const CleanLine> lines) {
  LogOutline outline;
  std::map<std::size_t, Outliner> processes;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    processes.try_emplace(lines[index].process, lines, outline).first->second.Read(index);
  }
  std::erase_if(outline.faults, [](const LogFault& fault) { return fault.role() == Role::kNoise; });
  std::ranges::sort(outline.faults, {}, &LogFault::line);
  return outline;
}

}  // namespace runlens
