// The address holds the whole view, so that any view can be linked to, reloaded and gone back to.

const CONTROLS = ["search", "dimension", "status", "author"];
const FILTERS = ["mode", "dimension", "category", "status", "author", "search"];

/** The filters, the grid's `page`, the section that it is `at`, and the open `item` with the `step` to show. */
function address(state) {
  const given = [...FILTERS, "page", "at", "item", ...(state.item ? ["step"] : [])].filter((name) => state[name]);
  return given.join() === "at" ? `#${state.at}` : `#${new URLSearchParams(given.map((name) => [name, state[name]]))}`;
}

function stateOf(hash) {
  return hash.includes("=") ? Object.fromEntries(new URLSearchParams(hash.slice(1))) : { at: hash.slice(1) };
}

loadRun().then((run) => {
  const dialog = byId("item");
  const sections = [...document.querySelectorAll("a[href^='#']:not([href*='='])")].map((link) => [link, link.hash.slice(1)]);
  const rowLinks = () => [...byId("grid").querySelectorAll("a")];
  const pageOf = (position) => (position < PAGE_ROWS ? null : Math.floor(position / PAGE_ROWS) + 1);
  const pageNow = () => Number(state.page ?? 1);
  let [state, rows, filtered, drawn, latest] = [{}, [], null, null, 0];
  let justClosed = null;

  /** Makes the page show `next`, and the address say just that. False if a later view overtook it. */
  async function show(next) {
    const turn = ++latest;
    state = next;
    const filters = address({ ...next, page: null, at: null, item: null });
    const row = run.rows.find(({ id }) => id === next.item);
    const [found, judged, transcript] = await Promise.all([
      filters === filtered ? rows : matching(run, next),
      row && detail("verdicts", row),
      row && detail("transcripts", row),
    ]);
    if (turn !== latest) return false;
    [rows, filtered] = [found, filters];
    const asked = ((parseInt(next.page) || 1) - 1) * PAGE_ROWS;
    state = { ...next, page: pageOf(rows.includes(row) ? rows.indexOf(row) : Math.min(asked, rows.length - 1)) };
    history.replaceState(history.state ?? {}, "", address(state));
    showList();
    if (row) open(row, judged, transcript);
    else dialog.close();
    if (state.item && !row) [byId("found").textContent, drawn] = [`There is no item ${state.item} in this run.`, null];
    return true;
  }

  function showList() {
    const list = { ...state, at: null, item: null };
    if (address(list) === drawn) return;
    drawn = address(list);
    drawGrid(run, rows, pageNow() - 1, list);
    for (const name of CONTROLS) byId(`filter-${name}`).value = state[name] ?? "";
    byId("clear").hidden = filtered === "#";
    for (const [link, at] of sections) link.href = address({ ...list, at });
    for (const link of byId("taxonomy").querySelectorAll(".category")) {
      link.ariaCurrent = Object.entries(stateOf(link.hash)).every(([name, value]) => state[name] === value);
    }
  }

  function open(row, judged, transcript) {
    const { evidence, card } = drawItem(run, row, judged, transcript, state);
    const position = rows.indexOf(row);
    byId("item-previous").ariaDisabled = position <= 0;
    byId("item-next").ariaDisabled = position >= rows.length - 1;
    const keepsFocus = dialog.open && document.activeElement.matches("dialog > header button");
    dialog.showModal();
    if (!keepsFocus) dialog.querySelector(".reading").focus({ preventScroll: true });
    card?.scrollIntoView({ block: "nearest" });
    // In one column, the faults come first and must not be scrolled past.
    if (evidence && matchMedia("(min-width: 821px)").matches) reveal(evidence);
  }

  /** A view that Back undoes. `entry` is what its place in the history remembers. */
  function go(next, entry = {}) {
    if (address(next) !== address(state)) history.pushState(entry, "", address(next));
    return show(next);
  }

  function arrive() {
    if (dialog.open) return;
    if (state.at) byId(state.at)?.scrollIntoView();
    else if (address(state) !== "#") toGrid();
  }

  function toGrid() {
    const { top } = byId("items").getBoundingClientRect();
    if (top < 0 || top > innerHeight / 2) byId("items").scrollIntoView();
    byId("items").focus({ preventScroll: true });
  }

  /** Closing undoes the opening, so that no dead entry is left for Back. */
  function close() {
    const { item } = state;
    state = { ...state, item: null, step: null };
    if (!history.state?.openedFrom) return returnTo(item);
    justClosed = history.state.openedFrom === "grid" ? item : null;
    history.back();
  }

  async function returnTo(item) {
    const position = rows.findIndex(({ id }) => id === item);
    if (!(await show({ ...state, page: position < 0 ? state.page : pageOf(position) }))) return;
    const link = position < 0 ? null : rowLinks()[position % PAGE_ROWS];
    if (!link) return toGrid();
    link.focus();
  }

  async function move(by) {
    if (dialog.open) {
      const next = rows[rows.findIndex(({ id }) => id === state.item) + by];
      return next && show({ ...state, item: next.id, step: null });
    }
    const current = rowLinks().indexOf(document.activeElement);
    const next = rows[(pageNow() - 1) * PAGE_ROWS + (current < 0 ? 0 : current + by)];
    return next && returnTo(next.id);
  }

  function turn(by) {
    if (rows[(pageNow() - 1 + by) * PAGE_ROWS]) go({ ...state, at: null, page: pageNow() + by });
  }

  const option = (name) => new Option(name, name);
  const authors = [...new Set(run.rows.map((row) => row.author))].filter(Boolean).sort();
  for (const author of authors) byId("filter-author").append(option(author));
  byId("filter-author").hidden = authors.length < 2;
  byId("filter-dimension").append(...run.dimensions.map(([name]) => option(name)));
  for (const name of CONTROLS) {
    byId(`filter-${name}`).oninput = ({ target }) => {
      // A dimension alone would leave every row in.
      const implied = name === "dimension" ? { category: null, status: state.status || "fail" } : {};
      const next = { ...state, ...implied, [name]: target.value, page: null, at: null, item: null };
      // Back undoes a whole search, not its last letter.
      if (name === "search" && history.state?.isSearch) show(next);
      else go(next, { isSearch: name === "search" });
    };
  }
  byId("clear").onclick = () => go({ at: "items" }).then(toGrid);
  byId("page-previous").onclick = () => turn(-1);
  byId("page-next").onclick = () => turn(1);
  byId("item-previous").onclick = () => move(-1);
  byId("item-next").onclick = () => move(1);
  byId("item-close").onclick = () => dialog.close();
  dialog.onclose = () => state.item && !dialog.open && run.rows.some(({ id }) => id === state.item) && close();
  addEventListener("popstate", async (event) => {
    const item = justClosed;
    justClosed = null;
    if (!(await show(stateOf(location.hash)))) return;
    if (item) returnTo(item);
    // An entry that we made gets its scroll back from the browser. One that was typed has none.
    else if (!event.state) arrive();
  });
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const next = stateOf(link.hash);
    go(next, next.item ? { openedFrom: link.closest("#grid") ? "grid" : "page" } : {}).then(arrive);
  });
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && event.target === byId("filter-search")) move(1);
    else if (event.target.matches("input, select")) return;
    else if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
    else if (event.key === "/" && !dialog.open) byId("filter-search").focus();
    else return;
    event.preventDefault();
  });
  show(stateOf(location.hash)).then(arrive);
});
