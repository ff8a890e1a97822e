// Highlights a finding in a transcript view, as leniently as judging/evidence.py looks it up.

// An ellipsis stands for words left out, and so do the tags that only the judge was shown.
const GAP = /\[?(?:\.\.\.|…)\]?|<call\b|\btool="|">|<\/?(?:call|thinking|unseen)\b[^>]*>/;
const LONGEST_FRAGMENT = 2000;
const IN_WORD = /[\p{L}\p{N}_]/u;

/**
 * Marks the finding's quote, and tags its step with `label`.
 * Returns the element to scroll to, or null if the finding points at nothing in the view.
 */
function markEvidence(view, finding, label) {
  const named = view.querySelector(`[data-step="${Number(finding.step)}"]`);
  const isQuoted = finding.quote && finding.quote_found !== false;
  const marks = !isQuoted ? [] : (markPlace(named, finding) ?? markQuote([named, ...view.querySelectorAll(".part")], finding.quote));
  const part = marks[0]?.closest(".part") ?? named;
  if (!part) return null;
  const missing = finding.quote_found === false ? " (quote not in the transcript)" : "";
  const tag = element(`span.badge.${finding.severity === "warn" ? "warn" : "fail"}`, label + missing);
  const twin = [...part.firstChild.children].find((other) => other.isEqualNode(tag));
  if (!twin) part.firstChild.append(tag);
  part.classList.add("cited");
  for (const mark of marks) {
    mark.title = label;
    mark.closest("details")?.setAttribute("open", "");
    mark.closest(".long")?.lastChild.setAttribute("open", "");
  }
  return marks[0] ?? twin ?? tag;
}

/** An exact check says just where it looked. Null if the finding does not, or the words are not there. */
function markPlace(step, { exact, quote, call, occurrence = 0 }) {
  if (!exact || !step) return null;
  const made = call == null ? null : step.querySelectorAll(".call")[call];
  const name = made?.querySelector("code");
  const own = made ? made.querySelector("pre") : step.querySelector(":scope > .text, :scope > .long > .text");
  const block = name?.textContent === quote ? name : own;
  // A check reads the values of a call's arguments, and not their names.
  const nodes = block ? textNodes(block).filter((node) => !node.parentNode.closest(".key")) : [];
  const text = nodes.map((node) => node.data).join("");
  const pieces = text.split(quote, occurrence + 2);
  if (pieces.length < occurrence + 2) return made ? markQuote([made], quote) : null;
  const start = pieces.slice(0, -1).join(quote).length;
  return wrap(nodes, { start, end: start + quote.length });
}

/** A model gives only words. Whole words come before parts of words, and what was said before what was thought. */
function markQuote(parts, quote) {
  // The judge read JSON's escapes and our own, and neither kind is drawn.
  const unescaped = quote.replace(/\\(?:u[\da-f]{4}|["\\/bfnrt])/g, (code) => JSON.parse(`"${code}"`));
  const readings = [...new Set([quote, unescaped, quote.replaceAll("&lt;", "<")])].map(patternsOf);
  for (const part of parts.filter(Boolean)) {
    const blocks = [...part.querySelectorAll(".text")];
    const said = quote.includes("<thinking>") ? blocks : blocks.filter((block) => !block.closest(".thinking"));
    for (const [among, isWhole] of [[said, true], [blocks, true], [said, false], [blocks, false]]) {
      // The line between two blocks ends a word.
      const nodes = among.flatMap((block) => [...textNodes(block), new Text("\n")]);
      const text = nodes.map((node) => node.data).join("");
      const spans = readings.map((patterns) => findInOrder(text, patterns, isWhole)).find(Boolean);
      // From the end, since marking splits nodes and would move what follows.
      if (spans) return spans.reverse().flatMap((span) => wrap(nodes, span).reverse()).reverse();
    }
  }
  return [];
}

function patternsOf(quote) {
  const alike = (character) =>
    ["'‘’", '"“”'].filter((set) => set.includes(character)).map((set) => `[${set}]`)[0] ??
    `\\u{${character.codePointAt(0).toString(16)}}`;
  return quote
    .split(GAP)
    .map((fragment) => [...fragment.replace(/\s/g, "")].slice(0, LONGEST_FRAGMENT))
    .filter((characters) => characters.length)
    .map((characters) => new RegExp(characters.map(alike).join("\\s*"), "giu"));
}

function findInOrder(text, patterns, isWhole) {
  const splitsWord = (at) => IN_WORD.test(text[at - 1] ?? "") && IN_WORD.test(text[at] ?? "");
  const spans = [];
  for (const pattern of patterns) {
    pattern.lastIndex = spans.at(-1)?.end ?? 0;
    let match = pattern.exec(text);
    while (match && isWhole && (splitsWord(match.index) || splitsWord(pattern.lastIndex))) match = pattern.exec(text);
    if (!match) return null;
    spans.push({ start: match.index, end: pattern.lastIndex });
  }
  return spans;
}

function textNodes(node) {
  return node.nodeType === Node.TEXT_NODE ? [node] : [...node.childNodes].flatMap(textNodes);
}

function wrap(nodes, { start, end }) {
  const marks = [];
  let offset = 0;
  for (const node of nodes) {
    const [from, to] = [Math.max(start - offset, 0), Math.min(end - offset, node.length)];
    offset += node.length;
    if (from >= to || !node.parentNode) continue;
    const range = new Range();
    range.setStart(node, from);
    range.setEnd(node, to);
    marks.push(element("mark"));
    range.surroundContents(marks.at(-1));
  }
  return marks;
}
