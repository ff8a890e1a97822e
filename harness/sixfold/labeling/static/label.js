// The labelling page. The server keeps every answer; this draws the state that it sends back.

const BLIND = "You will read an AI agent's conversations, one at a time, without seeing how they were graded.";
const TASKS = {
  certify: ["Labelling", `${BLIND} Your answers test the automatic judges.`],
  weekly: ["Weekly sample", `${BLIND} Your answers show whether the automatic judges still agree with people.`],
  reference: ["Reference sample", `${BLIND} The other raters' answers will be held against yours.`],
  verify: ["Proving a run", `${BLIND} Your answers decide, and the reading stops as soon as they settle the question.`],
  review: ["Reviewing the judges", "You will read an AI agent's conversations beside what the automatic judges found. Give your own answer, also where a judge is wrong."],
  rulings: ["Rulings", "Raters disagreed on these conversations, or found them unclear. Your answer replaces theirs."],
};
/** An answer counts only after this long with no new transcript, other try or stray typing. */
const SETTLE_MS = 400;

// What a rule turns on may be a result's last field, so results are packed and seldom folded.
Object.assign(FOLD, { characters: 6000, lines: 60 });
Object.assign(JSON_LIMITS, { inline: 120, width: 70 });

let rater, state, answer, settling, dimensions;
const begun = new Map(); // By item, the marks that were not yet saved when an undo led away from it.
let isBusy = false;

/** One request at a time. What is pressed meanwhile is dropped: it was meant for a page that is going. */
async function send(path, fields = {}, then = draw) {
  if (isBusy) return;
  ui.answer.inert = ui.told.inert = isBusy = true;
  const slow = setTimeout(() => tell("Waiting for the server…"), 1000);
  let reply;
  try {
    const response = await fetch(path + location.search, { method: "POST", body: JSON.stringify({ rater, ...fields }) });
    if (response.ok) reply = await response.json();
    else tell(`${path === "answer" ? "Not saved. " : ""}${await response.text()}`);
  } catch {
    tell(`${path === "answer" ? "Not saved: the" : "The"} server has stopped. Earlier answers are safe. See its terminal, or run the command again and open the new link.`);
  }
  clearTimeout(slow);
  ui.answer.inert = ui.told.inert = isBusy = false;
  if (reply) then(reply);
}

function settle() {
  clearTimeout(settling);
  ui.save.ariaDisabled = "true";
  settling = setTimeout(() => (ui.save.ariaDisabled = "false"), SETTLE_MS);
}

function save(isMeant = true) {
  const isReady = ui.save.ariaDisabled === "false";
  settle();
  if (!isReady || !isMeant) return;
  begun.delete(answer.key);
  send("answer", answer.fields);
}

function undo() {
  if (ui.undo.hidden || isBusy) return;
  if (answer) begun.set(answer.key, answer.fields.marks);
  send("undo");
}

function tell(text) {
  ui.notice.textContent = text;
  ui.notice.hidden = !text;
}

function show(part) {
  for (const name of ["welcome", "finished", "work"]) ui[name].hidden = name !== part;
  ui.undo.hidden = ui.who.hidden = ui.progress.hidden = part === "welcome";
  ui.panes.hidden = part !== "work";
  ui.bar.hidden = part === "welcome" || state.left === null;
}

function draw(next) {
  state = next;
  show(state.key ? "work" : "finished");
  tell(state.notice);
  ui.who.textContent = rater;
  ui.progress.textContent = state.left === null ? `${state.done} read` : `${state.done} done, ${state.left} left`;
  ui.bar.value = state.done / (state.done + state.left || 1);
  settle();
  if (!state.key) return drawEnding();
  if (state.key !== answer?.key) drawItem();
  ui.reading.focus({ preventScroll: true });
}

