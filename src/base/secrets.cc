#include "base/secrets.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/strings.h"

namespace runlens {
namespace {

struct Candidate {
  std::string_view lead;  // What the pattern matched before the value.
  std::string_view value;
  std::string_view rest;  // Of the text.
};

struct Mask {
  RE2 pattern;  // The value is whichever of its groups, two at most, matched.
  bool (*is_secret)(const Candidate&) = nullptr;
};

// A measure, a tokenizer's special token, or a sentence that goes on: "cannot load secret: permission denied".
bool IsNoValue(const Candidate& found) {
  static const LazyRE2 kPlain = {
      R"(["']?(?:-?\d+\.\d+\w{0,4}|<[^\s<>]{1,40}>|\[[A-Z]{3,5}\]|None|null|true|false)["']?)"};
  static const LazyRE2 kWord = {"[A-Za-z][a-z]{0,13}"};
  static const LazyRE2 kNextWord = {R"(^ [a-z]{1,20}(?:[ .,]|$))"};
  return RE2::FullMatch(found.value, *kPlain) || (found.lead.ends_with(": ") && RE2::FullMatch(found.value, *kWord) &&
                                                  RE2::PartialMatch(found.rest, *kNextWord));
}

bool IsValue(const Candidate& found) { return !IsNoValue(found); }

bool IsLongValue(const Candidate& found) {
  const bool is_quoted = found.value.ends_with('"') || found.value.ends_with('\'');
  return found.value.size() >= (is_quoted ? 6U : 8U) && IsValue(found);
}

// Names and paths have no long run of letters and digits mixed.
bool LooksGenerated(const Candidate& found) {
  static const LazyRE2 kRun = {"([A-Za-z0-9]{16,})"};
  re2::StringPiece run;
  return RE2::PartialMatch(found.value, *kRun, &run) && std::ranges::count_if(run, absl::ascii_isdigit) >= 2 &&
         std::ranges::any_of(run, absl::ascii_isalpha);
}

// Two in five of its characters are capitals. A path has few, and a hexadecimal digest has only one case.
bool LooksLikeBase64(const Candidate& found) {
  return std::ranges::count_if(found.value, absl::ascii_isupper) * 7 >= std::ssize(found.value) &&
         std::ranges::any_of(found.value, absl::ascii_islower);
}

// PEM and OpenSSH fill each line of a key but the last with 64 or 70 characters.
const Mask& LineOfKey() {
  static const Mask kMask{"([A-Za-z0-9+/]{64,}={0,2})", LooksLikeBase64};
  return kMask;
}

// Quoted, or up to a space or to the next pair of a query or a connection string.
std::string BeforeValue(std::string_view name) {
  return std::string(name) + R"re((?:(?:b|SecretStr\()?(\\"[^"]+"|"[^"]+"|'[^']+')|)re"
                             R"re((["']?[^\s"',;&][^\s"']*?)(?:[,;&][\w.-]+=|[,;&)}\]]*(?:[\s"']|$))))re";
}

std::span<const Mask> Masks() {
  static const Mask kMasks[] = {
      {R"((-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$)))"},
      {R"(://[^/\s:@]*:([^/\s]+)@)"},
      {R"(://([^/\s:@]+)@)", LooksGenerated},
      {R"((?i)\b(?:bearer|authorization["']?\s*[:=]\s*["']?(?:basic|token|api-?key|key))\s+([\w.~+/=-]{8,}))"},
      {R"((?i)\bcookie["']?\s*[:=]\s*["']?[\w.-]+=([^"'\r\n]+))"},
      // Commands, as a shell's trace shows them.
      {R"(\bcurl\s(?:\S+\s+){0,8}?(?:-u|--user)[ =]["']?[^\s:]*:([^\s"']+))"},
      {R"(\b(?:(?:docker|podman) login\s(?:\S+\s+){0,6}?-p +|sshpass +-p *|mysql\w*\s(?:\S+\s+){0,8}?-p)(\S+))"},
      {R"(\bwandb login +(?:--\S+ +)*([^\s-]\S*))"},
      // A value that is named as a secret: HF_TOKEN=..., "password": "...", --api-key ...
      {BeforeValue(R"((?i)(?:token|secret|passw(?:or)?d|passphrase|credentials?|signature|\bsig|\bpwd|secret[ _-]?id|)"
                   R"((?-i:_KEY|_PASS|_PAT)|db_pass|(?:api|access|secret|private|account)[ _-]?key)\\?["']?)"
                   R"((?:\s*(?:=>?|:)\s*|,\s*["']value["']:\s*))"),
       IsLongValue},
      {BeforeValue(
           R"((?i)(?:passw(?:or)?d(?:=|: *|>)|--[\w-]*(?:token|secret|password|(?:api|access|secret)[_-]key)(?:[= ]|["'], ?)))"),
       IsValue},
      // Any name that hints at one, in any layout, if the value is like no word.
      {R"((?i)(?:\b|_)(?:key|token|secret|pass|password|auth|session|sessionid)(?:[_-][a-z0-9]+){0,2})"
       R"((?:\\?["'])?[\s=:|,.>]+(?:\\?["'])?([\w+/~-]{16,}=*))",
       LooksGenerated},
      // Tokens that their issuers give a known start.
      {R"((?:\b|\\[nrt])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|(?:hf|gh[opsur]|gsk|npm)_[A-Za-z0-9]{20,}|)"
       R"((?:github_pat|dckr_pat|wandb_v1|[sr]k_live|[sr]k_test)_[\w-]{16,}|(?:glpat|nvapi|xai|sk)-[\w-]{20,}|)"
       R"(hv[sb]\.[\w-]{20,}|pypi-AgE[\w-]{20,}|hooks\.slack\.com/services/\S+|dapi[0-9a-f]{32}|xox[abprs]-[\w-]{10,}|)"
       R"(A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}))"},
  };

  return kMasks;
}

