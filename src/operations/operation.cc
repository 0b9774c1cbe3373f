#include "operations/operation.h"

#include <algorithm>
#include <ranges>

#include "base/text/strings.h"
#include "base/text/wording.h"
#include "operations/services.h"

namespace runlens {
namespace {

Failure RefuseWord(const std::string& complaint, std::string_view typed, const std::vector<std::string_view>& known) {
  const std::vector<std::string> near = NearNames(typed, known, 1);
  if (known.size() > 8 && !near.empty()) return Fail(Code::kInvalid, "{}; did you mean {}?", complaint, near.front());
  if (known.empty()) return Fail(Code::kInvalid, "{}", complaint);
  return Fail(Code::kInvalid, "{}; use one of {}", complaint, Join(known, ", "));
}

Result<void> CheckValue(const Parameter& parameter, std::string_view value) {
  if (value.size() > parameter.max_length) {
    return Fail(Code::kInvalid, "{} is longer than {} characters", parameter.name, parameter.max_length);
  }
  if (parameter.type == Parameter::Type::kInteger) {
    const std::optional<std::int64_t> number = ParseInteger(value);
    if (number && *number >= parameter.minimum && *number <= parameter.maximum) return {};
    const std::string upper = parameter.maximum == INT64_MAX ? "up" : fmt::format("to {}", parameter.maximum);
    return Fail(Code::kInvalid, "{} must be a whole number from {} {}, not \"{}\"", parameter.name, parameter.minimum,
                upper, value);
  }
  if (parameter.type == Parameter::Type::kBoolean && value != "true" && value != "false" && value != "1" &&
      value != "0") {
    return Fail(Code::kInvalid, "{} must be true or false, not \"{}\"", parameter.name, value);
  }
  if (!parameter.choices.empty() && std::ranges::count(parameter.choices, value) == 0) {
    return RefuseWord(fmt::format("unknown {} \"{}\"", parameter.name, value), value, parameter.choices);
  }
  return {};
}

}  // namespace

bool Arguments::Has(std::string_view name) const {
  return std::ranges::any_of(values_, [&](const auto& entry) { return entry.first == name; });
}

std::string_view Arguments::Get(std::string_view name) const {
  for (const auto& [key, value] : std::views::reverse(values_)) {
    if (key == name) return value;
  }
  return {};
}

std::vector<std::string_view> Arguments::GetAll(std::string_view name) const {
  std::vector<std::string_view> all;
  for (const auto& [key, value] : values_) {
    if (key == name) all.emplace_back(value);
  }
  return all;
}

std::optional<std::int64_t> Arguments::GetInteger(std::string_view name) const { return ParseInteger(Get(name)); }

bool Arguments::GetBoolean(std::string_view name) const { return Get(name) == "true" || Get(name) == "1"; }

Result<Arguments> CheckArguments(const std::vector<Parameter>& parameters, const Arguments& arguments) {
  Arguments checked;
  for (const auto& [name, text] : arguments.values()) {
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    if (parameter == parameters.end()) {
      std::vector<std::string_view> names(parameters.size());
      std::ranges::transform(parameters, names.begin(), &Parameter::name);
      return RefuseWord(fmt::format("unknown parameter \"{}\"", name), name, names);
    }
    for (const std::string_view value : parameter->repeated ? Split(text, ',') : std::vector<std::string_view>{text}) {
      // A form sends the fields that were left blank too.
      if (value.empty()) continue;
      RETURN_IF_ERROR(CheckValue(*parameter, value));
      checked.Add(name, value);
    }
  }
  for (const Parameter& parameter : parameters) {
    if (parameter.required && !checked.Has(parameter.name))
      return Fail(Code::kInvalid, "{} is required", parameter.name);
  }
  return checked;
}

const Operation* FindOperation(std::string_view name) {
  const auto found = std::ranges::find(Operations(), name, &Operation::name);
  return found == Operations().end() ? nullptr : *found;
}

Access AccessOf(const Request& request, Shows shows) {
  const std::string_view id = request.arguments.Get("run_id");
  return {.caller = request.caller,
          .shows = shows,
          .ns = std::string(request.arguments.Get("namespace")),
          .ns_of_run = std::string(Contains(id, "/") ? Before(id, "/") : ""),
          .wants_logs_anywhere = request.arguments.Get("pod") == "client",
          .stop = request.stop};
}

Result<Reply> Invoke(const Operation& operation, Services& services, Request request) {
  Result<Arguments> checked = CheckArguments(operation.parameters, request.arguments);
  RETURN_IF_ERROR(checked);
  request.arguments = *std::move(checked);
  Access access = AccessOf(request, operation.shows);
  Result<Visibility> visibility = services.gate.Admit(access);
  RETURN_IF_ERROR(visibility);
  request.visibility = *std::move(visibility);
  Result<Reply> reply = operation.handler(services, request);
  RETURN_IF_ERROR(reply);
  return KeepGuarding(services.gate, std::move(access), request.visibility, *std::move(reply));
}

}  // namespace runlens
