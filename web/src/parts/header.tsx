import { useRef } from "preact/hooks";
import { overdueRequests, token, tokenCluster, tokenWanted } from "../api/client";
import { connection, liveSummary } from "../api/live";
import type { Summary } from "../api/types";
import { capitalized, dateAndTime, secondsOf } from "../lib/format";
import { change, link, useRoute } from "../lib/route";
import { useStore } from "../lib/store";
import { theme, toggleTheme } from "../lib/theme";
import { distinct, troubleOf, useClusters } from "./clusters";
import { FROM_THE_START, type Options, Select } from "./controls";
import { Icon, type IconName } from "./icon";

const SECTIONS = ["", "runs", "top", "queues", "nodes", "fit", "history", "usage"];

function freshness(
  state: ReturnType<typeof connection.get>,
  summary: Summary | null,
  isOverdue: boolean,
): [string, IconName] {
  if (state === "lost") return ["Reconnecting…", "warning"];
  if (state === "refused") return ["Not live", "info"];
  if (state === "paused") return ["Paused", "info"];
  if (isOverdue) return ["Waiting for the server…", "warning"];
  if (!summary || state === "connecting") return ["Connecting…", "placed"];
  if (!summary.available) return ["Source unavailable", "warning"];
  const clusters = distinct(summary.clusters);
  const current = clusters.filter((cluster) => cluster.state === "ok").length;
  const isPartlyDown = clusters.some((cluster) => cluster.state !== "ok" && cluster.state !== "forbidden");
  if (isPartlyDown) return [`${current} of ${clusters.length} live`, "warning"];
  if (summary.stale) return ["Source stale", "warning"];
  return summary.recorded ? ["Recorded", "info"] : ["Live", "active"];
}

function Freshness() {
  const summary = useStore(liveSummary);
  const [text, icon] = freshness(useStore(connection), summary, useStore(overdueRequests) > 0);
  const when = summary?.recorded ? `, as of ${dateAndTime(secondsOf(summary.observed_at))}` : "";
  return (
    <span class="freshness" title={summary ? summary.sources.join(", ") + when : undefined}>
      {!summary?.clusters && <span class="source">{summary?.sources.join(", ")}</span>}
      <span class={icon === "warning" ? "badge waiting" : icon === "active" ? "badge active" : "badge"} role="status">
        <Icon name={icon} />
        {text}
      </span>
    </span>
  );
}

function ClusterPicker({ onChoose }: { onChoose: (cluster: string) => void }) {
  const { cluster: chosen = "" } = useRoute().query;
  const options: Options = useClusters().map((cluster) => {
    const trouble = troubleOf(cluster);
    return [cluster.name, trouble ? `${cluster.name} (${trouble.toLowerCase()})` : cluster.name];
  });
  if (options.length === 0 && !chosen) return null;
  return <Select label="Cluster" options={[["", "All clusters"], ...options]} value={chosen} onChoose={onChoose} />;
}

function signOut(): void {
  token.set("");
  tokenCluster.set("");
  tokenWanted.set("");
}

interface Props {
  section?: string;
  /** Whether the page is about one run, queue or node. */
  hasSubject: boolean;
  onSkip: () => void;
}

export function Header({ section, hasSubject, onSkip }: Props) {
  // Opening a run of one cluster does not narrow the lists to that cluster.
  const { cluster } = useRoute().query;
  const listed = useRef<string>();
  if (!hasSubject) listed.current = cluster;
  const choose = (chosen: string) =>
    hasSubject
      ? location.assign(link(section ?? "", { cluster: chosen }))
      : change({ ...FROM_THE_START, cluster: chosen });
  const isDark = useStore(theme) === "dark";
  const hasToken = useStore(token) !== "";
  const isAdmitted = useStore(tokenWanted) === null;
  return (
    <header class="top">
      <button class="skip" onClick={onSkip}>
        Skip to content
      </button>
      <a class="brand" href={link("", { cluster: listed.current })}>
        <Icon name="logo" />
        runlens
      </a>
      {isAdmitted && (
        <nav aria-label="Sections">
          {SECTIONS.map((name) => (
            <a
              key={name}
              href={link(name, { cluster: listed.current })}
              aria-current={name === section ? "page" : undefined}
            >
              {capitalized(name || "overview")}
            </a>
          ))}
        </nav>
      )}
      <div class="row tools">
        {isAdmitted && <ClusterPicker onChoose={choose} />}
        {isAdmitted && <Freshness />}
        {hasToken && <button onClick={signOut}>Sign out</button>}
        <button class="plain" aria-label={isDark ? "Use the light theme" : "Use the dark theme"} onClick={toggleTheme}>
          <Icon name={isDark ? "sun" : "moon"} />
        </button>
      </div>
    </header>
  );
}
