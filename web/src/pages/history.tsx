import { useAnswer } from "../api/answer";
import { dateAndTime } from "../lib/format";
import { linkWith, useRoute } from "../lib/route";
import { Chip, Picker, TextFilter } from "../parts/controls";
import { Filters, filtersIn } from "../parts/filters";
import { PageHead } from "../parts/layout";
import { RunTable } from "../parts/run_table";
import { Answered, Empty, RecordingGaps } from "../parts/states";
import { LifecycleTabs } from "./runs";

const PAGE_SIZE = 50;

const PERIODS: [string, string][] = [
  ["", "Any time"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
];

export function HistoryPage() {
  const { query } = useRoute();
  const { cluster, search, lifecycle, cause, node, since, until, cursor } = query;
  const filters = { ...filtersIn(query), cluster, search: search?.trim(), lifecycle, cause, node, since, until };
  const answer = useAnswer("history", { ...filters, cursor, limit: PAGE_SIZE }, { paceMs: 5000 });
  return (
    <>
      <PageHead title="History" aside={<span class="muted">Newest first, including deleted runs</span>} />
      <div class="toolbar">
        <TextFilter name="search" label="Search past runs" isSearch />
        <LifecycleTabs />
        <Picker name="since" label="Period" options={PERIODS} />
        <Chip name="until" label="Until" />
      </div>
      <Filters also={["node", "cause"]}>
        <TextFilter name="node" label="Node" />
        <Chip name="cause" label="Cause" />
      </Filters>
      <Answered answer={answer}>
        {({ runs, gaps, recorded_since, next_cursor }, now) => (
          <>
            <RecordingGaps gaps={gaps} />
            <div class="card flush">
              {runs.length > 0 ? (
                <RunTable runs={runs} now={now} />
              ) : (
                <Empty title="No recorded run matches" icon="search">
                  {recorded_since !== null &&
                    `Runs that were deleted before ${dateAndTime(recorded_since)} are not recorded.`}
                </Empty>
              )}
              {(cursor ?? next_cursor) && (
                <nav class="pager" aria-label="Pages" onClick={() => scrollTo(0, 0)}>
                  {cursor && (
                    <a class="button" href={linkWith({ cursor: null })}>
                      Newest
                    </a>
                  )}
                  {next_cursor && (
                    <a class="button" href={linkWith({ cursor: next_cursor })}>
                      Older
                    </a>
                  )}
                </nav>
              )}
            </div>
          </>
        )}
      </Answered>
    </>
  );
}
