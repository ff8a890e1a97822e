// Draws the data of transcript.py. Needs dom.js. All of a transcript's own words sit in `.text`.

const ROLES = { system: "System", user: "User", assistant: "Agent", tool: "Tool result" };
// A page may change these limits before it draws. Short members of JSON share a line of `width`.
const FOLD = { characters: 1500, lines: 16 };
const LONGEST_WHOLE = 20_000;
const JSON_LIMITS = { characters: 100_000, inline: 64, indent: 20, width: 0 };

function transcriptView(data) {
  const rules = data.rules.map((r) => `${r.id}${r.severity ? ` (${r.severity})` : ""}: ${r.text}`);
  const given = (title, text) =>
    text && element("details.part.given", element("summary", title), textBlock(text));
  const part = (kind, title, body) => element(`section.part.${kind}`, element("header", title), body);
  const expected = data.expected_calls;
  return element(
    "div.transcript",
    element("p.muted.small", data.usage.join(" · ")),
    given("Policy", data.policy),
    given(`Rules (${rules.length})`, rules.join("\n")),
    given(`Tools offered (${data.tools.length})`, data.tools.join("\n\n")),
    data.documents.map(({ title, text }) =>
      part("document", element("b", "Document", title && `: ${title}`), textBlock(text)),
    ),
    data.steps.map((step, index) => stepView(step, index + 1, index + 1 === data.answer_step)),
    data.error && part("error", element("b", "The agent crashed"), textBlock(data.error)),
    data.references.map((text) => part("reference", element("b", "Reference answer"), textBlock(text))),
    expected && part("reference", element("b", "Expected calls"), expected.length ? expected.map(callView) : "None."),
  );
}

function stepView(step, number, isAnswer) {
  const node = element(
    `section.part.${step.role}`,
    { "data-step": number },
    element(
      "header",
      element("span.number", String(number)),
      element("b", ROLES[step.role]),
      step.name && element("code.text", step.name),
      step.subagent && element("span", `sub-agent ${step.subagent}`),
      isAnswer && element("span", "final answer"),
      step.is_error && element("span.badge.fail", "error"),
    ),
    step.thinking && element("details.thinking", element("summary", "Thinking"), textBlock(step.thinking)),
    step.text && textBlock(step.text, step.role === "tool"),
    step.unseen?.map((kind) => element("p.notice", `Not shown here, nor to the judges: ${kind}`)),
    step.calls.map(callView),
  );
  node.classList.toggle("subagent", Boolean(step.subagent));
  return node;
}

function callView([name, text]) {
  const title = element("p", element("span.muted.small", "Calls "), element("code.text", name));
  return element("div.call", title, text && textBlock(text, true));
}

/** Only what a tool reads or writes is laid out: an answer's own format may be what is judged. */
function textBlock(text, isData = false) {
  const body = element(isData ? "pre.text" : "div.text", { dir: "auto" }, (isData && layOutJson(text)) || inPieces(text));
  const shown = body.textContent;
  if (shown.length <= FOLD.characters && shown.split("\n").length <= FOLD.lines) return body;
  const toggle = element("summary", `${text.length.toLocaleString("en")} characters`);
  return element("div.long", body, element("details.fold", toggle));
}

/** Laying out megabytes at once would freeze the page. A piece waits until it is scrolled to. */
function inPieces(text) {
  if (text.length <= LONGEST_WHOLE) return text;
  return text.match(/[^]{1,5000}(?:\n|$)|[^]{1,5000}/gu).map((piece) => element("div.piece", piece));
}

/** Indents token by token, so that numbers and repeated keys stay as written. Null if not JSON. */
function layOutJson(text) {
  if (text.length > JSON_LIMITS.characters || !/^\s*[[{]/.test(text)) return null;
  try {
    JSON.parse(text);
  } catch {
    return null;
  }
  const tokens = [...text.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{},:]|[^\s[\]{},:]+/g)];
  const opened = [];
  for (const token of tokens) {
    const member = opened.at(-1)?.member;
    if (member && ",]}".includes(token[0])) member.size = token.index - member.index;
    if ("[{".includes(token[0])) opened.push(Object.assign(token, { member: token }));
    else if (token[0] === ",") opened.at(-1).member = token;
    else if ("]}".includes(token[0])) opened.at(-1).isLong = token.index - opened.pop().index > JSON_LIMITS.inline;
  }
  const newLine = () => `\n${"  ".repeat(Math.min(opened.length, JSON_LIMITS.indent))}`;
  return tokens.map((token, index) => {
    const [word] = token;
    if ("[{".includes(word)) {
      opened.push(Object.assign(token, { used: token.size }));
      return token.isLong ? word + newLine() : word;
    }
    if ("]}".includes(word)) return opened.pop().isLong ? newLine() + word : word;
    if (word === ",") {
      const parent = opened.at(-1);
      if (!parent.isLong || (parent.used += token.size) <= JSON_LIMITS.width) return ", ";
      parent.used = token.size;
      return `,${newLine()}`;
    }
    if (word === ":") return ": ";
    const plain = word[0] === '"' ? `"${JSON.parse(word)}"` : word;
    return tokens[index + 1]?.[0] === ":" ? element("span.muted.key", plain) : plain;
  });
}
