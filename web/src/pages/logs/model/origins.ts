import type { LogRecord } from "./line";

/** Names only what differs between the containers that `samples` are from. */
export function labellerOf(samples: LogRecord[]): (record: LogRecord) => string {
  const kinds = (of: (record: LogRecord) => unknown) => new Set(samples.map(of)).size;
  const pods = kinds(({ pod }) => pod);
  const runs = kinds(({ run_id }) => run_id);
  const ranksTell = kinds(({ run_id, rank }) => `${run_id ?? ""} ${rank ?? ""}`) === pods;
  const hasContainers = kinds(({ container }) => container) > 1;
  return ({ run_id, pod, rank, container }) => {
    const short = ranksTell && rank !== null ? `rank ${rank}` : (pod ?? "").split("-").slice(-2).join("-");
    return [run_id?.split("/").at(-1), pods > runs && short, hasContainers && container].filter(Boolean).join(" ");
  };
}
