// Reads what payload.py packed into the page.

const unpacked = new Map();
const wholeFile = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

function unpack(name) {
  if (!unpacked.has(name)) {
    const text = atob(byId(`data-${name}`).textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    unpacked.set(name, new Response(stream).json());
  }
  return unpacked.get(name);
}

async function loadRun() {
  const [run, places] = await Promise.all([unpack("index"), unpack("places")]);
  run.rows.forEach((row, position) => {
    row.position = position;
    row.verdicts = places.verdicts[position];
    row.transcripts = places.transcripts[position];
    row.tools = [];
  });
  for (const [tool, positions] of places.tools) for (const position of positions) run.rows[position].tools.push(tool);
  return run;
}

/** A row's "verdicts" or "transcripts"; undefined if they were left out. */
async function detail(kind, row) {
  if (row[kind] === undefined) return undefined;
  const name = `${kind}-${row[kind]}`;
  // The browser has read all of a part once it has begun the next.
  if (!byId(`data-${name}`)?.nextElementSibling) await wholeFile;
  return (await unpack(name))[row.position];
}

/** Gives each row the `words` that a search looks through. */
async function addWords(rows) {
  const said = ({ explanation, findings = [], votes = [] }) => [
    explanation,
    findings.map(({ criterion, quote, note, why }) => [criterion, quote, note, why]),
    votes.map(said),
  ];
  for (const row of rows) {
    const verdicts = (await detail("verdicts", row))?.verdicts ?? [];
    const words = [row.id, row.task, row.author, row.tags, row.request, row.tools, row.modes, row.categories, verdicts.map(said)];
    row.words = words.flat(Infinity).join("\n").toLowerCase();
  }
}
