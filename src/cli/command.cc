#include "cli/command.h"
#include "base/text/strings.h"

namespace runlens {

ExitCode ExitCodeOf(const Error& error) {
  return IsAboutTheQuestion(error.code) ? ExitCode::kBadUsage : ExitCode::kNoAnswer;
}

std::vector<Option> OptionsOf(const std::vector<Parameter>& parameters, const std::vector<Option>& own) {
  std::vector<Option> options;
  for (const Parameter& parameter : parameters) {
    const std::string_view usage = parameter.usage;
    Option option{parameter.name, "", usage, parameter.help, Option::Takes::kOne, parameter.required};
    if (usage.starts_with('-')) {
      option.flags = Before(usage, " ");
      option.value = After(usage, " ");
      if (parameter.repeated) option.takes = Option::Takes::kOneEach;
      if (parameter.type == Parameter::Type::kBoolean) option.takes = Option::Takes::kNothing;
    }
    if (!usage.empty()) options.push_back(option);
  }
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

}  // namespace runlens
