#include "sources/manifests/slips.h"
#include <fmt/core.h>
#include <algorithm>
#include <utility>
#include "base/text/safe_text.h"
#include "base/text/strings.h"
#include "base/text/wording.h"

namespace runlens {

namespace {

// No other field of the messages that have these comes near them.
constexpr std::string_view kTellingFields[] = {"affinity", "completions", "containers",        "initContainers",
                                               "labels",   "limits",      "namespace",         "nodeSelector",
                                               "numNodes", "parallelism", "priorityClassName", "replicas",
                                               "requests", "resources",   "resourcesPerNode",  "tolerations"};

std::optional<std::string> FindSlipIn(const std::string& key, const Message& fields) {
  constexpr std::size_t kLongestKey = 100;
  const std::string complaint = fmt::format("\"{}\" is no field here", CutAtCharacter(key, kLongestKey));
  for (const std::string_view near : NearNames(key, {std::begin(kTellingFields), std::end(kTellingFields)})) {
    const bool is_as_long = near.size() <= key.size() + 1 && key.size() <= near.size() + 1;
    if (is_as_long && fields.Find(near) != nullptr) return fmt::format("{}; did you mean \"{}\"?", complaint, near);
  }
  const bool holds_amounts = fields.Find("limits") != nullptr;
  if (holds_amounts && key != "claims") return complaint + "; amounts go under \"requests\" or \"limits\"";
  const bool is_container = fields.Find("image") != nullptr && fields.Find("resources") != nullptr;
  if (is_container && (key == "limits" || key == "requests")) return complaint + "; it goes under \"resources\"";
  return std::nullopt;
}

std::optional<ManifestFault> Within(std::string step, std::optional<ManifestFault> fault) {
  if (fault) fault->path.insert(fault->path.begin(), std::move(step));
  return fault;
}

std::optional<ManifestFault> FindSlipBelow(const Json& value, const Field& field) {
  if (field.arity == Field::Arity::kOne) return FindSlip(value, *field.message);
  for (std::size_t i = 0; i < value.items().size(); ++i) {
    if (auto fault = FindSlip(value.items()[i], *field.message)) return Within(std::to_string(i), std::move(fault));
  }
  for (const auto& [key, member] : value.members()) {
    if (auto fault = FindSlip(member, *field.message)) return Within(key, std::move(fault));
  }
  return std::nullopt;
}

}  // namespace

std::optional<ManifestFault> FindSlip(const Json& object, const Message& fields) {
  for (const auto& [key, member] : object.members()) {
    const Field* field = fields.Find(key);
    if (field == nullptr) {
      if (std::optional<std::string> cause = FindSlipIn(key, fields)) return ManifestFault{{key}, *std::move(cause)};
    } else if (field->message != nullptr) {
      if (auto fault = FindSlipBelow(member, *field)) return Within(key, std::move(fault));
    }
  }
  return std::nullopt;
}

}  // namespace runlens