function drawItem() {
  const data = state.transcript;
  const view = transcriptView({ ...data, policy: "", rules: [], tools: [] });
  [...view.querySelectorAll("[data-step]")].slice(0, systemSteps(data)).forEach((step) => step.remove());
  view.append(element("p.muted.small.end", "End of the transcript"));
  ui.reading.replaceChildren(view);
  ui.reading.scrollTop = 0;
  answer = new Answer(state, view, dimensions, begun.get(state.key));
  drawPolicy(data, Boolean(answer.ofRules));
  begun.delete(state.key);
  ui.ruleKey.hidden = !ruleBoxes().length;
  answer.draw();
  answer.drawGuideline();
}

function drawEnding() {
  const [heading, ...steps] = state.ending;
  answer = null;
  ui.ending.replaceChildren(element("h1", heading), ...steps.map(lineView));
  ui.finish.hidden = !state.stops_in;
  ui.stopping.textContent = state.stops_in ? `You can undo the last one for ${state.stops_in} seconds. Then the command ends and prints its figures.` : "";
  ui.finished.focus();
}

function finish() {
  if (ui.finish.hidden || ui.save.ariaDisabled === "true") return settle();
  send("finish", {}, () => {
    ui.finish.hidden = ui.undo.hidden = ui.who.hidden = true;
    ui.stopping.textContent = "You can close this page.";
  });
}

function start() {
  const name = ui.name.value.trim();
  send("next", { rater: name }, (first) => {
    if (name !== rater) {
      answer = null;
      begun.clear();
    }
    rater = name;
    sessionStorage.setItem("rater", JSON.stringify({ name, link: location.search }));
    draw(first);
  });
}

function welcome() {
  show("welcome");
  ui.name.focus();
  ui.name.select();
}

/** A reload goes straight on. A new link starts with the task, and with the name that its command gave. */
function begin({ purpose, questions, rater: named }) {
  const [title, task] = TASKS[purpose];
  const last = JSON.parse(sessionStorage.getItem("rater"));
  const isReload = last?.link === location.search;
  dimensions = questions.map(([name]) => name);
  ui.purpose.textContent = ui.title.textContent = title;
  ui.task.textContent = `${task} For each conversation, you answer ${questions.length > 1 ? "these questions" : "this question"}:`;
  ui.asked.replaceChildren(...questions.flatMap(([name, text]) => [element("dt", name), element("dd", text)]));
  ui.name.value = (isReload ? last.name : named || last?.name) ?? "";
  setPane(["review", "rulings"].includes(purpose) ? "guideline" : innerWidth > 600 ? "policy" : "");
  welcome();
  if (isReload) start();
}

/** On a narrow screen, one pane at most shares the height with the transcript. */
function setPane(name) {
  ui.work.dataset.pane = name;
  ui.showPolicy.ariaPressed = name === "policy";
  ui.showGuideline.ariaPressed = name === "guideline";
}

function togglePane(name, content) {
  const isNarrow = ui.panes.offsetParent !== null;
  const isClosing = isNarrow ? ui.work.dataset.pane === name : document.activeElement === content;
  setPane(isClosing ? "" : name);
  (isClosing ? ui.reading : content).focus({ preventScroll: true });
}

const offsetOf = (node) => node.getBoundingClientRect().top - ui.reading.getBoundingClientRect().top;

function toTurn(by) {
  const turns = [...ui.reading.querySelectorAll(".part.user, .part.reference, .end")];
  const turn = by > 0 ? turns.find((node) => offsetOf(node) > 12) : turns.findLast((node) => offsetOf(node) < 0);
  if (turn) ui.reading.scrollTop += offsetOf(turn) - 8;
}

/** The step at the top of the pane stays there. */
function toggleFolds() {
  const folds = [...ui.reading.querySelectorAll("details")];
  const parts = [...ui.reading.querySelectorAll(".part")];
  const anchor = parts.findLast((part) => offsetOf(part) < 40) ?? parts[0];
  if (!anchor) return;
  const [before, isOpening] = [offsetOf(anchor), folds.some((fold) => !fold.open)];
  for (const fold of folds) fold.open = isOpening;
  ui.reading.scrollTop += offsetOf(anchor) - (before + anchor.offsetHeight > 0 ? before : 0);
}

