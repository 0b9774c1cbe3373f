import { useAnswer } from "../../api/answer";
import type { Queue, Queues } from "../../api/types";
import { listLink, useRoute } from "../../lib/route";
import { Card } from "../../parts/layout";
import { Answered } from "../../parts/states";
import { NoQueues, queueLink } from "./queues";
import { Load, mainQuotas, QuotaBar, QuotaLegend, StateBadge } from "./quota";

const QUEUES_SHOWN = 6;

function busiest({ cluster_queues, local_queues }: Queues): Queue[] {
  const queues = [...(cluster_queues.length > 0 ? cluster_queues : local_queues)];
  return queues.sort((a, b) => b.pending - a.pending || b.running - a.running).slice(0, QUEUES_SHOWN);
}

export function QueuePressure({ known }: { known: string[] }) {
  const { cluster } = useRoute().query;
  const answer = useAnswer("queues", { cluster }, { paceMs: 2000 });
  return (
    <Card title="Busiest queues" aside={<a href={listLink("queues")}>All queues</a>}>
      <Answered answer={answer} known={known}>
        {(reply, now) =>
          busiest(reply).length === 0 ? (
            <NoQueues reply={reply} />
          ) : (
            <>
              <ul class="divided">
                {busiest(reply).map((queue) => (
                  <li key={queueLink(queue)} class="pressure">
                    <div class="row">
                      <a href={queueLink(queue)}>{queue.name}</a>
                      {queue.cluster && <small>{queue.cluster}</small>}
                      <StateBadge queue={queue} />
                    </div>
                    <Load queue={queue} now={now} />
                    {mainQuotas(queue).map((quota) => (
                      <QuotaBar key={`${quota.flavor} ${quota.resource}`} quota={quota} />
                    ))}
                  </li>
                ))}
              </ul>
              <QuotaLegend />
            </>
          )
        }
      </Answered>
    </Card>
  );
}
