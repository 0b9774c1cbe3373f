#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/secrets/secret_finders.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

// What a value must be like to count as a secret, given its name. Each takes in those before it.
enum class Suspicion : std::uint8_t { kNone, kGenerated, kUnlikeWords, kLong, kAny };

// Lists of words, each between spaces.
constexpr std::string_view kPasswordWords =
    " pw pwd requirepass masterauth storepass keypass sshpass dbpass rootpw bindpw passcode psk ";
constexpr std::string_view kKeyWords =
    " credential credentials creds apikey accesskey secretkey privatekey accountkey appkey authkey masterkey ";
constexpr std::string_view kBeforePass =
    " db database smtp mail admin user root redis mysql pg postgres mongo ftp proxy auth ldap registry keystore ";
constexpr std::string_view kBeforeKey =
    " api access secret private account license encryption master signing shared subscription auth app application "
    "client storage admin service write wandb openai ";
// "eos_token", "sort_key", "forward_pass": hardly a secret.
constexpr std::string_view kBeforeHarmless =
    " pad eos bos eot eod unk sep cls mask stop start end next per first last special image video audio max min num "
    "sort partition primary foreign object s3 input output label text metric topology forward backward ";
// "cache_key": none, even if it looks like one.
constexpr std::string_view kBeforePublic = " cache idempotency public pull ";
// "token_file", "password_length": about a secret.
constexpr std::string_view kAfterHarmless =
    " file path dir name names ref len length count size type mode method url uri endpoint host port user username "
    "stdin env var ttl expiry expires expiration timeout policy enabled required provider source sha256 digest ids "
    "limit prefix header version format backend encryption authentication error ";
// "API_KEY_PROD": still the secret.
constexpr std::string_view kAfterSecret = " prod production dev test staging value str string data base old new ";
// "--token is required"
constexpr std::string_view kProseWords =
    " is was to or and not must can cannot should flag option argument for in on via with when if instead ";

bool IsAmong(std::string_view list, std::string_view word) { return Contains(list, " " + std::string(word) + " "); }

bool IsInName(char c) { return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '-' || c == '.'; }

// Most names leave here, at the cost of one look at each letter.
bool HasSecretStem(std::string_view name) {
  constexpr std::string_view kStems[] = {"pas", "pw", "psk", "pat", "tok", "sec", "ses", "sig", "key", "aut", "cre"};
  const auto same = [](char stem, char letter) { return stem == (letter | ' '); };
  for (; name.size() >= 2; name.remove_prefix(1)) {
    const int first = name.front() | ' ';
    if (first != 'p' && first != 't' && first != 's' && first != 'k' && first != 'a' && first != 'c') continue;
    for (const std::string_view stem : kStems) {
      if (std::ranges::equal(stem, name.substr(0, stem.size()), same)) return true;
    }
  }
  return false;
}

// "fs.s3a.secretKey2" has "fs", "s3a", "secret" and "key".
std::vector<std::string> WordsOfName(std::string_view name) {
  std::vector<std::string> words;
  unsigned char last = ' ';
  for (const char c : name) {
    const auto letter = static_cast<unsigned char>(c);
    if (absl::ascii_isalnum(letter)) {
      if (!absl::ascii_isalnum(last) || (absl::ascii_isupper(letter) && !absl::ascii_isupper(last))) {
        words.emplace_back();
      }
      words.back() += absl::ascii_tolower(letter);
    }
    last = letter;
  }
  for (std::string& word : words) {
    if (word != "s3" && word != "sha256") word.erase(word.find_last_not_of("0123456789") + 1);
  }
  std::erase(words, "");
  return words;
}

struct SecretName {
  std::string_view before;  // All of the text before it.
  std::string_view text;
  Suspicion suspicion = Suspicion::kNone;
  bool is_one_word = false;

  bool is_capitals() const { return std::ranges::none_of(text, absl::ascii_islower); }
  bool is_quoted() const { return before.ends_with('"') || before.ends_with('\''); }
  bool is_flag() const { return text.starts_with('-'); }
};

