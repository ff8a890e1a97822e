// The item-by-dimension grid: which rows pass the filters, and one page of them.

const PAGE_ROWS = 20;
const SIGNS = { pass: "✓", fail: "✕", undecided: "?", not_applicable: "–" };

const inWords = (status) => status.replace("_", " ");

async function matching(run, { mode, dimension, category, status, author, search }) {
  const column = run.dimensions.findIndex(([name]) => name === dimension);
  const terms = (search ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  if (terms.length) await (run.searchable ??= addWords(run.rows));
  const hasStatus = (row) => {
    if (status === "left_out") return row.transcripts === undefined;
    if (column >= 0) return row.statuses[column] === status;
    return status === "not_applicable" ? row.statuses.includes(status) : row.status === status;
  };
  return run.rows.filter(
    (row) =>
      (!mode || row.modes.includes(mode)) &&
      (!category || row.categories[column]?.includes(category) || row.warnings.includes(`${dimension}/${category}`)) &&
      (!status || hasStatus(row)) &&
      (!author || row.author === author) &&
      terms.every((term) => row.words.includes(term)),
  );
}

function drawGrid(run, rows, page, state) {
  const first = page * PAGE_ROWS;
  const shown = rows.slice(first, first + PAGE_ROWS);
  byId("grid").tBodies[0].replaceChildren(...shown.map((row) => gridRow(run, row, state)));
  const [from, to, total] = [first + 1, first + shown.length, rows.length].map((n) => n.toLocaleString("en"));
  const count = `${rows.length > PAGE_ROWS ? `${from} to ${to} of ` : ""}${total} item${total === "1" ? "" : "s"}`;
  const within = [state.mode && ` with ${state.mode}`, state.category && ` in ${state.dimension} / ${state.category}`];
  byId("found").replaceChildren(count, element("b", within));
  byId("search-scope").hidden = rows.length > 0 || !state.search;
  // A button that is `disabled` would drop the focus.
  byId("page-previous").ariaDisabled = page === 0;
  byId("page-next").ariaDisabled = first + PAGE_ROWS >= rows.length;
}

function gridRow(run, row, state) {
  const link = element("a", { href: address({ ...state, at: null, item: row.id }) }, row.id);
  const isLeftOut = run.has_text && row.transcripts === undefined;
  const about = [isLeftOut && "transcript left out", row.author, row.modes.join(", ") || row.request].filter(Boolean).join(" · ");
  const cell = (status, categories = []) => {
    const title = [inWords(status), ...categories].join(", ");
    return element("td", element(`span.sign.${status}`, { role: "img", "aria-label": title, title }, SIGNS[status]));
  };
  return element(
    "tr",
    { onclick: ({ target }) => void (target === link || link.click()) },
    element("th", { scope: "row" }, link, element("p.muted.small", about)),
    cell(row.status),
    row.statuses.map((status, column) => cell(status, row.categories[column])),
  );
}
