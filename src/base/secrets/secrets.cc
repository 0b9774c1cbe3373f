#include "base/secrets/secrets.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/secrets/secret_finders.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::string_view kSecretMask = "***";
// PEM and OpenSSH fill each line of a key but the last with 64 or 70 characters.
constexpr std::size_t kFullLineOfKey = 64;
constexpr std::size_t kLastLineOfKey = 16;

SecretPlaces RunsOfBase64(std::string_view text, std::size_t least) {
  const auto is_base64 = [](unsigned char c) { return absl::ascii_isalnum(c) || c == '+' || c == '/'; };
  SecretPlaces places;
  while (text.size() >= least) {
    std::string_view run(text.begin(), std::ranges::find_if_not(text, is_base64));
    if (run.size() >= least && LooksLikeBase64(run)) {
      run = places.emplace_back(text.substr(0, text.find_first_not_of('=', run.size())));
    }
    text.remove_prefix(std::clamp<std::size_t>(run.size(), 1, text.size()));
  }
  return places;
}

// `places` can overlap.
std::string WithPlacesMasked(std::string_view text, SecretPlaces places) {
  std::ranges::sort(places, {}, [](std::string_view place) { return place.begin(); });
  std::string masked;
  std::string_view::iterator copied = text.begin();
  for (const std::string_view place : places) {
    if (place.begin() >= copied) masked.append(copied, place.begin()).append(kSecretMask);
    copied = std::max(copied, place.end());
  }
  return masked.append(copied, text.end());
}

// In a printed manifest, a variable's name and its value have a line each.
void MaskValueUnderName(std::string_view name_line, std::string& line) {
  if (!Trim(line).starts_with("value:") && !Trim(line).starts_with("\"value\":")) return;
  const std::string both = MaskSecrets(std::string(name_line) + '\n' + line);
  if (both.starts_with(name_line) && both[name_line.size()] == '\n') line = both.substr(name_line.size() + 1);
}

}  // namespace

std::string MaskSecrets(std::string_view text) {
  // A mask can take a quote with it, and so change how the rest reads. Text is masked again on its way out, and must
  // then stay as it is.
  constexpr int kMostRounds = 8;
  std::string masked(text);
  for (int round = 0; round < kMostRounds; ++round) {
    SecretPlaces places = RunsOfBase64(masked, kFullLineOfKey);
    FindNamedSecrets(masked, places);
    FindSecretsByPattern(masked, places);
    if (places.empty()) return masked;
    std::string next = WithPlacesMasked(masked, std::move(places));
    if (next == masked) return masked;
    masked = std::move(next);
  }
  return std::string(kSecretMask);
}

void MaskSecretsInLines(std::span<std::string> lines) {
  constexpr std::size_t kMostKeyLines = 200;
  std::optional<std::size_t> begun_at;
  bool follows_key = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string& line = lines[i];
    const bool is_edge = Contains(line, "PRIVATE KEY-----") || Contains(line, "PRIVATE KEY BLOCK-----");
    const bool begins = is_edge && !Contains(line, "-----END");
    if (is_edge && !Contains(line, "-----BEGIN") && i > 0) {
      const std::size_t first = begun_at && i - *begun_at <= kMostKeyLines ? *begun_at + 1 : i - 1;
      std::ranges::fill(lines.subspan(first, i - first), kSecretMask);
    }
    if (is_edge) begun_at = begins ? std::optional(i) : std::nullopt;
    const bool is_full = !RunsOfBase64(line, kFullLineOfKey).empty();
    if (follows_key) line = WithPlacesMasked(line, RunsOfBase64(line, kLastLineOfKey));
    follows_key = begins || is_full;
    line = MaskSecrets(line);
    if (i > 0) MaskValueUnderName(lines[i - 1], line);
  }
}

}  // namespace runlens