Suspicion SuspicionOfWord(std::string_view word, std::string_view previous, const SecretName& name) {
  using enum Suspicion;
  const bool is_variable = name.is_capitals() && !name.is_one_word;
  if (word.ends_with("password") || word.ends_with("passwd") || word == "passphrase" || IsAmong(kPasswordWords, word)) {
    return kAny;
  }
  if (word == "pass" && name.is_one_word && name.is_quoted()) return kLong;
  if (word == "pass") return is_variable || name.is_flag() || IsAmong(kBeforePass, previous) ? kAny : kUnlikeWords;
  if (word == "key") return is_variable || IsAmong(kBeforeKey, previous) ? kLong : kGenerated;
  if (word.ends_with("token") || word.ends_with("secret") || IsAmong(kKeyWords, word)) return kLong;
  if (word == "id" && previous == "secret") return kLong;
  if (word == "auth" || word == "pat") return is_variable ? kLong : kUnlikeWords;
  if (word == "sig" || word == "signature") return kUnlikeWords;
  return word == "session" || word.ends_with("sessionid") ? kGenerated : kNone;
}

// `is_qualified`: more words follow `word`, as in "token_budget" and "DB_PASSWORD_REPLICA".
Suspicion MostSuspicion(const SecretName& name, std::string_view word, std::string_view previous, bool is_qualified) {
  using enum Suspicion;
  if (Contains(word, "passw")) return is_qualified ? kLong : kAny;
  if (IsAmong(kBeforePublic, previous)) return kNone;
  if (word != "secret" && IsAmong(kBeforeHarmless, previous)) return kGenerated;
  if (!is_qualified) return kAny;
  return name.is_capitals() && !name.text.ends_with("_ID") ? kUnlikeWords : kGenerated;
}

// The last word that hints at a secret decides.
void JudgeName(SecretName& name) {
  constexpr std::size_t kMostAfter = 4;
  constexpr std::size_t kLongestWord = 16;
  const std::vector<std::string> words = WordsOfName(name.text);
  name.is_one_word = words.size() == 1;
  std::string spaced;  // As in "API key".
  if (name.before.ends_with(' ') && !name.is_flag()) {
    const std::string_view near = name.before.substr(name.before.size() - std::min(name.before.size(), kLongestWord));
    spaced = ToLower(Trim(near));
    spaced.erase(0, spaced.rfind(' ') + 1);
  }
  bool is_qualified = false;
  for (std::size_t i = words.size(); i-- > 0 && words.size() - i <= kMostAfter + 1;) {
    const std::string& previous = i > 0 ? words[i - 1] : spaced;
    const Suspicion suspicion = SuspicionOfWord(words[i], previous, name);
    if (suspicion == Suspicion::kNone) {
      if (IsAmong(kAfterHarmless, words[i])) return;
      is_qualified = is_qualified || !IsAmong(kAfterSecret, words[i]);
      continue;
    }
    name.suspicion = std::min(suspicion, MostSuspicion(name, words[i], i > 0 ? previous : std::string(), is_qualified));
    return;
  }
}

// What stands between a name and its value.
enum class Link : std::uint8_t { kEquals, kColon, kComma, kSpace };

bool SkipPrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::size_t SkipAll(std::string_view& text, std::string_view characters) {
  const std::size_t count = std::min(text.find_first_not_of(characters), text.size());
  text.remove_prefix(count);
  return count;
}

// {"name": "DB_PASSWORD", "value": ...}, also as YAML, XML and Go print it.
bool SkipValueKey(std::string_view& rest) {
  if (SkipPrefix(rest, "</name><value>")) return true;
  std::string_view after = rest;
  SkipAll(after, "\\\"', \n");
  if (!SkipPrefix(after, "value") && !SkipPrefix(after, "Value")) return false;
  SkipAll(after, "\\\"'");
  if (SkipAll(after, ":=") == 0) return false;
  rest = after;
  return true;
}

