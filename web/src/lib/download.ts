export function download(name: string, type: string, parts: BlobPart[]): void {
  const anchor = document.createElement("a");
  anchor.href = URL.createObjectURL(new Blob(parts, { type }));
  anchor.download = name;
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

function csvField(value: string | number): string {
  if (typeof value === "number") return String(value);
  // A spreadsheet would run these as formulas.
  const text = /^[\t\r]|^\s*[=+\-@]/.test(value) ? `'${value}` : value;
  return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function downloadCsv(name: string, rows: (string | number)[][]): void {
  const lines = rows.map((row) => `${row.map(csvField).join(",")}\r\n`);
  download(name, "text/csv", lines);
}
