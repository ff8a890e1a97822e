"""Markdown for a pull request: the answer first, and short enough to post as a comment."""

import re
from collections.abc import Iterator

from sixfold.analysis.timeline import Timeline
from sixfold.core.verdict import CAUSES
from sixfold.reporting.contents import Contents
from sixfold.reporting.headline import headline, unchecked
from sixfold.reporting.modes import advice, mode_notes, reliability, scope, toll
from sixfold.reporting.numbers import percent, percent_interval
from sixfold.reporting.reasons.proof import backing
from sixfold.reporting.rules import STATES, by_state, caveats, tally
from sixfold.reporting.text import one_line, printable
from sixfold.reporting.timeline import judge_change, mode_lines, pass_lines, when
from sixfold.reporting.wording import evidence, panel_name, panel_note, panel_reason

_MOST_MODES = 5
_MOST_ROWS = 10
# Markup, and what turns bare text into a link or an emoji. Inside a word, `_` is inert.
_ACTIVE = re.compile(r"[\\`*\[\]<>&|~$]|:(?=\S)|(?<=www)\.|_(?![^\W_])|(?<![^\W_])_", re.IGNORECASE)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_MENTION = re.compile(r"(?<!&)[@#]\w+")


def render_markdown(contents: Contents) -> Iterator[str]:
    sections = (
        _headline(contents),
        _modes(contents),
        _dimensions(contents),
        _trend(contents.timeline),
        _rules(contents),
        _categories(contents),
        _undecided(contents),
        _judges(contents),
    )
    blocks = ("\n".join(section) for section in sections)
    yield "\n\n".join(filter(None, blocks)) + "\n"


def _text(text: str, limit: int = 200) -> str:
    """Text that stays text after other words on a line, or in a cell of a table."""
    line = printable(one_line(text, limit))
    line = _ACTIVE.sub(lambda match: _ENTITIES.get(match[0], f"&#{ord(match[0])};"), line)
    line = re.sub("&#96;([^ &].*?)&#96;", r"<code>\1</code>", line)
    # Forges look for people to notify and issues to link after rendering, but not inside code.
    return _MENTION.sub(r"<code>\g<0></code>", line)


def _row(*cells: object) -> str:
    return f"| {' | '.join(f'{c:,}' if isinstance(c, int) else str(c) for c in cells)} |"


def _headline(contents: Contents) -> Iterator[str]:
    rate, overall = contents.pass_rate(), contents.summary.overall
    yield f"## sixfold: {_text(headline(contents.summary), 1000)}\n"
    if rest := unchecked(contents.summary.dimensions):
        yield f"> **{_text(rest, 1000)}**\n"
    for caution in contents.cautions:
        yield f"> **{caution}**\n"
    if sample := contents.summary.sample:
        yield f"From a random {sample.tasks:,} of {sample.of:,} tasks.\n"
    for name, proof in contents.proofs.items():
        title = f"Verified pass rate on {_text(name)}" if name else "Verified pass rate"
        who = backing(proof.labels, proof.raters, by_people=proof.by_people)
        yield f"**{title}: {percent_interval(proof.pass_rate)}.** {_text(who, 1000)}\n"
    judged = percent_interval(rate.raw)
    figure = f"The judges say {judged}" if None in contents.proofs else f"**Pass rate {judged}**"
    yield (
        f"{figure}, with its 95% interval. "
        f"{overall.failed:,} fail and {overall.undecided:,} are undecided."
    )
    if overall.undecided:
        yield f"Were the undecided all passes, it would be {percent_interval(rate.at_best)}."
    if rate.corrected:
        yield f"Corrected for the judges' known errors: **{percent_interval(rate.corrected)}**."
    yield _text(rate.note, 1000)


def _modes(contents: Contents) -> Iterator[str]:
    failures, modes = contents.failures, contents.modes
    if not modes:
        return
    yield "### What goes wrong\n"
    yield " ".join(_text(note, 1000) for note in (scope(failures), *mode_notes(failures))) + "\n"
    doubt = "" if failures.reliable else reliability(failures)
    if lead := doubt or advice(failures):
        yield f"**{_text(lead, 1000)}**\n"
    for mode in modes[:_MOST_MODES]:
        name = f"**{_text(mode.id)}**{' (new)' if mode.is_new else ''}"
        counts = _text(toll(mode, failures.items), 400)
        yield f"- {name}: {counts}. {_text(mode.definition, 300)}".rstrip()
        for example in mode.examples[:2]:
            finding = example.finding
            parts = (evidence(finding), "" if finding.why else example.comment)
            details = "".join(f" &mdash; {_text(part, 400)}" for part in parts if part)
            yield f"  - <code>{_text(example.item)}</code>{details}"
    if rest := modes[_MOST_MODES:]:
        yield f"\nAlso: {_first([f'{_text(mode.id)} ({mode.items:,})' for mode in rest])}."
    if failures.reliable:
        yield f"\n{_text(reliability(failures), 1000)}"


