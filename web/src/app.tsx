import type { ComponentChildren, FunctionComponent } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { tokenWanted } from "./api/client";
import { connection, reconnectNow } from "./api/live";
import { link, useRoute } from "./lib/route";
import { scrollToPlace } from "./lib/scroll";
import { useStore } from "./lib/store";
import { FitPage } from "./pages/fit";
import { HistoryPage } from "./pages/history";
import { NodePage } from "./pages/nodes/node";
import { NodesPage } from "./pages/nodes/nodes";
import { OverviewPage } from "./pages/overview/overview";
import { QueuePage } from "./pages/queues/queue";
import { QueuesPage } from "./pages/queues/queues";
import { RunPage } from "./pages/run/run";
import { RunsPage } from "./pages/runs";
import { SignInPage } from "./pages/sign_in";
import { SweepPage } from "./pages/sweep";
import { TopPage } from "./pages/top";
import { UsagePage } from "./pages/usage/usage";
import { Header } from "./parts/header";
import { PageHead } from "./parts/layout";
import { Empty, Notice } from "./parts/states";

interface Page {
  view: FunctionComponent;
  /** The entry of the navigation that it belongs under. */
  section: string;
  /** The parameter that names what it is about. */
  subject?: string;
}

const PAGES = new Map<string, Page>([
  ["", { view: OverviewPage, section: "" }],
  ["runs", { view: RunsPage, section: "runs" }],
  ["run", { view: RunPage, section: "runs", subject: "id" }],
  ["sweep", { view: SweepPage, section: "runs" }],
  ["top", { view: TopPage, section: "top" }],
  ["queues", { view: QueuesPage, section: "queues" }],
  ["queue", { view: QueuePage, section: "queues", subject: "name" }],
  ["nodes", { view: NodesPage, section: "nodes" }],
  ["node", { view: NodePage, section: "nodes", subject: "name" }],
  ["fit", { view: FitPage, section: "fit" }],
  ["history", { view: HistoryPage, section: "history" }],
  ["usage", { view: UsagePage, section: "usage" }],
]);

function NoSuchPage() {
  return (
    <PageHead title="No such page">
      <a href={link("")}>Go to the overview</a>
    </PageHead>
  );
}

/** A page that breaks must not go on showing its last state as if it were live. */
function Guarded({ children }: { children: ComponentChildren }) {
  const [error] = useErrorBoundary(reportError) as [unknown, unknown];
  if (!error) return <>{children}</>;
  return (
    <Empty title="This page could not be drawn" icon="warning">
      This is a bug in runlens. The browser's console has the details.
    </Empty>
  );
}

function focusSearchOnSlash(event: KeyboardEvent): void {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement;
  if (event.key !== "/" || event.ctrlKey || event.metaKey || isTyping) return;
  const search = document.querySelector<HTMLInputElement>(".search input");
  if (search) event.preventDefault();
  search?.focus();
}

export function App() {
  const { page: name, query } = useRoute();
  const whyTokenIsWanted = useStore(tokenWanted);
  const isLost = useStore(connection) === "lost";
  const page = PAGES.get(name);
  const subject = page?.subject ? query[page.subject] : "";
  const View = page && (!page.subject || subject) ? page.view : NoSuchPage;
  const place = subject ? `${name} ${subject} ${query.cluster ?? ""}` : name;

  const main = useRef<HTMLElement>(null);
  const lastPlace = useRef(place);
  useLayoutEffect(() => {
    if (lastPlace.current === place) return;
    lastPlace.current = place;
    main.current?.focus({ preventScroll: true });
    return scrollToPlace();
  }, [place]);
  useEffect(() => {
    addEventListener("keydown", focusSearchOnSlash);
    return () => removeEventListener("keydown", focusSearchOnSlash);
  }, []);

  return (
    <>
      <Header section={page?.section} hasSubject={!!page?.subject} onSkip={() => main.current?.focus()} />
      <main class="stack" ref={main} tabIndex={-1}>
        {isLost && (
          <Notice title="The connection to the server is lost.">
            What you see may be out of date. <button onClick={reconnectNow}>Reconnect now</button>
          </Notice>
        )}
        <Guarded key={place}>
          {whyTokenIsWanted === null ? <View /> : <SignInPage refusal={whyTokenIsWanted} />}
        </Guarded>
      </main>
    </>
  );
}
