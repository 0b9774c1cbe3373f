import type { Summary } from "../../api/types";
import { known, number } from "../../lib/format";
import { link } from "../../lib/route";
import { ClusterBadge, distinct } from "../../parts/clusters";
import { Card, Table } from "../../parts/layout";

const COLUMNS = ["Cluster", "#Failed", "#Waiting", "#Active", "#Free GPUs"];

/** A cluster that is not current has no figures. */
export function Clusters({ summary }: { summary: Summary }) {
  const clusters = distinct(summary.clusters);
  if (clusters.length < 2) return null;
  return (
    <Card title="Clusters">
      <Table label="Clusters" columns={COLUMNS}>
        {clusters.map((cluster) => {
          const { runs, gpus } = cluster.state === "ok" ? cluster : {};
          return (
            <tr key={cluster.name}>
              <td>
                <div class="row run-name">
                  <a href={link("", { cluster: cluster.name })}>{cluster.name}</a>
                  <ClusterBadge cluster={cluster} />
                </div>
              </td>
              {(["failed", "waiting", "active"] as const).map((lifecycle) => (
                <td key={lifecycle} class="number">
                  {known(runs?.[lifecycle], number)}
                </td>
              ))}
              <td class="number">
                {known(gpus?.free, (free) => `${number(free)} of ${known(gpus?.capacity, number)}`)}
              </td>
            </tr>
          );
        })}
      </Table>
    </Card>
  );
}
