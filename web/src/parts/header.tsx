import { token, tokenWanted } from "../api/client";
import { connection, liveSummary } from "../api/live";
import type { Summary } from "../api/types";
import { capitalized, dateAndTime, secondsOf } from "../lib/format";
import { link } from "../lib/route";
import { useStore } from "../lib/store";
import { theme, toggleTheme } from "../lib/theme";
import { Icon, type IconName } from "./icon";

const SECTIONS = ["", "runs", "queues", "nodes", "history", "usage"];

function freshness(state: ReturnType<typeof connection.get>, summary: Summary | null): [string, IconName] {
  if (state === "lost") return ["Reconnecting…", "warning"];
  if (state === "refused") return ["Not live", "info"];
  if (!summary) return ["Connecting…", "placed"];
  if (!summary.available) return ["Source unavailable", "warning"];
  if (summary.stale) return ["Source stale", "warning"];
  return summary.recorded ? ["Recorded", "info"] : ["Live", "active"];
}

function Freshness() {
  const summary = useStore(liveSummary);
  const [text, icon] = freshness(useStore(connection), summary);
  const when = summary?.recorded ? `, as of ${dateAndTime(secondsOf(summary.observed_at))}` : "";
  return (
    <span class="freshness" title={summary ? summary.sources.join(", ") + when : undefined}>
      <span class="source">{summary?.sources.join(", ")}</span>
      <span class={icon === "warning" ? "badge waiting" : icon === "active" ? "badge active" : "badge"} role="status">
        <Icon name={icon} />
        {text}
      </span>
    </span>
  );
}

function signOut(): void {
  token.set("");
  tokenWanted.set("");
}

export function Header({ section, onSkip }: { section?: string; onSkip: () => void }) {
  const isDark = useStore(theme) === "dark";
  const hasToken = useStore(token) !== "";
  const isAdmitted = useStore(tokenWanted) === null;
  return (
    <header class="top">
      <button class="skip" onClick={onSkip}>
        Skip to content
      </button>
      <a class="brand" href={link("")}>
        <Icon name="logo" />
        runlens
      </a>
      {isAdmitted && (
        <nav aria-label="Sections">
          {SECTIONS.map((name) => (
            <a key={name} href={link(name)} aria-current={name === section ? "page" : undefined}>
              {capitalized(name || "overview")}
            </a>
          ))}
        </nav>
      )}
      <div class="row tools">
        {isAdmitted && <Freshness />}
        {hasToken && <button onClick={signOut}>Sign out</button>}
        <button class="plain" aria-label={isDark ? "Use the light theme" : "Use the dark theme"} onClick={toggleTheme}>
          <Icon name={isDark ? "sun" : "moon"} />
        </button>
      </div>
    </header>
  );
}
