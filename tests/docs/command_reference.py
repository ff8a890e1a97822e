"""Writes the real help into docs/commands.md: `python -m tests.docs.command_reference`."""

import inspect
from collections import Counter
from pathlib import Path

import typer

from sixfold.cli import app
from sixfold.cli.help import COMMANDS, SHARED_FLAGS

PAGE = Path(__file__).parents[2] / "docs/commands.md"
MARK = "<!-- Generated from the help by tests/docs/command_reference.py -->\n"


def commands():
    return typer.main.get_command(app).commands


def current_page():
    group = typer.main.get_command(app)
    parent = group.make_context("sixfold", ["grade"])
    contexts = {name: type(parent)(own, parent, name) for name, own in group.commands.items()}
    sections = {name: context.command.sections(context) for name, context in contexts.items()}
    uses = Counter(row for own in sections.values() for rows in own.values() for row in rows)
    shared = {
        title: [row for own in sections.values() for row in own.get(title, ()) if uses[row] > 1]
        for title in SHARED_FLAGS
    }
    parts = []
    for title, names in COMMANDS.items():
        parts.append(f"## {title}")
        parts += [_command(contexts[name], sections[name], shared) for name in names]
    parts.append("## Shared options")
    parts += [f"### {title}\n\n{_table(dict.fromkeys(rows))}" for title, rows in shared.items()]
    return PAGE.read_text().partition(MARK)[0] + MARK + "\n" + "\n\n".join(parts) + "\n"


def _command(context, sections, shared):
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)[1:]])
    own, also = [], []
    for title, rows in sections.items():
        common = [row for row in rows if row in shared.get(title, ())]
        own += [row for row in rows if row not in common]
        if common and title != "General":
            also.append(f"[{title.lower()}](#{title.lower().replace(' ', '-')})")
            if set(common) != set(shared[title]):
                also[-1] += f" ({', '.join(f'`{flag.split()[0]}`' for flag, _ in common)})"
    text = inspect.cleandoc(command.help).replace("\n\n", "\n")
    takes = f"It also takes the options for {' and '.join(also)}." if also else ""
    parts = (f"### {context.info_name}", f"`{usage}`", text, own and _table(own), takes)
    return "\n\n".join(filter(None, parts))


def _table(rows):
    cells = [(name.replace("|", "\\|"), " ".join(text.split())) for name, text in rows]
    lines = [f"| `{name}` | {text} |" for name, text in cells]
    return "\n".join(["| Option | Meaning |", "|---|---|", *lines])


if __name__ == "__main__":
    PAGE.write_text(current_page())