function toRule(by) {
  const boxes = ruleBoxes();
  setPane("policy");
  boxes.at((boxes.indexOf(document.activeElement) + by) % boxes.length)?.focus();
}

function saveBy(key) {
  const wanted = answer.faults.length ? "enter" : "a";
  if (key !== wanted) tell(key === "a" ? "You have marked a question. Enter saves that, and its number clears it." : "Nothing is marked. Press A if all is fine.");
  save(key === wanted);
}

const KEYS = {
  a: () => saveBy("a"),
  enter: () => saveBy("enter"),
  u: () => answer.toggle("unclear"),
  n: () => ui.note.focus(),
  e: () => answer.toggleExample(),
  r: () => toRule(1),
  p: () => togglePane("policy", ui.told),
  g: () => togglePane("guideline", ui.guideline),
  o: toggleFolds,
  j: () => toTurn(1),
  k: () => toTurn(-1),
  "/": () => (setPane("policy"), ui.search.select()),
  arrowleft: () => answer.step(-1),
  arrowright: () => answer.step(1),
  escape: () => ui.reading.focus({ preventScroll: true }),
};

function actionFor({ key: typed, code, target }) {
  const key = typed.toLowerCase();
  if (target.matches("textarea, input:not([type=checkbox])")) {
    if (key === "enter" && target === ui.search && ruleBoxes().length) return () => toRule(1);
    return key === "escape" || (key === "enter" && target !== ui.example) ? KEYS.escape : null;
  }
  if (key === "z") return undo;
  if (key === "enter" && target.matches("button, summary")) return null;
  if (!answer) return key === "enter" ? finish : null;
  if (target.type === "checkbox" && /^arrow(up|down)$/.test(key)) return () => toRule(key === "arrowup" ? -1 : 1);
  if (Object.hasOwn(KEYS, key)) return KEYS[key];
  // By its place too, as some layouts have the digits behind Shift.
  const question = answer.questions.find(({ number }) => String(number) === key || `Digit${number}` === code);
  if (question) return () => answer.toggle("fail", question);
  return /^\p{L}$/u.test(key) ? settle : null;
}

document.onkeydown = (event) => {
  if (!event.key || !ui.welcome.hidden || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down may move on, but must not label items that nobody read.
  if (isBusy || (event.repeat && !/^([jk]|Arrow.*)$/.test(event.key))) settle();
  else action();
};
// A click must not leave the focus on these, or Space, meant to scroll, would press them again.
ui.save.onmousedown = ui.undo.onmousedown = (event) => event.preventDefault();
ui.save.onclick = (event) => save(event.detail < 2);
ui.undo.onclick = (event) => event.detail < 2 && undo();
ui.unclear.onclick = () => (KEYS.u(), KEYS.escape());
ui.teach.onclick = KEYS.e;
ui.showPolicy.onclick = KEYS.p;
ui.showGuideline.onclick = KEYS.g;
ui.finish.onclick = finish;
ui.who.onclick = welcome;
ui.told.onchange = ({ target }) => answer.tick(target.value, target.checked);
ui.note.oninput = () => {
  answer.current.mark.note = ui.note.value;
  answer.draw();
};
ui.example.oninput = () => (answer.example.text = ui.example.value);
// A long text is folded from its foot, which would leave the reader far below it.
ui.reading.onclick = ({ target }) => {
  if (!target.matches(".fold[open] > summary")) return;
  const before = offsetOf(target);
  requestAnimationFrame(() => (ui.reading.scrollTop += offsetOf(target) - before));
};
ui.welcome.onsubmit = (event) => {
  event.preventDefault();
  start();
};

send("task", {}, begin);
