#include "base/secrets.h"

#include <re2/re2.h>

namespace runlens {
namespace {

struct Mask {
  LazyRE2 pattern;
  const char* replacement;
};

const Mask kMasks[] = {
    {{R"(-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|$))"}, "***"},
    {{R"((://[^/\s:@]*:)[^/\s]+@)"}, R"(\1***@)"},
    {{R"((?i)\b(bearer\s+|authorization["']?\s*[:=]\s*["']?(?:basic|token)\s+)[\w.~+/=-]{8,})"}, R"(\1***)"},
    // A value that is named as a secret: HF_TOKEN=..., "password": "...", --api-key ...
    {{R"((?i)((?:token|secret|passw(?:or)?d|passphrase|credentials?|signature|\bsig|\bpwd|)"
      R"(secret[ _-]?id|(?-i:_KEY|_PASS|_PAT)|(?:api|access|secret|private|account)[ _-]?key)\\?["']?(?:\s*=\s*|:\s*)))"
      R"((?:\\"[^"]{4,}"|"[^"]{4,}"|'[^']{4,}'|[^\s"',;&]{8,}))"},
     R"(\1***)"},
    {{R"((?i)(passw(?:or)?d(?:=|: *)|--[\w-]*(?:token|secret|password|api[_-]key)[= ]|wandb login +)[^\s"',;&]+)"},
     R"(\1***)"},
    // Tokens that their issuers give a known start.
    {{R"(\b(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|hf_[A-Za-z0-9]{20,}|gh[opsur]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|)"
      R"([sr]k_live_\w{16,}|hv[sb]\.[\w-]{20,}|npm_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,}|hooks\.slack\.com/services/\S+|)"
      R"(glpat-[\w-]{16,}|sk-[\w-]{20,}|xox[abprs]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}))"},
     "***"},
};

}  // namespace

std::string MaskSecrets(std::string_view text) {
  std::string masked(text);
  for (const Mask& mask : kMasks) RE2::GlobalReplace(&masked, *mask.pattern, mask.replacement);
  return masked;
}

}  // namespace runlens
