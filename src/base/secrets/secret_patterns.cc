#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <iterator>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/secrets/secret_finders.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

bool IsAnyValue(std::string_view /*value*/) { return true; }
bool IsNoWord(std::string_view value) { return !IsPlainWord(value) && !IsNeverSecret(value); }
bool IsNoName(std::string_view value) {
  return LooksGenerated(value) || std::ranges::any_of(value, absl::ascii_isupper);
}

// "http://mirror:8080/a@b"
bool IsNoPort(std::string_view value) {
  const std::size_t digits = value.find_first_not_of("0123456789");
  const bool is_port = digits > 0 && digits <= 5 && Contains("/?\"',\\", value.substr(digits, 1));
  return !is_port && !IsNeverSecret(value);
}

// The same letter is a port to the next program on the line.
bool IsArgument(std::string_view value) {
  return !value.starts_with('-') && !(value.size() <= 5 && ParseInteger(value)) && !IsNeverSecret(value);
}

// To an unknown program, -p can also give a partition, a port or a path.
bool IsOnlyPassword(std::string_view value) {
  const bool is_name = Contains(value, "-") && std::ranges::none_of(value, absl::ascii_isupper);
  return LooksLikePassword(value) && !is_name && value.find_first_of(":/,") == std::string_view::npos;
}

struct SecretPattern {
  // It is compiled and tried only for a text that has one of these, in any case.
  std::string_view clues;
  // The secret is whichever of its groups matched. For commands, as a shell, Python, JSON or Go prints them:
  //   <clue>  one of the clues     <gap>    between two words   <word>   one word
  //   <more>  any further words    <value>  a gap and a word, which may be quoted, as the secret
  std::string_view pattern;
  bool (*is_secret)(std::string_view value) = IsArgument;
};

