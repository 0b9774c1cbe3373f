#include "mcp/call.h"

#include <algorithm>
#include <utility>

#include "mcp/page.h"
#include "mcp/shrink.h"

namespace runlens {
namespace {

constexpr std::size_t kLargestAnswerBytes = std::size_t{16} << 20U;
constexpr std::size_t kShortRowBytes = 120;

Result<Json> AskForDocument(const Asker& ask, const Tool& tool, Arguments arguments) {
  const Result<Reply> reply = ask(tool.operation(), std::move(arguments));
  RETURN_IF_ERROR(reply);
  const Result<std::string> text = ReadAtLeast(**reply, kLargestAnswerBytes);
  RETURN_IF_ERROR(text);
  if (text->size() >= kLargestAnswerBytes) {
    return Fail(Code::kInvalid, "the answer has more than {} MiB; narrow the question", kLargestAnswerBytes >> 20U);
  }
  Result<Json> document = Json::Parse(*text);
  if (!document || !document->is_object()) return Fail(Code::kUnavailable, "the answer is not a JSON object");
  return document;
}

Arguments Without(const Arguments& arguments, std::string_view name) {
  Arguments::Values values = arguments.values();
  std::erase_if(values, [&](const auto& value) { return value.first == name; });
  return Arguments(std::move(values));
}

Result<ToolReply> ReplyWith(const ToolPage& page, std::size_t rows, const Json& document) {
  Result<std::string> text = page.Text(rows);
  RETURN_IF_ERROR(text);
  // A log store that failed must not pass for a silent run.
  // A run's own `error` is an answer.
  const bool has_failed = document["error"].is_string() && document["lifecycle"].is_null();
  return ToolReply{*std::move(text), has_failed};
}

// Only the operation can make the cursor of a shorter page, so it is asked again for the rows that fit.
Result<ToolReply> AskForFittingPage(const Tool& tool, const Arguments& arguments, const Asker& ask,
                                    std::size_t max_bytes) {
  std::size_t limit = max_bytes / kShortRowBytes;
  if (const std::int64_t asked = arguments.GetInteger("limit").value_or(0); asked > 0) {
    limit = std::min(limit, static_cast<std::size_t>(asked));
  }
  for (int attempt = 1;; ++attempt) {
    Arguments limited = Without(arguments, "limit");
    limited.Add("limit", std::to_string(limit));
    const Result<Json> document = AskForDocument(ask, tool, std::move(limited));
    RETURN_IF_ERROR(document);
    const Result<ToolPage> page = ToolPage::Of(tool, *document, "", max_bytes);
    RETURN_IF_ERROR(page);
    const std::size_t fitting = page->RowsThatFit();
    if (fitting == page->size() || limit == 1) return ReplyWith(*page, page->size(), *document);
    // The newest lines of a busy log differ each time.
    limit = std::clamp<std::size_t>(attempt == 1 ? fitting : fitting * 3 / 4, 1, limit - 1);
  }
}

Result<ToolReply> AnswerTool(const Tool& tool, const Json& given, const Asker& ask, std::size_t max_bytes) {
  const Result<Arguments> checked = ReadToolArguments(tool, given);
  RETURN_IF_ERROR(checked);
  if (const auto asked = checked->GetInteger("max_bytes")) max_bytes = static_cast<std::size_t>(*asked);
  const Arguments arguments = Without(*checked, "max_bytes");
  if (tool.has_own_cursor()) return AskForFittingPage(tool, arguments, ask, max_bytes);
  const Result<Json> document = AskForDocument(ask, tool, Without(arguments, "cursor"));
  RETURN_IF_ERROR(document);
  const Result<ToolPage> page = ToolPage::Of(tool, *document, arguments.Get("cursor"), max_bytes);
  RETURN_IF_ERROR(page);
  return ReplyWith(*page, page->RowsThatFit(), *document);
}

}  // namespace

ToolReply CallTool(const Tool& tool, const Json& arguments, const Asker& ask, std::size_t max_bytes) {
  Result<ToolReply> reply = AnswerTool(tool, arguments, ask, max_bytes);
  if (reply) return *std::move(reply);
  const Json refusal(
      Json::Object{{"error", Json(reply.error().message)}, {"code", Json(std::string(CodeName(reply.error().code)))}});
  const auto fits = [](const Shrunk& less) { return std::ssize(less.value.Dump()) <= kFewestToolBytes; };
  return {Shrink(refusal, fits).value.Dump(), true};
}

}  // namespace runlens
