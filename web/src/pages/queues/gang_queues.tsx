import type { GangQueue } from "../../api/types";
import { amount, known } from "../../lib/format";
import { link } from "../../lib/route";

type GangQuota = GangQueue["quotas"][number];

/** Each scheduler's bounds go by its own names. */
const SCHEDULERS: Record<
  GangQueue["scheduler"],
  { title: string; bounds: [keyof Omit<GangQuota, "resource">, string][] }
> = {
  volcano: {
    title: "Volcano",
    bounds: [
      ["allocated", "Allocated"],
      ["deserved", "Deserved"],
      ["guaranteed", "Guarantee"],
      ["limit", "Capability"],
    ],
  },
  kai: {
    title: "KAI",
    bounds: [
      ["allocated", "Allocated"],
      ["not_preemptible", "Not preemptible"],
      ["guaranteed", "Quota"],
      ["limit", "Limit"],
    ],
  },
};

function QueueRows({ queue }: { queue: GangQueue }) {
  const quotas: (GangQuota | null)[] = queue.quotas.length > 0 ? queue.quotas : [null];
  const head = [queue.parent ?? "–", queue.state, queue.running ?? "–", queue.pending ?? "–"];
  return (
    <>
      {quotas.map((quota, index) => (
        <tr key={quota?.resource}>
          {index === 0 && (
            <th scope="row" rowSpan={quotas.length}>
              <a href={link("queue", { name: `${queue.scheduler}/${queue.name}`, cluster: queue.cluster })}>
                {queue.name}
              </a>
            </th>
          )}
          {index === 0 &&
            head.map((cell, column) => (
              <td key={column} rowSpan={quotas.length}>
                {cell}
              </td>
            ))}
          <td>{quota?.resource ?? "–"}</td>
          {SCHEDULERS[queue.scheduler].bounds.map(([key]) => (
            <td key={key}>{known(quota?.[key], (value) => amount(quota?.resource ?? "", value))}</td>
          ))}
        </tr>
      ))}
    </>
  );
}

export function GangQueues({ queues }: { queues: GangQueue[] }) {
  return (
    <>
      {[...new Set(queues.map((queue) => queue.scheduler))].map((scheduler) => {
        const { title, bounds } = SCHEDULERS[scheduler];
        const headings = [
          `${title} queue`,
          "Parent",
          "State",
          "Running",
          "Pending",
          "Resource",
          ...bounds.map(([, name]) => name),
        ];
        return (
          <div key={scheduler} class="card scrolls">
            <table aria-label={`Queues of ${title}`}>
              <thead>
                <tr>
                  {headings.map((heading) => (
                    <th key={heading} scope="col">
                      {heading}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {queues
                  .filter((queue) => queue.scheduler === scheduler)
                  .map((queue) => (
                    <QueueRows key={queue.name} queue={queue} />
                  ))}
              </tbody>
            </table>
          </div>
        );
      })}
    </>
  );
}
