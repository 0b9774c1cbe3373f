#pragma once

#include <string_view>
#include <vector>

// The parts of base/secrets/secrets.h. A finder adds the places of secrets, as views of `text`, in time linear in its
// length.
namespace runlens {

using SecretPlaces = std::vector<std::string_view>;

// By what it is called: HF_TOKEN=..., "password": "...", --api-key ...
void FindNamedSecrets(std::string_view text, SecretPlaces& places);
// By where it stands in a URL, a header or a command, or by how its issuer starts it.
void FindSecretsByPattern(std::string_view text, SecretPlaces& places);

// None, a measure, a tokenizer's special token, a variable, a path, or what is masked already.
bool IsNeverSecret(std::string_view value);
// Names and paths have no long run of letters and digits mixed.
bool LooksGenerated(std::string_view value);
bool LooksLikeBase64(std::string_view value);
// Too mixed to be a word or a name in code.
bool LooksLikePassword(std::string_view value);
// "denied", "NoCredentialProviders".
bool IsPlainWord(std::string_view value);

}  // namespace runlens
