#include "app/setting_table.h"

namespace runlens {

std::span<const Setting> SettingTable() {
  constexpr auto kSwitch = Option::Takes::kNothing;
  constexpr auto kEach = Option::Takes::kOneEach;
  static const std::vector<std::string_view> kReadLogs = {"logs", "why", "watch", "snapshot", "serve", "mcp"};
  static const std::vector<std::string_view> kPublish = {"metrics", "serve"};
  static const Setting kSettings[] = {
      {{"all-namespaces", "-A,--all-namespaces", "", "All namespaces.", kSwitch}, {}, "scope"},
      {{"namespace", "-n,--namespace", "NAME", "The namespace. The default is the context's."}, {}, "scope"},
      {{"output", "-o,--output", "FORMAT", "table, wide, json, yaml, csv or name."}},

      {{"kubeconfig", "--kubeconfig", "FILE", "The kubeconfig, in place of $KUBECONFIG or ~/.kube/config."}},
      {{"context", "--context", "NAME", "The kubeconfig's context to use."}},
      {{"as", "--as", "USER", "Act as this user."}},
      {{"as-group", "--as-group", "GROUP", "Act as a member of this group.", kEach}},
      {{"request-timeout", "--request-timeout", "DURATION", "Give up on a single request after this long."}},
      {{"wire-format", "--wire-format", "FORMAT", "protobuf, or json for a proxy that cannot pass it."}},
      {{"no-kubernetes", "--no-kubernetes", "", "Leave Kubernetes out.", kSwitch}},
      {{"nomad", "--nomad", "URL", "Nomad's address, in place of $NOMAD_ADDR."}, {}, {}, "NOMAD_ADDR"},
      {{"openrl", "--openrl", "URL",
        "OpenRL's Redis, which has its runs: redis://[[USER]:PASSWORD@]HOST[:PORT][/DB]."}},
      {{"openrl-namespace", "--openrl-namespace", "NAME", "Where OpenRL's workers are. The default is to look."},
       {},
       {},
       "OPEN_RL_WORKER_NAMESPACE"},

      {{"from", "--from", "PATH", "Read kubectl's JSON or YAML output, or a snapshot. - is standard input.", kEach},
       {},
       "source"},
      {{"demo", "--demo", "", "Read the bundled recording of a research cluster.", kSwitch}, {}, "source"},
      {{"remote", "--remote", "URL", "Ask a running runlens serve."}, {}, "source"},
      {{"remote-token-file", "--remote-token-file", "FILE", "A token for it, in place of $RUNLENS_REMOTE_TOKEN."},
       {},
       "remote-token"},
      {{"remote-kube-token", "--remote-kube-token", "", "Send it the token of the kubeconfig's user.", kSwitch},
       {},
       "remote-token"},
      {{"remote-ca-file", "--remote-ca-file", "FILE", "The authority of its certificate."}},

      {{"log-store", "--log-store", "STORE", "kubernetes, loki:URL or cloud-logging[:RESOURCE]."},
       {},
       {},
       "OPEN_RL_LOG_STORE"},
      {{"loki-tenant", "--loki-tenant", "ID", "Loki's tenant, sent as X-Scope-OrgID."}, kReadLogs},
      {{"loki-user", "--loki-user", "NAME", "The user for Loki's basic authentication."}, kReadLogs},
      {{"loki-password-file", "--loki-password-file", "FILE", "That user's password."}, kReadLogs},
      {{"loki-token-file", "--loki-token-file", "FILE", "A bearer token for Loki."}, kReadLogs},
      {{"loki-ca-file", "--loki-ca-file", "FILE", "The authority of Loki's certificate."}, kReadLogs},
      {{"loki-labels", "--loki-labels", "NAMES", "promtail, otlp, or namespace=A,pod=B,container=C,node=D."},
       kReadLogs},
      {{"loki-selector", "--loki-selector", "LABELS", "What all lines must have, such as cluster=east."}, kReadLogs},
      {{"cloud-logging-endpoint", "--cloud-logging-endpoint", "URL", "A private endpoint of Cloud Logging."},
       kReadLogs},
      {{"cloud-logging-cluster", "--cloud-logging-cluster", "NAME", "The GKE cluster, if not the context's."},
       kReadLogs},

      {{"history", "--history", "WHERE",
        "A SQLite file, a postgres:// URL, or off. The default is a file for each cluster."}},
      {{"history-retention", "--history-retention", "DURATION", "How long to keep a deleted run. The default is 90d."},
       {"serve"}},

      {{"listen", "--listen", "ADDRESS", "Where to listen. The default is 127.0.0.1:7878."}, {"serve"}},
      {{"auth", "--auth", "METHOD", "none (only you and root), kubernetes (each caller's RBAC) or token:FILE."},
       {"serve"}},
      {{"open", "--open", "", "Show the dashboard in a browser.", kSwitch}, {"serve"}},
      {{"tls-cert", "--tls-cert", "FILE", "Serve HTTPS with this PEM certificate, reloaded on change."}, {"serve"}},
      {{"tls-key", "--tls-key", "FILE", "The PEM key of --tls-cert."}, {"serve"}},
      {{"access-log", "--access-log", "WHERE", "stderr (the default with --auth), stdout, a file, or off."}, {"serve"}},
      {{"max-body-bytes", "--max-body-bytes", "N", "The largest body of a request. The default is 262144."}, {"serve"}},
      {{"max-connections", "--max-connections", "N", "Open connections. The default is 2048."}, {"serve"}},
      {{"max-streams", "--max-streams", "N", "Open streams. The default is 512."}, {"serve"}},
      {{"max-caller-rate", "--max-caller-rate", "N", "A caller's requests a second: 200 with --auth. 0: any."},
       {"serve"}},
      {{"max-caller-requests", "--max-caller-requests", "N", "A caller's requests at once: 32 with --auth. 0: any."},
       {"serve"}},
      {{"max-caller-streams", "--max-caller-streams", "N", "A caller's open streams: 128 with --auth. 0: any."},
       {"serve"}},

      {{"mcp-max-bytes", "--mcp-max-bytes", "BYTES", "The size of an MCP tool's reply. The default is 8000."},
       {"mcp", "serve"}},

      {{"kueue-metrics", "--kueue-metrics", "URL|FILE", "Scrape Kueue's metrics; once for each replica.", kEach},
       {"serve"}},
      {{"kueue-token-file", "--kueue-token-file", "FILE", "A bearer token for Kueue, read for each scrape."}, kPublish},
      {{"kueue-ca-file", "--kueue-ca-file", "FILE", "The authority of Kueue's certificate."}, kPublish},
      {{"kueue-server-name", "--kueue-server-name", "NAME", "The name in that certificate, if not the URL's."},
       kPublish},
      {{"kueue-insecure-skip-tls-verify", "--kueue-insecure-skip-tls-verify", "", "Accept any certificate.", kSwitch},
       kPublish},
      {{"kueue-keep-followers", "--kueue-keep-followers", "", "Keep the series of follower replicas.", kSwitch},
       kPublish},
      {{"dogstatsd", "--dogstatsd", "ADDRESS", "Send to Datadog: udp://HOST:PORT or unix://PATH."}, kPublish},
      {{"metrics-tag", "--metrics-tag", "TAG", "A tag for each series sent, such as env:prod.", kEach}, kPublish},
      {{"metrics-rename", "--metrics-rename", "LABEL=TAG", "Give one of Kueue's labels another name.", kEach},
       kPublish},
      {{"metrics-resource", "--metrics-resource", "RESOURCE=NAME", "Name a resource that would be .other.", kEach},
       kPublish},
      {{"metrics-interval", "--metrics-interval", "DURATION", "Between scrapes. The default is 15s."}, {"serve"}},
      {{"no-workload-events", "--no-workload-events", "", "Send no events of Workloads.", kSwitch}, {"serve"}},
      {{"workload-events-namespace", "--workload-events-namespace", "NAME",
        "Send events of this namespace only; once for each.", kEach},
       {"serve"}},
      {{"no-goodput", "--no-goodput", "", "Send no GPU-hours for each Workload.", kSwitch}, {"serve"}},

      {{"config", "--config", "FILE", "The settings file, in place of ~/.config/runlens/config.yaml."}},
  };
  return kSettings;
}

}  // namespace runlens
