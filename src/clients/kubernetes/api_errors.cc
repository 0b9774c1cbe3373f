#include "clients/kubernetes/api_errors.h"

#include <protozero/pbf_reader.hpp>

#include "base/json/json.h"
#include "base/text/safe_text.h"
#include "base/text/strings.h"

namespace runlens {
namespace {

constexpr std::string_view kUnreachable = "cannot reach ";
constexpr std::string_view kProtobufMagic("k8s\0", 4);

std::string ProtobufStatusMessage(std::string_view envelope) {
  constexpr protozero::pbf_tag_type kRaw = 2;
  constexpr protozero::pbf_tag_type kMessage = 3;
  try {
    protozero::pbf_reader unknown(envelope.data(), envelope.size());
    if (!unknown.next(kRaw, protozero::pbf_wire_type::length_delimited)) return "";
    protozero::pbf_reader status = unknown.get_message();
    return status.next(kMessage, protozero::pbf_wire_type::length_delimited) ? status.get_string() : "";
  } catch (const protozero::exception&) {
    return "";
  }
}

std::string StatusMessage(std::string_view body) {
  if (body.starts_with(kProtobufMagic)) return ProtobufStatusMessage(body.substr(kProtobufMagic.size()));
  const Result<Json> status = Json::Parse(body);
  return status ? (*status)["message"].string() : "";
}

}  // namespace

Error ErrorOfResponse(std::string_view server, HttpResponse& response) {
  const std::string body = ReadAtLeast(*response.body, std::size_t{64} << 10U).value_or("");
  std::string message = StatusMessage(body);
  if (message.empty()) {
    message = fmt::format("{} answered HTTP {}", server, response.status);
    if (const std::string_view target = FindHeader(response.headers, "Location"); !target.empty()) {
      message += fmt::format(", a redirect to {}", Before(target, "?"));
    } else if (const std::string_view line = Before(Trim(body), "\n");
               !line.empty() && !line.starts_with('<') && IsPlainAscii(line)) {
      message += fmt::format(": {}", CutInMiddle(Trim(line), 200));
    }
  }
  return {CodeOfStatus(response.status), Printable(CutInMiddle(message, 1000))};
}

Error Unreachable(std::string_view server, const Error& cause) {
  return {cause.code, fmt::format("{}{}: {}", kUnreachable, server, cause.message)};
}

bool IsUnreachable(const Error& error) { return error.message.starts_with(kUnreachable); }

}  // namespace runlens
