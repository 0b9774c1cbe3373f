// Bundles the dashboard. usage: node build.js FOLDER
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const read = (/** @type {string} */ path) => readFileSync(join(here, path), "utf8");
if (!process.argv[2]) throw new Error("usage: node build.js FOLDER");
const folder = resolve(process.argv[2]);
const assets = join(folder, "assets");

rmSync(assets, { recursive: true, force: true });
mkdirSync(assets, { recursive: true });
// Each name holds a hash of its content, so that browsers can keep it for good.
const { metafile } = await build({
  absWorkingDir: here,
  entryPoints: { app: "src/main.tsx", icon: "src/icon.svg" },
  outdir: assets,
  entryNames: "[name]-[hash]",
  assetNames: "[name]-[hash]",
  loader: { ".woff2": "file", ".svg": "copy" },
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
  logLevel: "warning",
});

const byExtension = new Map(Object.keys(metafile.outputs).map((path) => [extname(path), `assets/${basename(path)}`]));
const page = read("index.html").replace(/\{(\.\w+)\}/g, (_, extension) => byExtension.get(extension));
writeFileSync(join(folder, "index.html"), page);

const licences = ["preact", "uplot", "@fontsource-variable/inter"].map(
  (name) => `# ${name}\n\n${read(`node_modules/${name}/LICENSE`)}`,
);
writeFileSync(join(assets, "licences.txt"), licences.join("\n\n"));
