// The log pane's model against a simulated server, with seeded random histories. test_log_model.py runs it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { folded, splitAtMatches } from "../../web/src/pages/logs/model/excerpt";
import { KeptLines } from "../../web/src/pages/logs/model/kept";
import { byTime, matcherOf, shiftTime } from "../../web/src/pages/logs/model/line";
import { marksBetween } from "../../web/src/pages/logs/model/marks";
import { WholeLog } from "../../web/src/pages/logs/model/whole_log";
import { LogWindow } from "../../web/src/pages/logs/model/window";

const SEEDS = [...Array(60).keys()];
const START = "2026-01-05T10:00:00.000000000+00:00";

/** A function from a count to a whole number below it. */
function diceOf(seed) {
  let state = seed + 1;
  return (count) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * 1e6) % count;
}

/** Answers as the logs route does. Nomad's lines have no times: only those that are followed get one. */
class Server {
  printed = [];
  lost = new Set();
  pods = ["a", "b"];
  now = START;

  constructor(dice, store = "kubernetes") {
    Object.assign(this, { dice, store });
  }

  print(count, steps = [0n, 0n, 1n, 40_000_000n, 3_000_000_000n]) {
    for (let i = 0; i < count; i++) {
      this.now = shiftTime(this.now, steps[this.dice(steps.length)]);
      const [number, pod] = [this.printed.length, this.pods[this.dice(this.pods.length)]];
      const origin = { namespace: "team", pod, container: "main", severity: number % 7 ? "INFO" : "ERROR" };
      const timestamp = this.store === "nomad" ? START : this.now;
      this.printed.push({
        id: `${pod}-${number.toString(16)}`,
        timestamp,
        message: `line ${number}.`,
        number,
        ...origin,
      });
    }
  }

  /** As rotation and deletion do. */
  lose(pod) {
    for (const line of this.printed) if (line.pod === pod) this.lost.add(line.id);
  }

  lines(filter, since = "", until = "~") {
    const matches = matcherOf(filter);
    const isInTime = ({ timestamp }) => this.store === "nomad" || (timestamp >= since && timestamp <= until);
    return this.printed.filter((line) => !this.lost.has(line.id) && matches(line) && isInTime(line)).sort(byTime);
  }

  source(filter) {
    const nothingWrong = { errors: [], gaps: [] };
    return {
      page: async ({ until, cursor, limit }) => {
        const end = cursor && this.printed.find(({ id }) => id === cursor);
        const all = this.lines(filter, "", until).filter((line) => !end || byTime(line, end) < 0);
        const records = all.slice(-limit);
        const next = all.length > limit ? records[0].id : null;
        return { ...nothingWrong, records, cursor: next, store: this.store, until: this.now };
      },
      stream: async function* ({ since, follow }) {
        const backlog = this.lines(filter, since);
        while (backlog.length > 0) yield { ...nothingWrong, records: backlog.splice(0, 1 + this.dice(300)) };
        if (!follow) return;
        const first = this.printed.length;
        this.print(this.dice(300));
        const fresh = this.printed.slice(first).filter(matcherOf(filter));
        yield {
          ...nothingWrong,
          records: fresh.map((line) => (this.store === "nomad" ? { ...line, timestamp: this.now } : line)),
        };
      }.bind(this),
    };
  }
}

const follow = (window) => window.follow(new AbortController().signal, () => undefined);
const numbersOf = (lines) => lines.map(({ number }) => number);
const ofPod = (lines, name) => lines.filter(({ pod }) => pod === name);

async function loadAll(window) {
  while (window.hasOlder) await window.loadOlder();
  do await window.loadNewer();
  while (window.hasNewer);
}

/** Between two shown lines of a pod, none that it printed is missing. */
function assertUnbroken(window, server, filter, seed) {
  for (const pod of server.pods) {
    const shown = numbersOf(ofPod(window.lines, pod));
    const all = numbersOf(ofPod(server.printed.filter(matcherOf(filter)), pod));
    const start = Math.max(0, all.indexOf(shown[0]));
    assert.deepEqual(shown, all.slice(start, start + shown.length), `seed ${seed}, pod ${pod}`);
  }
}

for (const store of ["kubernetes", "nomad"]) {
  test(`${store}: whatever the reader does, lines come once, in order and without a hole`, async () => {
    for (const seed of SEEDS) {
      const dice = diceOf(seed);
      const server = new Server(dice, store);
      if (store === "nomad") server.pods = ["a"];
      const filter = [{}, { pod: "a" }, { q: "1" }, { severity: "error+" }][seed % 4];
      const isTight = store !== "nomad" && seed % 3 === 0;
      const window = new LogWindow(server.source(filter), new KeptLines(), filter, isTight ? 150_000 : undefined);
      server.print(dice(600));
      await window.openAtEnd();
      const moves = [
        () => server.print(dice(500)),
        () => follow(window),
        () => window.loadOlder(),
        () => window.loadNewer(),
      ];
      for (let step = 0; step < 12; step++) {
        await moves[dice(moves.length)]();
        assertUnbroken(window, server, filter, seed);
      }
      assert.deepEqual(window.gaps, [], `seed ${seed}`);
      if (isTight) continue;
      await loadAll(window);
      assert.equal(window.lines.length, server.lines(filter).length, `seed ${seed}`);
    }
  });
}

