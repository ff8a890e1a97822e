// The pane that keeps the policy beside the transcript: rendered, searchable, and with its rules to tick.

const ui = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));
let lastTold = null;

/** How many steps at the start are system messages. They are in this pane, not in the transcript. */
function systemSteps({ steps }) {
  const first = steps.findIndex((step) => step.role !== "system" || step.unseen);
  return Math.max(first, 0);
}

function drawPolicy(data, takesRules) {
  const messages = data.steps.slice(0, systemSteps(data)).map((step) => step.text ?? "");
  const texts = [...new Set([data.policy, ...messages])].filter(Boolean);
  const lines = [...texts.flatMap((text) => text.split("\n")), ...data.rules.map((rule) => rule.text), ...data.tools];
  const told = { whole: JSON.stringify([texts, data.rules, data.tools, takesRules]), lines: new Set(lines) };
  const isSame = told.whole === lastTold?.whole;
  const isNew = (line) => lastTold && !lastTold.lines.has(line);
  // Marks help only where most of the text is as it was.
  const isAlike = lines.filter(isNew).length < lines.length / 2;
  const marked = (line, node) => (node.classList.toggle("changed", Boolean(isAlike && isNew(line))), node);

  ui.work.classList.toggle("untold", !lines.length);
  ui.showPolicy.hidden = !lines.length;
  ui.sameness.textContent = !lastTold ? "" : isSame ? "Same as the last item" : "Not the same as the last item";
  ui.sameness.className = `small ${isSame ? "muted" : "changed"}`;
  ui.showPolicy.classList.toggle("changed", Boolean(lastTold) && !isSame);
  if (isSame) {
    for (const node of ui.told.querySelectorAll(".changed")) node.classList.remove("changed");
  } else {
    const section = (title, nodes) => nodes.length > 0 && [element("h3.source", { "data-level": 0 }, title), nodes];
    const prose = (text) => text.split("\n").filter((line) => line.trim()).map((line) => marked(line, lineView(line)));
    const parts = [
      section(takesRules ? "Rules: tick any that it breaks" : "Rules", data.rules.map((rule) => marked(rule.text, ruleView(rule, takesRules)))),
      texts.map((text) => section(messages.includes(text) ? `System message (step ${messages.indexOf(text) + 1})` : "Policy", prose(text))),
      section("Tools offered", data.tools.map((tool) => marked(tool, element("p.line.tool", tool)))),
    ];
    ui.told.replaceChildren(element("div", parts));
    ui.told.scrollTop = 0;
  }
  lastTold = told;
  ui.search.value = "";
  searchPolicy();
}

function ruleView({ id, text, severity }, takesRules) {
  const box = takesRules && !severity && element("input", { type: "checkbox", value: id });
  return element("label.line.rule", box, element("span", text, " ", element("code.muted", id, severity && " (only a warning)")));
}

/** Markdown a line at a time, so that a policy in any other markup loses no word and keeps its numbers. */
function lineView(line) {
  const inline = (text) =>
    text.split(/(\*\*[^*]+\*\*|`[^`]+`)/).map((piece, at) => {
      if (at % 2 === 0) return piece;
      return piece[0] === "`" ? element("code", piece.slice(1, -1)) : element("b", piece.slice(2, -2));
    });
  const heading = /^(#{1,6}) +(.*)/.exec(line);
  if (heading) return element("h4", { "data-level": heading[1].length }, inline(heading[2]));
  const [start, indent, bullet] = /^(\s*)([-*+] +)?/.exec(line);
  return element(`p.line${bullet ? ".bullet" : ""}${indent ? ".nested" : ""}`, inline(line.slice(start.length)));
}

/** Leaves the passages that hold every word, under their headings. An indented line goes with its parent. */
function searchPolicy() {
  const words = ui.search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const passages = [];
  let headings = [];
  for (const node of ui.told.firstChild.children) {
    node.hidden = words.length > 0;
    if (node.dataset.level) headings = [...headings.filter((above) => above.dataset.level < node.dataset.level), node];
    else if (node.matches(".line + .nested")) passages.at(-1).push(node);
    else passages.push([...headings, node]);
  }
  const found = passages.filter((nodes) => {
    const text = nodes.filter((node) => !node.matches(".source")).map((node) => node.textContent.toLowerCase()).join("\n");
    return words.every((word) => text.includes(word));
  });
  for (const node of found.flat()) node.hidden = false;
  ui.told.classList.toggle("none", words.length > 0 && !found.length);
  highlight(words.length ? new Set(found.flat()) : [], words);
}

function highlight(nodes, words) {
  if (!CSS.highlights) return;
  const found = new Highlight();
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "gi");
  for (const text of [...nodes].flatMap(textNodes)) {
    for (const { index, 0: word } of text.data.matchAll(pattern)) {
      found.add(new StaticRange({ startContainer: text, startOffset: index, endContainer: text, endOffset: index + word.length }));
    }
  }
  CSS.highlights.set("found", found);
}

const ruleBoxes = () => [...ui.told.querySelectorAll(".rule:not([hidden]) input")];

ui.search.oninput = () => {
  searchPolicy();
  ui.told.scrollTop = 0;
};
