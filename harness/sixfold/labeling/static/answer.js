// The answer to the transcript in view, until it is saved. Each mark and note belongs to one question.

const tone = (label) => (["pass", "fail"].includes(label) ? label : "undecided");
const reveal = (node) => node?.scrollIntoView({ block: "center" });

class Answer {
  /** `numbered` holds all of the task's dimensions, so that each keeps its key where some do not apply. */
  constructor({ key, questions, draft }, view, numbered, begun) {
    Object.assign(this, { key, questions, draft, example: null });
    for (const question of questions) {
      const { label = "pass", note = "", rules = [] } = begun?.[question.dimension] ?? question.earlier ?? {};
      question.number = numbered.indexOf(question.dimension) + 1;
      question.mark = { label, note, rules };
      const findings = question.verdict?.findings ?? [];
      question.places = findings.map((finding) => markEvidence(view, finding, `${question.dimension}: ${finding.criterion}`));
    }
    this.ofRules = questions.find((question) => question.takes_rules);
    this.current = this.faults[0] ?? questions.find((one) => one.verdict?.status === "fail" || one.breaches.length) ?? questions[0];
  }

  get faults() {
    return this.questions.filter(({ mark }) => mark.label !== "pass");
  }

  get fields() {
    return { key: this.key, marks: Object.fromEntries(this.questions.map((one) => [one.dimension, one.mark])), example: this.example };
  }

  /** Gives the question this label, or takes it away again. */
  toggle(label, question = this.current) {
    question.mark.label = question.mark.label === label ? "pass" : label;
    question.mark.rules = [];
    this.turnTo(question);
  }

  tick(rule, isBroken) {
    const { mark } = this.ofRules;
    mark.rules = [...mark.rules.filter((id) => id !== rule), ...(isBroken ? [rule] : [])];
    mark.label = mark.rules.length ? "fail" : "pass";
    this.turnTo(this.ofRules);
  }

  toggleExample() {
    if (this.draft === null) return;
    const { dimension } = this.current;
    this.example = this.example?.dimension === dimension ? null : { dimension, text: (ui.example.value = this.draft) };
    this.draw();
    if (this.example) ui.example.focus();
  }

  step(by) {
    this.turnTo(this.questions.at((this.questions.indexOf(this.current) + by) % this.questions.length));
  }

  turnTo(question) {
    const isOther = question !== this.current;
    this.current = question;
    this.draw();
    if (isOther) this.drawGuideline();
  }

  draw() {
    const { dimension, mark } = this.current;
    const focused = [...ui.questions.children].indexOf(document.activeElement);
    ui.questions.replaceChildren(...this.questions.map((question) => this.row(question)));
    ui.questions.children[focused]?.focus();
    ui.questions.querySelector('[aria-current="true"]').scrollIntoView({ block: "nearest" });
    if (ui.note.value !== mark.note) ui.note.value = mark.note;
    ui.note.placeholder = `Note on ${dimension} (N)`;
    ui.note.ariaLabel = `Note on ${dimension}`;
    ui.unclear.ariaPressed = mark.label === "unclear";
    ui.teach.hidden = this.draft === null;
    ui.draft.hidden = !this.example;
    for (const box of ui.told.querySelectorAll("input")) box.checked = this.ofRules.mark.rules.includes(box.value);
    const said = this.faults.map((one) => `${one.dimension} ${one.mark.label === "fail" ? "fails" : "unclear"}`).join(", ");
    const rest = said && this.faults.length < this.questions.length ? "; the rest is fine" : "";
    ui.save.replaceChildren(element("span", said ? `Save: ${said}${rest}` : "All fine"), " ", element("kbd", said ? "Enter" : "A"));
    ui.save.className = said ? "fail" : "pass";
  }

  row(question) {
    const { dimension, number, mark, rubric, breaches, verdict } = question;
    const sign = mark.label !== "pass" && element(`span.badge.${tone(mark.label)}`, mark.label === "fail" ? "fails" : "unclear");
    const extras = [mark.rules.join(", "), mark.note && `Note: ${mark.note}`, this.example?.dimension === dimension && "Becomes an example"];
    const attributes = { "aria-pressed": mark.label === "fail", "aria-current": question === this.current, title: rubric.Question[0] };
    return element(
      `button.question.${tone(mark.label)}`,
      { ...attributes, value: dimension, onclick: (event) => this.clicked(event, question) },
      element("kbd", number < 10 ? String(number) : "Tab"),
      element("span", element("b", dimension), " ", sign, " ", element("span.asks", rubric.Question[0])),
      breaches.length > 0 && element("span.extra.measured", `Measured: ${breaches.join("; ")}`),
      verdict && verdict.status !== "pass" && element("span.extra", `The judge: ${verdict.status}`),
      extras.map((text) => text && element("span.extra", text)),
    );
  }

  clicked(event, question) {
    // The row is drawn anew, so a double click would otherwise mark it and clear it.
    if (event.detail < 2) this.toggle("fail", question);
    if (event.detail) ui.reading.focus({ preventScroll: true });
  }

  drawGuideline() {
    const { Question, ...sections } = this.current.rubric;
    const section = ([heading, lines]) => element("section", element("h3", heading), element("ul", lines.map((line) => element("li", line))));
    const title = element("p", element("b", `${this.current.dimension}: `), Question[0]);
    ui.guideline.replaceChildren(title, ...othersSaid(this.current, this.questions), ...Object.entries(sections).map(section));
    ui.guideline.scrollTop = 0;
    reveal(this.current.places.find(Boolean));
  }
}

/** What the judge said, in a review; or in a ruling what the raters did, on every question that it settles. */
function othersSaid({ verdict, judge, places }, questions) {
  const box = (who, label, ...lines) =>
    element("div.said", element("p", element(`span.badge.${tone(label)}`, label), " ", element("b", who)), lines.flat().map((line) => line && element("p", line)));
  if (!verdict) return questions.flatMap(({ dimension, votes = [] }) => votes.map(([who, ...said]) => box(`${who}, on ${dimension}`, ...said)));
  const findings = (verdict.findings ?? []).map((f, at) => {
    const words = [f.criterion, f.step && `step ${f.step}`, f.note, f.quote_found === false && "quote not in the transcript"];
    const text = words.filter(Boolean).join(", ");
    return places[at] ? element("button.small", { onclick: () => reveal(places[at]) }, text) : text;
  });
  return [box(`The judge (${judge})`, verdict.status, verdict.explanation, findings)];
}
