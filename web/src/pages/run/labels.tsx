import type { Run } from "../../api/types";
import { link } from "../../lib/route";
import { Card } from "../../parts/layout";

// Controllers give each run its own value of these.
const UNSHARED = /(^|\/)(controller-uid|job-name|pod-template-hash|controller-revision-hash)$/;

export function Labels({ run: { labels, namespace, cluster } }: { run: Run }) {
  const selectors = Object.entries(labels ?? {}).flatMap(([key, value]) =>
    UNSHARED.test(key) ? [] : `${key}=${value}`,
  );
  if (selectors.length === 0) return null;
  return (
    <Card title="Labels" aside={<small>Open one to see all runs that have it</small>}>
      <ul class="labels">
        {selectors.map((selector) => (
          <li key={selector}>
            <a href={link("sweep", { selector, namespace, cluster })}>{selector}</a>
          </li>
        ))}
      </ul>
    </Card>
  );
}
