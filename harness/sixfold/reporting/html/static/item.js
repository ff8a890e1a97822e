// One item: its mistakes in order, and each judge's verdict, beside the transcript that shows them.

const WORST_FIRST = ["fail", "undecided", "pass", "not_applicable"];

const badge = (state) => element(`span.badge.${state}`, inWords(state));

/** Returns the `evidence` and the `card` to open at: those of the `chosen` filters, or else of the first fault. */
function drawItem(run, row, judged, transcript, chosen) {
  const absent = run.has_text
    ? "This transcript was left out, to keep the file small enough to mail. It is in the run's store."
    : "Transcripts were left out of this report.";
  const view = transcript ? transcriptView(transcript) : element("p.notice", absent);
  const cards = run.dimensions.map(([name, standing], column) => {
    const findings = row.categories[column].map((criterion) => ({ criterion }));
    return { name, standing, verdict: judged?.verdicts[column] ?? { status: row.statuses[column], findings } };
  });

  const places = new Map();
  function findingView(finding, dimension, { member, mode } = {}) {
    // A panel repeats its members' findings. One that it does not repeat is that member's alone.
    const { criterion, step, quote, call, occurrence } = finding;
    const key = JSON.stringify([dimension, criterion, step, quote, call, occurrence]);
    const label = `${dimension}: ${criterion}${member ? ` (by ${member})` : ""}`;
    if (!places.has(key)) places.set(key, { dimension, category: criterion, mode, step: String(step), node: markEvidence(view, finding, label) });
    const { node } = places.get(key);
    const where = node?.closest(".part").dataset.step;
    return element(
      "div.finding",
      element(
        "p",
        element("span", element("span.muted", `${dimension} / `), element("b", criterion)),
        finding.severity === "warn" && element("span.badge.warn", "warning"),
        finding.exact && element("span.muted", "exact check"),
        node ? element("button", { onclick: () => reveal(node) }, where ? `Step ${where}` : "Show") : step && `step ${step}`,
      ),
      finding.note && element("p", finding.note),
      finding.why && element("p.text", finding.why),
      quote && element("blockquote.text", quote),
      finding.quote_found === false && element("span.badge.warn", "quote not in the transcript"),
    );
  }

  const told = new Set();
  const incidents = (judged?.incidents ?? []).map(({ mode, findings }, number) => {
    const own = findings.map(([name, position]) => [cards.find((card) => card.name === name).verdict.findings[position], name]);
    for (const [finding] of own) told.add(finding);
    const title = number ? "Also" : own[0][0].step ? "First fault" : "Fault";
    return element(
      "section.incident.card.small",
      element("h3", element("span.badge.fail", title), " ", mode),
      own.map(([finding, name]) => findingView(finding, name, { mode })),
    );
  });

  function verdictView({ cause, status, explanation, score, findings = [], votes = [] }, dimension, member) {
    const notes = findings.map((finding) => finding.note).filter(Boolean).join(" ");
    const untold = findings.filter((finding) => !told.has(finding));
    return [
      cause && element("p", `${status === "undecided" ? "Undecided, as" : "Besides,"} ${run.causes[cause]}.`),
      score != null && element("p", `Score ${score}`),
      explanation && !(explanation === notes && untold.length) && element("p.text", explanation),
      untold.map((finding) => findingView(finding, dimension, { member })),
      votes.map((vote) =>
        element("details.vote", element("summary", vote.judge, " ", badge(vote.status)), verdictView(vote, dimension, vote.judge)),
      ),
    ];
  }
  const rank = ({ name, verdict }) => (name === chosen.dimension ? -1 : WORST_FIRST.indexOf(verdict.status));
  const side = cards.toSorted((a, b) => rank(a) - rank(b)).map(({ name, standing, verdict }) =>
    element(
      "details.card.small",
      { open: verdict.findings?.length || verdict.status === "undecided" ? "" : null },
      element("summary", element("b", name), badge(verdict.status), element("span.muted", [verdict.judge, standing].filter(Boolean).join(" · "))),
      verdictView(verdict, name),
    ),
  );
  const lacking = !judged && element("p.notice", "The explanations and quotes were left out.");

  byId("item-name").replaceChildren(row.id, " ", badge(row.status));
  byId("item-facts").textContent = [row.author, `task ${row.task}`, ...row.tags].filter(Boolean).join(" · ");
  byId("item-body").replaceChildren(
    element("div.verdicts", lacking, incidents, element("h3.muted", "Each judge's verdict"), side),
    element("div.reading", { tabindex: 0, role: "region", "aria-label": "Transcript" }, view),
  );
  byId("item-body").scrollTop = 0;
  const marked = [...places.values()].filter(({ node }) => node);
  const isChosen = (place) => ["mode", "dimension", "category", "step"].every((name) => !chosen[name] || chosen[name] === place[name]);
  const start = marked.find(isChosen) ?? marked[0];
  const card = incidents[judged?.incidents.findIndex(({ mode }) => chosen.mode && mode === chosen.mode)];
  return { evidence: start?.node, card };
}

function reveal(node) {
  node.scrollIntoView({ block: "center" });
  node.animate({ outline: ["3px solid var(--accent)", "3px solid transparent"] }, 1200);
}
