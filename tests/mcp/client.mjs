// Diagnoses a run as an agent would, through the reference client, and prints what it saw as JSON.
// usage: node client.mjs URL | node client.mjs COMMAND ARGUMENT...
import process from "node:process";
import { URL } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [target, ...args] = process.argv.slice(2);
const transport = target.startsWith("http://")
  ? new StreamableHTTPClientTransport(new URL(target))
  : new StdioClientTransport({ command: target, args, env: process.env });
const client = new Client({ name: "runlens-tests", version: "1" });
const faults = [];
client.onerror = (error) => faults.push(String(error));

async function call(name, parameters) {
  const result = await client.callTool({ name, arguments: parameters });
  return { isError: result.isError, ...JSON.parse(result.content[0].text) };
}

await client.connect(transport);
await client.ping();
const { tools } = await client.listTools();
const runs = await call("runs", { lifecycle: ["failed"], search: "long-context" });
const run_id = runs.runs[0].run_id;
const why = await call("why", { run_id });
const logs = await call("logs", { run_id, pod: why.culprit.name, severity: ["ERROR"] });
const missing = await call("why", { run_id: "long-contest-32k" });
const seen = { server: client.getServerVersion(), instructions: client.getInstructions(), faults };
process.stdout.write(JSON.stringify({ ...seen, tools, why, logs, missing }));
await client.close();
