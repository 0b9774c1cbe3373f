#include "operations/runs/submitter_filter.h"

#include <algorithm>

#include "base/text/strings.h"
#include "cluster/own_user.h"
#include "model/submitter.h"

namespace runlens {
namespace {

// An API server puts a prefix before the names of its identity provider, and launchers often leave the domain out.
std::vector<std::string_view> SpellingsOfUser(std::string_view user) {
  if (user.starts_with("system:")) return {user};
  const std::string_view unprefixed = user.substr(user.find_last_of(":#/") + 1);
  return {user, unprefixed, Before(unprefixed, "@")};
}

}  // namespace

std::vector<Parameter> SubmitterFilter::Parameters() {
  return {
      {.name = "submitter",
       .help = "Only runs whose labels or annotations name one of these people as their submitter.",
       .repeated = true,
       .usage = "--submitter NAME"},
      {.name = "mine",
       .help = "Only runs that name you as their submitter.",
       .type = Parameter::Type::kBoolean,
       .usage = "--mine"},
  };
}

Result<SubmitterFilter> SubmitterFilter::From(const Request& request, const Cluster& cluster) {
  SubmitterFilter filter;
  for (const std::string_view name : request.arguments.GetAll("submitter"))
    filter.names_.push_back(ComparableSubmitter(name));
  if (!request.arguments.GetBoolean("mine")) return filter;
  const Result<std::string> user =
      request.caller.name.empty() ? OwnUserName(cluster, request.stop) : request.caller.name;
  if (!user) return Wrap(user.error(), "find out who you are (--submitter NAME does not need to)");
  for (const std::string_view name : SpellingsOfUser(*user)) filter.names_.push_back(ComparableSubmitter(name));
  return filter;
}

bool SubmitterFilter::Matches(std::string_view submitter) const {
  return names_.empty() || (!submitter.empty() && std::ranges::count(names_, ComparableSubmitter(submitter)) > 0);
}

}  // namespace runlens
