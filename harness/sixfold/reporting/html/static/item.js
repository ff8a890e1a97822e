// One item: each judge's verdict beside the transcript, with the evidence marked in it.

const WORST_FIRST = ["fail", "undecided", "pass", "not_applicable"];

const badge = (state) => element(`span.badge.${state}`, inWords(state));

function drawItem(run, row, verdicts, transcript, chosen) {
  const absent = run.has_text
    ? "This transcript was left out, to keep the file small enough to mail. It is in the run's store."
    : "Transcripts were left out of this report.";
  const view = transcript ? transcriptView(transcript) : element("p.notice", absent);
  const cards = run.dimensions.map(([name, standing], column) => {
    const findings = row.categories[column].map((criterion) => ({ criterion }));
    const verdict = verdicts?.[column] ?? { status: row.statuses[column], findings };
    const rank = name === chosen.dimension ? -1 : WORST_FIRST.indexOf(verdict.status);
    return { name, standing, verdict, rank };
  });
  cards.sort((a, b) => a.rank - b.rank);

  const places = new Map();
  function findingView(finding, dimension, member) {
    // A panel repeats its members' findings. One that it does not repeat is that member's alone.
    const key = JSON.stringify([dimension, finding.criterion, finding.step, finding.quote]);
    const label = `${dimension}: ${finding.criterion}${member ? ` (by ${member})` : ""}`;
    if (!places.has(key)) places.set(key, { finding, node: markEvidence(view, finding, label) });
    const { node } = places.get(key);
    const where = node?.closest(".part").dataset.step;
    return element(
      "div.finding",
      element(
        "p",
        element("b", finding.criterion),
        finding.severity === "warn" && element("span.badge.warn", "warning"),
        finding.exact && element("span.muted", "exact check"),
        node ? element("button", { onclick: () => reveal(node) }, where ? `Step ${where}` : "Show") : finding.step && `step ${finding.step}`,
      ),
      finding.note && element("p", finding.note),
      finding.why && element("p.text", finding.why),
      finding.quote && element("blockquote.text", finding.quote),
      finding.quote_found === false && element("span.badge.warn", "quote not in the transcript"),
    );
  }
  function verdictView({ cause, status, explanation, score, findings = [], votes = [] }, dimension, member) {
    const notes = findings.map((finding) => finding.note).filter(Boolean).join(" ");
    return [
      cause && element("p", `${status === "undecided" ? "Undecided, as" : "Besides,"} ${run.causes[cause]}.`),
      score != null && element("p", `Score ${score}`),
      explanation !== notes && explanation && element("p.text", explanation),
      findings.map((finding) => findingView(finding, dimension, member)),
      votes.map((vote) =>
        element("details.vote", element("summary", vote.judge, " ", badge(vote.status)), verdictView(vote, dimension, vote.judge)),
      ),
    ];
  }
  const side = cards.map(({ name, standing, verdict }) =>
    element(
      "details.card.small",
      { open: verdict.findings?.length || verdict.status === "undecided" ? "" : null },
      element("summary", element("b", name), badge(verdict.status), element("span.muted", [verdict.judge, standing].filter(Boolean).join(" · "))),
      verdictView(verdict, name),
    ),
  );
  const lacking = !verdicts && element("p.notice", "The explanations and quotes were left out.");

  byId("item-name").replaceChildren(row.id, " ", badge(row.status));
  byId("item-facts").textContent = [row.author, `task ${row.task}`, ...row.tags].filter(Boolean).join(" · ");
  byId("item-body").replaceChildren(element("div.verdicts", lacking, side), element("div.reading", { tabindex: 0 }, view));
  byId("item-body").scrollTop = 0;
  const marked = [...places.values()].filter(({ node }) => node);
  return (marked.find(({ finding }) => finding.criterion === chosen.category) ?? marked[0])?.node;
}

function reveal(node) {
  node.scrollIntoView({ block: "center" });
  node.animate({ outline: ["3px solid var(--accent)", "3px solid transparent"] }, 1200);
}