// Returns whether it masked anything.
bool ApplyMask(const Mask& mask, std::string& text) {
  const std::string_view whole = text;
  std::string masked;
  std::size_t copied = 0;
  std::array<re2::StringPiece, 3> groups;
  for (std::size_t from = 0; mask.pattern.Match(whole, from, whole.size(), RE2::UNANCHORED, groups.data(), 3);) {
    const re2::StringPiece value = groups[1].empty() ? groups[2] : groups[1];
    const auto match = static_cast<std::size_t>(groups[0].data() - whole.data());
    const auto start = static_cast<std::size_t>(value.data() - whole.data());
    const std::size_t end = start + value.size();
    const Candidate found{whole.substr(match, start - match), whole.substr(start, end - start), whole.substr(end)};
    if (mask.is_secret == nullptr || mask.is_secret(found)) {
      masked.append(whole.substr(copied, start - copied)).append("***");
      copied = from = end;
    } else {
      from = start > match ? start : end;  // What was no value can be the name of one.
    }
  }
  if (copied > 0) text = masked.append(whole.substr(copied));
  return copied > 0;
}

}  // namespace

std::string MaskSecrets(std::string_view text) {
  std::string masked(text);
  for (const Mask& mask : Masks()) ApplyMask(mask, masked);
  ApplyMask(LineOfKey(), masked);
  return masked;
}

void MaskSecretsInLines(std::span<std::string> lines) {
  static const Mask kLastLineOfKey{"([A-Za-z0-9+/]{16,}={0,2})", LooksLikeBase64};
  constexpr std::size_t kMostKeyLines = 200;
  std::optional<std::size_t> begun_at;
  bool follows_key = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string& line = lines[i];
    const bool is_edge = Contains(line, "PRIVATE KEY-----");
    const bool begins = is_edge && !Contains(line, "-----END");
    if (is_edge && !Contains(line, "-----BEGIN") && i > 0) {
      const std::size_t first = begun_at && i - *begun_at <= kMostKeyLines ? *begun_at + 1 : i - 1;
      std::ranges::fill(lines.subspan(first, i - first), "***");
    }
    if (is_edge) begun_at = begins ? std::optional(i) : std::nullopt;
    const bool is_full = ApplyMask(LineOfKey(), line);
    if (follows_key) ApplyMask(kLastLineOfKey, line);
    follows_key = begins || is_full;
    line = MaskSecrets(line);
  }
}

}  // namespace runlens
