import type { Version } from "../../api/types";
import { Card, Table } from "../../parts/layout";
import { Age, Bar } from "../../parts/marks";

export function Versions({ versions, now }: { versions: Version[]; now: number }) {
  if (versions.length === 0) return null;
  const most = Math.max(...versions.map((version) => version.pods));
  return (
    <Card title="Versions">
      <Table label="Versions" columns={["Version", "Pods", "#Ready", "#Failing", "#Age"]}>
        {versions.map(({ name, created_at, pods, ready, failing }, i) => (
          <tr key={name}>
            <td>
              {name} {i === 0 && <span class="badge">newest</span>}
            </td>
            <td>
              <div class="with-bar">
                {pods}
                {pods > 0 && (
                  <div style={{ width: `${(80 * pods) / most}%` }}>
                    <Bar parts={{ used: ready, failing, free: pods - ready - failing }} />
                  </div>
                )}
              </div>
            </td>
            <td class="number">{ready}</td>
            <td class="number">{failing}</td>
            <td class="number">
              <Age at={created_at} now={now} />
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