test("a line that the server loses stays if it was shown, and is marked if it was not", async () => {
  for (const seed of SEEDS) {
    const dice = diceOf(seed);
    const [server, kept] = [new Server(dice), new KeptLines()];
    kept.notePresentPods(server.pods);
    server.print(20 + dice(400));
    const window = new LogWindow(server.source({}), kept, {});
    await window.openAtEnd();
    await follow(window);
    const shown = ofPod(window.lines, "b");
    server.print(50, [1n]);
    server.lose("b");
    const isDeleted = seed % 2 === 0;
    if (isDeleted) kept.notePresentPods((server.pods = ["a"]));
    server.print(50, [1n]);
    await follow(window);
    const next = ofPod(window.lines, "b")[shown.length];
    assert.deepEqual(ofPod(window.lines, "b").slice(0, shown.length), shown, `seed ${seed}`);
    assert.match(marksBetween(window.gaps, shown.at(-1), next)[0].message, isDeleted ? /b was deleted/ : /b\/main may/);
    assert.equal(window.gaps.length, 1, `seed ${seed}`);

    const filter = [{}, { pod: "b" }, { q: "1" }][seed % 3];
    const other = new LogWindow(server.source(filter), kept, filter);
    await other.openAtEnd();
    await loadAll(other);
    const want = [...shown.filter(matcherOf(filter)), ...server.lines(filter)].sort(byTime);
    assert.deepEqual(numbersOf(other.lines).sort(), numbersOf(want).sort(), `seed ${seed}`);

    const log = new WholeLog(kept.where(matcherOf(filter)));
    const saved = [...server.lines(filter).flatMap((line) => log.merge([line])), ...log.finish()];
    for (const pod of "ab") assert.deepEqual(numbersOf(ofPod(saved, pod)), numbersOf(ofPod(want, pod)), `seed ${seed}`);
    assert.deepEqual(log.onlyKept(), shown.filter(matcherOf(filter)), `seed ${seed}`);
  }
});

test("a link finds its line among thousands of one time", async () => {
  for (const seed of SEEDS.slice(0, 8)) {
    const dice = diceOf(seed);
    const server = new Server(dice, seed % 2 ? "nomad" : "files");
    server.print(300);
    server.print(4000, [0n]);
    server.print(300);
    const { id, timestamp } = server.printed[dice(4600)];
    const window = new LogWindow(server.source({}), new KeptLines(), {});
    await window.openAt(timestamp, id);
    assert.ok(
      window.lines.some((line) => line.id === id),
      `seed ${seed}`,
    );
    await loadAll(window);
    assert.deepEqual(numbersOf(window.lines), numbersOf(server.lines({})), `seed ${seed}`);
  }
});

test("a full window keeps what the reader looks at, and goes on when they leave it", async () => {
  const server = new Server(diceOf(1));
  const window = new LogWindow(server.source({}), new KeptLines(), {}, 200_000);
  server.print(100);
  await window.openAtEnd();
  window.readerAt = window.lines[50].id;
  server.print(2000);
  await follow(window);
  assert.deepEqual([window.isFull, window.hasOlder, window.lines[0].id], [true, true, window.readerAt]);
  window.readerAt = null;
  await follow(window);
  assert.deepEqual([window.isFull, window.lines.at(-1)], [false, server.printed.at(-1)]);
  assertUnbroken(window, server, {}, 1);
});

test("the only copy of a line is the last to be forgotten", () => {
  const [server, kept] = [new Server(diceOf(1)), new KeptLines(100_000)];
  kept.notePresentPods(server.pods);
  server.print(100);
  kept.add(server.printed);
  kept.notePresentPods((server.pods = ["a"]));
  server.print(2000);
  kept.add(server.printed);
  const all = kept.where(() => true);
  assert.deepEqual([ofPod(all, "b"), all.length < 250], [ofPod(server.printed, "b"), true]);
});

test("a folded line shows its first match, whole characters and few marks", () => {
  for (const seed of SEEDS) {
    const dice = diceOf(seed);
    const message = `${"😀x".repeat(dice(900))}Loss (0.5)${"😀".repeat(dice(900))}`;
    const text = folded(message, "loss (0.5)");
    assert.deepEqual(
      [splitAtMatches(text, "loss (0.5)")[1], !/\p{Surrogate}/u.test(text), text.length < 700],
      ["Loss (0.5)", true, true],
    );
    const pieces = splitAtMatches(message, "😀");
    assert.deepEqual([pieces.join(""), pieces.length <= 11], [message, true]);
  }
});

test("times shift to the nanosecond, whatever their form", () => {
  assert.equal(shiftTime("2026-01-05T11:00:00+01:00", -1n), "2026-01-05T09:59:59.999999999+00:00");
  assert.equal(shiftTime("2026-01-05T10:00:00.5Z", 0n), "2026-01-05T10:00:00.500000000+00:00");
  assert.equal(shiftTime("soon", 1n), "soon");
});
