#include "logs/archives/loki_labels.h"

#include <algorithm>
#include <set>

#include "base/text/strings.h"
#include "logs/pod_names.h"

namespace runlens {
namespace {

struct Scheme {
  std::string_view name;
  std::string_view labels;
};

constexpr Scheme kSchemes[] = {
    {"promtail", "namespace=namespace,pod=pod,container=container,node=node_name"},
    {"otlp", "namespace=k8s_namespace_name,pod=k8s_pod_name,container=k8s_container_name,node=k8s_node_name"},
};

constexpr std::pair<std::string_view, std::string LokiNames::*> kFields[] = {
    {"namespace", &LokiNames::ns},
    {"pod", &LokiNames::pod},
    {"container", &LokiNames::container},
    {"node", &LokiNames::node},
};

// A name goes into LogQL without quotes.
bool IsLabelName(std::string_view name) {
  constexpr std::string_view kAllowed = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";
  return !name.empty() && name.front() > '9' && name.find_first_not_of(kAllowed) == std::string_view::npos;
}

// `names` with the changes that `list` spells out.
Result<LokiNames> Rename(LokiNames names, std::string_view list) {
  for (const std::string_view item : Split(list, ',')) {
    const std::string_view label = Trim(After(item, "="));
    const auto* field = std::ranges::find(kFields, Trim(Before(item, "=")), [](const auto& row) { return row.first; });
    if (field == std::end(kFields) || !IsLabelName(label)) {
      return Fail(Code::kInvalid,
                  "--loki-labels: \"{}\" is not promtail, otlp, or one of namespace=, pod=, container= and node= "
                  "with a label name",
                  item);
    }
    names.*field->second = label;
  }
  return names;
}

}  // namespace

std::string LokiMatcher(std::string_view name, std::string_view op, std::string_view value) {
  return fmt::format("{}{}{}", name, op, QuoteForQuery(value));
}

Result<LokiLabels> LokiLabels::Parse(std::string_view labels, std::string_view selector) {
  LokiLabels parsed;
  labels = Trim(labels) == "alloy" ? "promtail" : Trim(labels);
  for (const Scheme& scheme : kSchemes) {
    if (labels.empty() || labels == scheme.name) parsed.schemes_.push_back(*Rename({}, scheme.labels));
  }
  if (parsed.schemes_.empty()) {
    Result<LokiNames> names = Rename(*Rename({}, kSchemes[0].labels), labels);
    RETURN_IF_ERROR(names);
    parsed.schemes_.push_back(std::move(*names));
  }
  for (const std::string_view item : Split(Trim(selector), ',')) {
    const std::string_view name = Trim(Before(item, "="));
    std::string_view value = Trim(After(item, "="));
    if (value.size() > 1 && value.starts_with('"') && value.ends_with('"')) value = value.substr(1, value.size() - 2);
    if (!IsLabelName(name) || value.empty() || value.starts_with('~')) {
      return Fail(Code::kInvalid, "--loki-selector: \"{}\" is not of the form label=value", item);
    }
    parsed.fixed_matchers_ += ", " + LokiMatcher(name, "=", value);
  }
  return parsed;
}

std::string LokiLabels::Streams(std::string_view matchers) const {
  return fmt::format("{{{}{}}}", matchers, fixed_matchers_);
}

std::vector<LokiStreams> LokiLabels::Candidates(const ArchiveScan& scan) const {
  const LogSelector& selector = scan.query->selector;
  const std::string readable = RegexOfReadable(selector);
  std::vector<LokiStreams> candidates;
  if (!selector.client_id.empty()) {
    for (const std::string_view label : kLokiClientLabels) {
      for (const LokiNames& names : schemes_) {
        const std::string client = LokiMatcher(label, "=", selector.client_id);
        candidates.push_back({names, Streams(client + ", " + LokiMatcher(names.ns, "=~", readable))});
      }
    }
    // A client that runs outside the cluster has no namespace.
    if (!selector.readable)
      candidates.push_back({schemes_.front(), Streams(LokiMatcher(kLokiClientLabels[0], "=", selector.client_id))});
  }
  if (!scan.pod_regex.empty()) {
    std::set<std::string> namespaces;
    for (const RunPod& member : selector.pods) namespaces.insert(QuoteRegex(member.pod->ns));
    for (const LogSelector& run : selector.runs) namespaces.insert(QuoteRegex(run.ns));
    for (const bool is_metadata : {false, true}) {
      for (const LokiNames& names : schemes_) {
        const std::string ns = selector.ns.empty() ? LokiMatcher(names.ns, "=~", Join(namespaces, "|"))
                                                   : LokiMatcher(names.ns, "=", selector.ns);
        const std::string pod = LokiMatcher(names.pod, "=~", scan.pod_regex);
        candidates.push_back({names, is_metadata ? Streams(ns) + " | " + pod : Streams(ns + ", " + pod)});
      }
    }
  }
  if (!selector.client_id.empty()) {
    // Last, because it has to open every stream.
    for (const LokiNames& names : schemes_) {
      const std::string client = LokiMatcher(kLokiClientLabels[0], "=", selector.client_id);
      candidates.push_back({names, Streams(LokiMatcher(names.ns, "=~", readable)) + " | " + client});
    }
  }
  return candidates;
}

}  // namespace runlens