def _first(names: list[str]) -> str:
    more = f", and {len(names) - _MOST_ROWS:,} more" if names[_MOST_ROWS:] else ""
    return ", ".join(names[:_MOST_ROWS]) + more


def _trend(timeline: Timeline | None) -> Iterator[str]:
    if timeline is None:
        return
    yield "### Trend\n"
    yield _row("As judged", f"The run before ({when(timeline.runs[-2])})", "This run")
    yield _row("---", "---", "---")
    for title, lines in (("Passes", pass_lines(timeline)), ("Has", mode_lines(timeline))):
        for line in lines:
            before = percent_interval(line.before.rate) if line.before else line.lack
            now = percent_interval(line.now.rate) if line.now else "not known"
            yield _row(f"{title} {_text(line.name)}", before, now)
    if change := judge_change(timeline.runs[-1]):
        yield f"\nSince that run: {_text(change, 1000)}."


def _rules(contents: Contents) -> Iterator[str]:
    for dimension, found in contents.rules.items():
        yield f"### Rules{f' ({_text(dimension)})' if len(contents.rules) > 1 else ''}\n"
        yield " ".join([tally(found), *caveats(found)])
        states = by_state(found)
        if broken := states.pop("broken", []):
            yield "\n" + _row("Rule", "Broken", "In play", "Share")
            yield _row("---", "--:", "--:", "---")
        for name, rule in broken[:_MOST_ROWS]:
            title = _text(name) + (" (only warns)" if rule.severity == "warn" else "")
            applies = "unknown" if rule.applies is None else rule.applies
            yield _row(title, rule.broken, applies, percent_interval(rule.rate))
        if rest := broken[_MOST_ROWS:]:
            yield f"\nAlso broken: {_first([_text(name) for name, _ in rest])}."
        for state, rules in states.items():
            yield f"\n{STATES[state]}: {_first([_text(name) for name, _ in rules])}."


def _dimensions(contents: Contents) -> Iterator[str]:
    yield "### Dimensions\n"
    yield _row("Dimension", "Pass rate", "Pass", "Fail", "Undecided", "N/A", "Judge", "Standing")
    yield _row("---", "---", *["--:"] * 4, "---", "---")
    for name, totals in contents.summary.dimensions.items():
        standing = totals.standing if totals.decided else "untested"
        yield _row(
            _text(name),
            percent_interval(contents.pass_rate(name).raw),
            *(totals.passed, totals.failed, totals.undecided, totals.not_applicable),
            _text(panel_name(totals.judges)),
            standing if standing == "certified" else f"**{standing}**",
        )


def _categories(contents: Contents) -> Iterator[str]:
    categories = [
        (f"{_text(dimension)} / {_text(name)}", category)
        for dimension, name, category in contents.failures.commonest()
    ]
    if not categories:
        return
    top = categories[:_MOST_ROWS]
    yield "<details><summary>Failures by dimension and criterion</summary>\n"
    yield _row("Category", "Items", "Share", "Only cause for")
    yield _row("---", "--:", "---", "--:")
    for title, category in top:
        # A rule's share is of the items on which it came into play, so the bases differ.
        base = f" of {category.applies:,}" if category.applies else ""
        yield _row(title, category.count, percent_interval(category.rate) + base, category.alone)
    if rest := len(categories) - len(top):
        yield f"\n`sixfold failures` lists {rest:,} more."
    yield "\n</details>"


def _undecided(contents: Contents) -> Iterator[str]:
    lines = [
        f"- **{_text(name)}**: {count:,} ({percent(count / totals.applicable)}), as {meaning}."
        for name, totals in contents.summary.dimensions.items()
        for cause, meaning in CAUSES.items()
        if (count := totals.causes.get(cause))
    ]
    if lines:
        yield from ("### Undecided\n", *lines)


def _judges(contents: Contents) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for name, totals in contents.summary.dimensions.items():
        note = panel_note(totals.judges)
        text = f"{panel_name(totals.judges)} is {totals.standing}. {panel_reason(totals)}"
        alike.setdefault(f"{text} Note: {note}." if note else text, []).append(name)
    yield "### Judges\n"
    for text, names in alike.items():
        yield f"- **{_text(', '.join(names), 1000)}**: {_text(text, 1000)}"
    yield f"\n<sub>Run {contents.summary.run}</sub>"
