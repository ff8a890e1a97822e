"""What `show` prints."""

from collections.abc import Sequence

from sixfold.analysis.survey import Survey
from sixfold.core.plural import plural
from sixfold.core.verdict import Verdict
from sixfold.reporting.numbers import money
from sixfold.reporting.terminal.console import Grid, first_few, say, say_next
from sixfold.workspace.cache import Exchange

_MOST_NAMES = 12


def print_survey(found: Survey) -> None:
    counts = [plural(found.tasks, "task"), plural(found.steps, "step")]
    counts.append(plural(found.tool_calls, "tool call"))
    say(f"{plural(found.transcripts, 'transcript')}: {', '.join(counts)}", "bold")
    tokens = [
        f"{'unknown' if count is None else f'{count:,}'} {kind}"
        for kind, count in (("in", found.input_tokens), ("out", found.output_tokens))
    ]
    facts = {
        "Read as": _names([f"{name} ({count:,})" for name, count in found.formats.items()]),
        "First ids": _names(found.first_ids),
        "Authors": _names(found.authors) or "unknown (name one with --author)",
        "Models": _names(found.models),
        "Tokens": f"{', '.join(tokens)}; cost {money(found.cost_usd)}",
        "With": _names([f"{name} {count:,}" for name, count in found.having.items() if count]),
        "None has": _names([name for name, count in found.having.items() if not count]),
        "Other fields": _names(found.fields),
        "Unseen parts": found.unseen_parts and f"{found.unseen_parts:,} (images, audio, files)",
        "Unread": found.unread and plural(found.unread, "record"),
        "Partly read": found.partly_read and plural(found.partly_read, "transcript"),
    }
    for name, value in facts.items():
        if value:
            say(f"{name + ':':14}{value}")
    say()
    grid = Grid("Dimension", "?Judge", ">Model reads", ">Checks apply", ">Needs a model", ">N/A")
    for name, c in found.dimensions.items():
        grid.add(name, c.judge, c.by_model, c.by_checks, c.needs_model, c.not_applicable)
    grid.print()
    is_unread = any(own.needs_model for own in found.dimensions.values())
    say()
    say_next(f"`sixfold grade PATH{' --model ID' * is_unread}` grades them; --dry-run prices it.")


def print_sections(title: str, sections: Sequence[tuple[str, str]], seen: set[str]) -> None:
    """Labelled parts of a prompt. One that is in `seen` is named and not printed again."""
    say(f"\n===== {title}", "bold")
    for label, text in sections:
        if text:
            say(f"----- {label}{' (as above)' if text in seen else ''}", "dim")
            if text not in seen:
                say(text)
            if label in ("system", "transcript"):
                seen.add(text)


def print_exchanges(
    dimension: str, verdict: Verdict, exchanges: Sequence[Exchange], seen: set[str]
) -> None:
    sections = []
    for exchange in exchanges:
        sections += [
            ("system", exchange.system),
            ("transcript", exchange.transcript),
            ("question", exchange.question),
            ("reply" if exchange.usable else "reply, not used", exchange.reply.text),
        ]
    sections.append(("explanation", verdict.explanation))
    print_sections(f"{dimension}: {verdict.status}, by {verdict.judge}", sections, seen)


def _names(names: Sequence[str]) -> str:
    return first_few(names, _MOST_NAMES)