std::optional<Link> SkipLink(const SecretName& name, std::string_view& rest) {
  if (SkipValueKey(rest)) return Link::kEquals;
  const bool is_quoted = SkipAll(rest, "\\\"'") > 0;
  if (is_quoted) SkipPrefix(rest, "]");
  const bool is_spaced = SkipAll(rest, " \t") > 0;
  if (rest.starts_with("==") || rest.starts_with("::")) return std::nullopt;
  for (const std::string_view sign : {"=>", "=", ":=", "%3D", "%3d", "| ", "-> "}) {
    if (SkipPrefix(rest, sign)) return Link::kEquals;
  }
  if (name.before.ends_with('<') && SkipPrefix(rest, ">")) return Link::kEquals;
  if (rest.starts_with("...") && SkipAll(rest, ".") > 0) return Link::kColon;
  if (SkipPrefix(rest, ":")) {
    // An image and its tag, a host and its port, a taint.
    if (!is_quoted && (name.before.ends_with('/') || name.before.ends_with('@'))) return std::nullopt;
    return Link::kColon;
  }
  if (is_quoted && SkipPrefix(rest, ",")) return Link::kComma;
  if (is_spaced && !SkipPrefix(rest, "is ")) SkipPrefix(rest, "is: ");
  return is_spaced ? std::optional(Link::kSpace) : std::nullopt;
}

struct NamedValue {
  std::string_view place;  // With its quotes.
  std::string_view text;
  std::string_view rest;

  bool is_quoted() const { return place.size() > text.size(); }
};

// Up to a space, a quote, or the next pair of a query or a connection string.
std::string_view BareValue(std::string_view text) {
  std::size_t size = 0;
  for (; size < text.size() && !Contains(" \t\r\n\"'", text.substr(size, 1)); ++size) {
    const std::string_view here = text.substr(size);
    if (here.starts_with("\\\"") || here.starts_with("</") || here.starts_with("%26")) break;
    if (!Contains(",;&", here.substr(0, 1))) continue;
    const auto name_end = std::find_if_not(here.begin() + 1, here.end(), IsInName);
    if (name_end != here.end() && name_end != here.begin() + 1 && *name_end == '=') break;
  }
  text = text.substr(0, size);
  return text.substr(0, text.find_last_not_of(",;&)}]") + 1);
}

NamedValue ValueAt(std::string_view rest) {
  SkipAll(rest, " \t");
  SkipPrefix(rest, "SecretStr(");
  if (rest.starts_with("b'") || rest.starts_with("b\"")) rest.remove_prefix(1);
  // JSON within JSON has a backslash before each quote, or several.
  const std::size_t escapes = rest.find_first_not_of('\\');
  if (escapes <= 3 && (rest[escapes] == '"' || rest[escapes] == '\'')) {
    const std::string_view quote = rest.substr(0, escapes + 1);
    std::size_t end = rest.find(quote, quote.size());
    while (end != std::string_view::npos && rest[end - 1] == '\\') end = rest.find(quote, end + 1);
    if (end != std::string_view::npos) {
      const std::string_view place = rest.substr(0, end + quote.size());
      return {place, rest.substr(quote.size(), end - quote.size()), rest.substr(place.size())};
    }
    rest.remove_prefix(quote.size());
  }
  const std::string_view bare = BareValue(rest);
  return {bare, bare, rest.substr(bare.size())};
}

// A line of a traceback: "token=args.hf_token", "password = getpass()".
bool IsSourceCode(const SecretName& name, const NamedValue& value) {
  static const LazyRE2 kExpression = {
      R"((?:self|args|cfg|config|os|settings|opts)\.[a-zA-Z_.]+(?:[(\[].*)?|[a-z_]+(?:\.[a-z_]+)*[(\[][a-z_.(\[]*)"};
  if (value.is_quoted()) return false;
  const bool is_argument = value.rest.starts_with(',') || value.rest.starts_with(')');
  return (is_argument && value.text.ends_with(name.text)) || RE2::FullMatch(value.text, *kExpression);
}

// "cannot load secret: permission denied"
bool IsProse(const SecretName& name, const NamedValue& value) {
  static const LazyRE2 kNextWord = {R"(^ (?:[a-z]{1,20}(?:[ .,]|$)|"))"};
  static const LazyRE2 kAddress = {R"(\d{1,5}(?:[/:].*)?|https?://.*)"};
  if (name.before.ends_with("non-existent secret ")) return true;  // The kubelet names a key that it misses.
  if (name.suspicion < Suspicion::kAny && RE2::FullMatch(value.text, *kAddress)) return true;
  if (value.is_quoted() || !IsPlainWord(value.text)) return false;
  const bool is_sentence =
      (name.is_quoted() && !name.is_capitals()) || (name.is_one_word && name.suspicion < Suspicion::kAny);
  return is_sentence || RE2::PartialMatch(value.rest.substr(0, 24), *kNextWord);
}

