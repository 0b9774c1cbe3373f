import { useAnswer } from "../api/answer";
import { liveSummary } from "../api/live";
import { LIFECYCLES } from "../api/types";
import { causeTitle } from "../lib/causes";
import { capitalized, count } from "../lib/format";
import { listLink, useRoute } from "../lib/route";
import { useStore } from "../lib/store";
import { Chip, pageOf, Pager, Picker, Tabs, TextFilter } from "../parts/controls";
import { Filters, filtersIn, ownershipIn } from "../parts/filters";
import { PageHead } from "../parts/layout";
import { RunTable } from "../parts/run_table";
import { Answered, Empty } from "../parts/states";

const PAGE_SIZE = 50;

export function LifecycleTabs() {
  const options = LIFECYCLES.map((name): [string, string] => [name, capitalized(name)]);
  return <Tabs name="lifecycle" label="State" options={[["", "All"], ...options]} />;
}

function CausePicker() {
  const { cause } = useRoute().query;
  const causes = new Set([...Object.keys(useStore(liveSummary)?.causes ?? {}), ...(cause ? [cause] : [])]);
  const options = [...causes].map((code): [string, string] => [code, causeTitle(code)]);
  options.sort((a, b) => a[1].localeCompare(b[1]));
  return <Picker name="cause" label="Cause" options={[["", "Any cause"], ...options]} />;
}

export function RunsPage() {
  const { query } = useRoute();
  const { cluster, lifecycle, cause, node, kind, sort = "lifecycle" } = query;
  const filters = { ...filtersIn(query), search: query.search?.trim(), lifecycle, cause, node, kind };
  const offset = (pageOf(query) - 1) * PAGE_SIZE;
  const answer = useAnswer("runs", { ...filters, cluster, sort, limit: PAGE_SIZE, offset });
  const ownership = ownershipIn(query);
  const isSweep = [ownership.selector, ownership.submitter, ownership.mine].some(Boolean);
  const isFiltered = Object.values(filters).some(Boolean);
  return (
    <>
      <PageHead
        title="Runs"
        aside={
          <span class="muted" role="status">
            {answer.reply && count(answer.reply.total, isFiltered ? "matching run" : "run")}
          </span>
        }
      />
      <div class="toolbar">
        <TextFilter name="search" label="Search runs" isSearch />
        <LifecycleTabs />
      </div>
      <Filters also={["kind", "cause", "node"]}>
        <TextFilter name="kind" label="Kind" />
        <CausePicker />
        <Chip name="node" label="Node" />
        {isSweep && (
          <a class="button end accent" href={listLink("sweep", ownership)}>
            Group by outcome
          </a>
        )}
      </Filters>
      <Answered answer={answer}>
        {({ runs, total }, now) => (
          <div class="card flush">
            {runs.length > 0 ? (
              <RunTable runs={runs} now={now} sort={sort} />
            ) : (
              <Empty
                title={total > 0 ? "This page is past the end" : isFiltered ? "No run matches" : "No runs"}
                icon="search"
              >
                {isFiltered && <a href={listLink("runs")}>Clear the filters</a>}
                {isFiltered && ", or look in "}
                {!isFiltered && "Deleted runs are in "}
                <a href={listLink("history", { search: filters.search, ...ownership })}>the history</a>.
              </Empty>
            )}
            <Pager total={total} size={PAGE_SIZE} />
          </div>
        )}
      </Answered>
    </>
  );
}
