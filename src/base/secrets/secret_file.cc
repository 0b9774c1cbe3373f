#include "base/secrets/secret_file.h"

#include "base/io/files.h"
#include "base/io/kubectl_text.h"
#include "base/text/strings.h"

namespace runlens {

Result<std::string> ReadSecretFile(const std::string& path, std::string_view what) {
  const Result<std::string> text = ReadTextFile(path);
  if (!text) return Fail(Code::kInvalid, "read {} {}: {}", what, path, text.error().message);
  if (Trim(*text).empty()) return Fail(Code::kInvalid, "{} {} is empty", what, path);
  return std::string(BelowWarnings(*text));
}

}  // namespace runlens