constexpr SecretPattern kSecretPatterns[] = {
    {"private key", R"((-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|$)))", IsAnyValue},

    // Addresses.
    {"://|:\\/", R"(:\\?/\\?/[^/\s:"'\[]*:([^/\s]+)@)", IsNoPort},
    {"://", R"(://[^/\s:@"'\[]*:([^\s@"'/]*/[^\s@"']*)@[\w\[])", IsNoPort},
    {"://", R"(://([^/\s:@]+)(?::|:x-oauth-basic)?@)", LooksGenerated},
    {"%3a%2f", R"((?i)%3A%2F%2F[\w.-]*%3A([^\s&"']+?)%40)"},
    {"@", R"((?:^|[\s"'=(])[\w.-]+:([^\s"'/:]+)@(?:tcp\(|unix\(|\(|[\w.-]+(?::\d{2,5}\b(?:[^a-f]|$)|/\w)))"},
    {"?code=|&code=", R"([?&]code=([\w%/+=-]+))", LooksGenerated},
    {"jdbc:oracle", R"(jdbc:oracle:\w+:\w+/([^\s@]+)@)"},
    {"sqlplus|expdp|impdp", R"(\b<clue><more><gap>\w+/([^\s@]+)@)"},
    {"hooks.slack|/webhook|telegram.org|hooks.zapier",
     R"((hooks\.slack\.com/(?:services|workflows|triggers)/[\w/-]+)|telegram\.org/(?:file/)?bot\d+:([\w-]+)|)"
     R"((?:discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+|office\.com/webhook\w*|zapier\.com/hooks)/([\w@/-]+))"},

    // Headers.
    {"bearer", R"((?i)\bbearer(?:\s+|%20)([\w.~+/=:|-]{8,}))", IsNoWord},
    {"authorization",
     R"((?i)authorization\\?["']?\]?\s*[:=,]\s*\[?b?\\?["']?(?:[a-z-]{3,12} +)?([\w.~+/:-]{8,}=*)(?:[\s"'\\,;)}\]]|$))",
     IsNoWord},
    {"basic ", R"(\bBasic ([A-Za-z0-9+/]{16,}=*))", LooksLikeBase64},
    {"cookie", R"((?i)\bcookie["']?\s*[:=]\s*["']?[\w.-]+=([^"'\r\n]+))"},

    // Code and SQL.
    {"auth|login|credentials",
     R"re((?i)(?:auth|\.login|credentials)["']?\s*[:=]?\s*[(\[]b?["'][^"'\n]*["'],\s*b?(?:'([^']+)'|"([^"]+)")[)\]])re"},
    {"login(", R"(\blogin\(["']([^\s"']+)["']\))", LooksGenerated},
    {"identified ", R"re((?i)\bidentified (?:with \w+ )?by (?:'([^']+)'|"([^"]+)"))re"},
    {"machine ", R"(\bmachine \S+\s+login \S+\s+password (\S+))"},

    // Commands.
    {"mysql|mariadb", R"re(\b<clue>[\w-]*<more><gap>-p(?:'([^']+)'|"([^"]+)"|([^\s"']+)))re"},
    {"mongo|sshpass|cqlsh|cypher-shell|rabbitmqadmin|beeline|unrar",
     R"(\b<clue>\w*<more><gap>-p(?:<value>|([^\s"']+)))"},
    {"login",
     R"(\b(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|auth|az|oc|cf)<gap>login<more><gap>-p<value>)"},
    {" -p |'-p'|\"-p\"", R"(<gap>(?:-u|--user(?:name)?)<more><gap>-p<value>)", IsOnlyPassword},
    {"redis-|valkey-|keydb-", R"(\b<clue>(?:cli|benchmark)<more><gap>-a<value>)"},
    {"sqlcmd|bcp|mosquitto_|ipmitool|zip", R"(\b(?:un)?<clue>\w*<more><gap>-P<value>)"},
    {"ldap", R"(\bldap[a-z]+<more><gap>-w<value>)"},
    {"openssl", R"(\bopenssl<more><gap>-[kK]<value>)"},
    {"pass:", R"(-pass\w*<gap>pass:([^\s"']+))", IsAnyValue},
    {"curl|etcdctl|lftp|smbclient",
     R"(\b<clue><more><gap>(?:-[a-zA-Z]*u|-U|--(?:proxy-)?user)(?:<gap>|=)?[\w.@-]*[:%,]([^\s"']+))", IsAnyValue},
    {"http |https ", R"(\bhttps?<more><gap>-a<gap>[\w.@-]+:([^\s"']+))"},
    {"wandb|vault", R"(\b<clue><gap>login(?:<gap>--[\w=:/.-]+)*<value>)", IsNoWord},
    {"alias|host", R"(\bmc<gap>(?:alias<gap>set|config<gap>host<gap>add)<more><gap>http<word><gap><word><value>)"},
    {"htpasswd", R"(\bhtpasswd(?:<gap>-\w+)*<gap>-\w*b\w*(?:<gap>-\w+)*(?:<gap><word>){1,2}<value>)"},
    {"rabbitmqctl", R"(\brabbitmqctl<gap>(?:add_user|change_password|authenticate_user)<gap><word><value>)"},
    {"-stdin|login|chpasswd|kinit|sudo -s",
     R"(\b(?:echo|printf)(?: -n| ["']?%s["']?)?<value> *\|[^|;\n]*?(?:-stdin| login(?: |$)|chpasswd|kinit|sudo -S))"},
    {"<<<", R"((?:-stdin|--with-token)<more> *<<<<value>)"},
    {"<<<", R"(<<<<value> *\|[^|;\n]*?-stdin)"},

    // Tokens that their issuers give a known start.
    {"eyj", R"((?:\b|\\[nrt])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))", IsAnyValue},
    {"hf_|ghp_|gho_|ghs_|ghu_|ghr_|gsk_|npm_|_pat_|wandb_v1|k_live_|k_test_|hvs.|hvb.|pypi-|dapi|xox|akia|asia|aiza|"
     "ya29.|gocspx-|age-secret|sg.|r8_|dop_v1|glsa_|whsec_|lsv2_|xapp-",
     R"((?:\b|\\[nrt])((?:hf|gh[opsur]|gsk|npm|r8|dop_v1|whsec)_[A-Za-z0-9]{20,}|)"
     R"((?:github_pat|dckr_pat|wandb_v1|[sr]k_live|[sr]k_test|glsa|lsv2)_[\w-]{16,}|hv[sb]\.[\w-]{20,}|)"
     R"(pypi-AgE[\w-]{20,}|dapi[0-9a-f]{32}|(?:xox[abeprs]|xapp-\d)-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|)"
     R"(ya29\.[\w.-]{20,}|(?:GOCSPX|AGE-SECRET-KEY)-[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}))",
     IsAnyValue},
    // A pod can be called "sk-learn-..." too.
    {"glpat-|glrt-|gldt-|nvapi-|xai-|sk-|pplx-|tskey-", R"((?:\b|\\[nrt])(<clue>[\w-]{20,}))", IsNoName},
};
constexpr std::size_t kSecretPatternCount = std::size(kSecretPatterns);

std::string SpeltOut(const SecretPattern& row) {
  const std::string clue = fmt::format("(?:{})", row.clues);
  const std::pair<std::string_view, std::string_view> parts[] = {
      {"<clue>", clue},
      {"<more>", "(?:<gap><word>)*?"},
      {"<value>", R"re((?:\\?["'], ?|[ \t]+|=)(?:'([^'\n]+)'|\\?"([^"\n]*[^"\n\\])\\?"|([^\s"'|]+)))re"},
      {"<gap>", R"([ \t,"'\\]+)"},
      {"<word>", R"([^\s,"'\\|;&][^\s,"'\\|;]*)"},
  };
  std::string pattern(row.pattern);
  for (const auto& [name, meaning] : parts) {
    for (std::size_t at = 0; (at = pattern.find(name, at)) != std::string::npos;) {
      pattern.replace(at, name.size(), meaning);
    }
  }
  return pattern;
}

const RE2& CompiledPattern(std::size_t row) {
  struct Slot {
    std::once_flag once;
    std::optional<RE2> pattern;
  };
  // Never destroyed, so that threads which still read at exit are safe.
  static auto* const kSlots = new std::array<Slot, kSecretPatternCount>();
  Slot& slot = (*kSlots)[row];
  // As bytes, so that invalid UTF-8 cannot end a match.
  std::call_once(slot.once, [&] { slot.pattern.emplace(SpeltOut(kSecretPatterns[row]), RE2::Latin1); });
  return *slot.pattern;
}

// Finds the clues of all rows in one pass. Every message of a cluster comes through here.
class ClueIndex {
 public:
  ClueIndex() {
    for (std::size_t row = 0; row < kSecretPatternCount; ++row) {
      for (const std::string_view clue : Split(kSecretPatterns[row].clues, '|')) {
        Start& start = starts_[Folded(clue[0])];
        start.clues.emplace_back(clue, row);
        if (clue.size() > 1) {
          start.second_letters.set(Folded(clue[1]));
        } else {
          start.second_letters.set();
        }
      }
    }
  }

  std::bitset<kSecretPatternCount> RowsFor(std::string_view text) const {
    std::bitset<kSecretPatternCount> rows;
    for (; text.size() > 1; text.remove_prefix(1)) {
      const Start& start = starts_[Folded(text[0])];
      if (!start.second_letters[Folded(text[1])]) continue;
      for (const auto& [clue, row] : start.clues) {
        if (std::ranges::equal(clue, text.substr(0, clue.size()), {}, Folded, Folded)) rows.set(row);
      }
    }
    return rows;
  }

 private:
  struct Start {
    std::bitset<256> second_letters;
    std::vector<std::pair<std::string_view, std::size_t>> clues;  // With their rows.
  };

  static std::size_t Folded(char c) {
    return static_cast<unsigned char>(absl::ascii_tolower(static_cast<unsigned char>(c)));
  }

  std::array<Start, 256> starts_;  // By a clue's first letter.
};

void FindMatches(std::size_t row, std::string_view text, SecretPlaces& places) {
  const RE2& pattern = CompiledPattern(row);
  std::array<re2::StringPiece, 5> groups;
  const int count = 1 + pattern.NumberOfCapturingGroups();
  for (std::size_t from = 0; pattern.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), count);) {
    const re2::StringPiece group = *std::ranges::find_if(groups.begin() + 1, groups.end() - 1,
                                                         [](re2::StringPiece part) { return !part.empty(); });
    if (group.empty()) return;
    const std::string_view value(group.data(), group.size());
    if (kSecretPatterns[row].is_secret(value)) places.push_back(value);
    from = static_cast<std::size_t>(value.data() - text.data()) + value.size();
  }
}

}  // namespace

void FindSecretsByPattern(std::string_view text, SecretPlaces& places) {
  static const auto* const kIndex = new ClueIndex();
  const std::bitset<kSecretPatternCount> rows = kIndex->RowsFor(text);
  for (std::size_t row = 0; row < kSecretPatternCount; ++row) {
    if (rows[row]) FindMatches(row, text, places);
  }
}

}  // namespace runlens