Suspicion SuspicionAfterFlag(const SecretName& name, const NamedValue& value) {
  using enum Suspicion;
  const bool is_usage = std::ranges::all_of(value.text, [](char c) { return c == '_' || (c >= 'A' && c <= 'Z'); });
  if (value.text.starts_with('-') || is_usage || IsAmong(kProseWords, value.text)) return kNone;
  return name.suspicion == kLong ? kAny : name.suspicion;
}

// How far `link` lets the name's suspicion fall on `value`.
Suspicion SuspicionAcross(const SecretName& name, Link link, const NamedValue& value) {
  using enum Suspicion;
  static const LazyRE2 kObjectName = {R"([a-z0-9]+(?:[-./][a-z0-9]+)+[.,:]?)"};
  if (link == Link::kColon && IsProse(name, value)) return kNone;
  if (link == Link::kColon && (name.text == "PASS" || name.text == "sig")) return kGenerated;  // A test, a signal.
  if (link == Link::kEquals || link == Link::kColon) {
    return name.is_flag() && name.suspicion == kLong ? kAny : name.suspicion;
  }
  if (name.is_flag()) return SuspicionAfterFlag(name, value);
  if (link == Link::kComma) {
    const bool is_pair = (name.before.ends_with("('") || name.before.ends_with("(\"")) && value.rest.starts_with(')');
    return std::min(name.suspicion, is_pair && value.is_quoted() ? kLong : kGenerated);
  }
  const bool is_password = name.suspicion == kAny;
  if (is_password && name.is_one_word) return value.is_quoted() ? kAny : kUnlikeWords;
  // secret "tls-3f9a1c7be2d84056a1" not found
  if (RE2::FullMatch(value.text, *kObjectName) || value.rest.starts_with(" not found")) return kNone;
  return std::min(name.suspicion, name.is_one_word && !name.is_capitals() ? kGenerated : kUnlikeWords);
}

bool IsSecretValue(const SecretName& name, Link link, const NamedValue& value) {
  const std::string_view text = value.text;
  if (text.empty() || (name.text.ends_with("PWD") && text.starts_with('/'))) return false;
  if (name.text.ends_with("token") && !name.is_flag() && !value.is_quoted() && ParseInteger(text)) return false;
  const Suspicion suspicion = SuspicionAcross(name, link, value);
  const bool fits = suspicion == Suspicion::kAny ||
                    (suspicion >= Suspicion::kLong && text.size() >= (value.is_quoted() ? 4U : 8U)) ||
                    (suspicion >= Suspicion::kUnlikeWords && LooksLikePassword(text)) ||
                    (suspicion >= Suspicion::kGenerated && LooksGenerated(text.substr(0, text.find_first_of(" .:="))));
  return fits && !IsNeverSecret(text) && !IsSourceCode(name, value);
}

}  // namespace

void FindNamedSecrets(std::string_view text, SecretPlaces& places) {
  // What was no value can hold the name of one, so it is read again. Judging only its start keeps that linear.
  constexpr std::size_t kMostJudged = 256;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view::iterator start = std::ranges::find_if(rest, IsInName);
    const std::string_view::iterator end = std::find_if_not(start, rest.end(), IsInName);
    SecretName name{.before = {text.begin(), start}, .text = {start, end}};
    rest = {end, rest.end()};
    if (!HasSecretStem(name.text)) continue;
    if (name.before.ends_with('%') && name.text.size() > 2) name.text.remove_prefix(2);
    JudgeName(name);
    if (name.suspicion == Suspicion::kNone) continue;
    std::string_view after = rest;
    const std::optional<Link> link = SkipLink(name, after);
    if (!link || !IsSecretValue(name, *link, ValueAt(after.substr(0, kMostJudged)))) continue;
    const NamedValue value = ValueAt(after);
    places.push_back(value.place);
    rest = value.rest;
  }
}

}  // namespace runlens
