#include "clients/google/subject_token.h"

#include <algorithm>

#include "base/io/files.h"
#include "base/io/subprocess.h"
#include "base/text/strings.h"
#include "clients/google/exchange.h"

namespace runlens {
namespace {

Result<std::string> FromUrl(const Json& source, const std::stop_token& stop) {
  HttpRequest get{.url = source["url"].string(), .timeout = 30s, .stop = stop};
  for (const auto& [name, value] : source["headers"].members()) get.headers.emplace_back(name, value.string());
  return Exchange(HttpClient(), get);
}

Result<std::string> TokenOfProgramOutput(std::string_view output) {
  const Json reply = Json::Parse(output).value_or(Json());
  if (!reply["success"].boolean()) {
    return Fail(Code::kUnauthenticated, "it reports no success: {} {}", reply["code"].string(),
                reply["message"].string());
  }
  if (reply["expiration_time"].is_number() && FromUnixSeconds(reply["expiration_time"].integer()) <= SystemNow()) {
    return Fail(Code::kUnauthenticated, "its token has expired");
  }
  return reply[reply["id_token"].is_string() ? "id_token" : "saml_response"].string();
}

Result<std::string> FromProgram(const Json& account, const std::stop_token& stop) {
  if (Environment("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES") != "1") {
    return Fail(Code::kUnauthenticated, "running a program needs GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES=1");
  }
  const Json& program = account["credential_source"]["executable"];
  const std::int64_t timeout = program["timeout_millis"].is_number() ? program["timeout_millis"].integer() : 30'000;
  Subprocess process{.environment = {{"GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE", account["audience"].string()},
                                     {"GOOGLE_EXTERNAL_ACCOUNT_TOKEN_TYPE", account["subject_token_type"].string()},
                                     {"GOOGLE_EXTERNAL_ACCOUNT_INTERACTIVE", "0"}},
                     .timeout = 1ms * std::clamp<std::int64_t>(timeout, 5'000, 120'000)};
  if (const std::string& cache = program["output_file"].string(); !cache.empty()) {
    if (Result<std::string> cached = ReadTextFile(cache).and_then(TokenOfProgramOutput)) return cached;
    process.environment.emplace_back("GOOGLE_EXTERNAL_ACCOUNT_OUTPUT_FILE", cache);
  }
  for (const std::string_view word : Split(program["command"].string(), ' ')) {
    if (process.command.empty()) {
      process.command = word;
    } else if (!word.empty()) {
      process.arguments.emplace_back(word);
    }
  }
  return RunForOutput(process, stop).and_then(TokenOfProgramOutput);
}

Result<std::string> Read(const Json& account, const std::stop_token& stop) {
  const Json& source = account["credential_source"];
  if (source["environment_id"].is_string()) return Fail(Code::kUnauthenticated, "AWS sources are not supported");
  if (source["executable"].is_object()) return FromProgram(account, stop);
  if (!source["file"].is_string() && !source["url"].is_string()) {
    return Fail(Code::kUnauthenticated, "only file, url and executable sources are supported, not certificates");
  }
  Result<std::string> text = source["file"].is_string() ? ReadTextFile(source["file"].string()) : FromUrl(source, stop);
  if (!text && source["file"].is_string()) return Wrap(text.error(), "read {}", source["file"].string());
  if (!text || source["format"]["type"].string() != "json") return text;
  return Json::Parse(*text).value_or(Json())[source["format"]["subject_token_field_name"].string()].string();
}

}  // namespace

Result<std::string> ReadSubjectToken(const Json& account, const std::stop_token& stop) {
  const Result<std::string> token = Read(account, stop);
  if (!token) return Wrap(token.error(), "credential_source");
  if (Trim(*token).empty()) return Fail(Code::kUnauthenticated, "credential_source gives no token");
  return std::string(Trim(*token));
}

}  // namespace runlens
