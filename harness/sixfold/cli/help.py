"""The layout of `--help`: commands and flags in groups, with the everyday ones first."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

COMMANDS = {
    "Every day": ("show", "grade", "failures", "report", "diff", "gate", "compare"),
    "Back the numbers with people's labels": (
        *("status", "label", "verify", "calibrate", "bias", "recheck", "agree", "audit"),
    ),
    "Set up and tidy": ("init", "draft", "preflight", "runs", "delete"),
}
SHARED_FLAGS = {
    "Calling models": (
        *("--model", "--api-base", "--api-key-env", "--max-cost", "--concurrency"),
        *("--batch", "--ray"),
    ),
    "Reading transcripts": (
        *("--policy", "--field", "--join", "--author", "--dataset", "--tag", "--limit"),
    ),
    "Reading labels": ("--label-field", "--source", "--pass-at", "--fail-at", "--column"),
    "General": ("--json", "--workspace", "--help"),
}
_SHARED = {flag for flags in SHARED_FLAGS.values() for flag in flags}

Rows = list[tuple[str, str]]
# Contexts and formatters are click's in some releases of Typer, and private in others.


class Commands(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        for title, names in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:9}", self.commands[name].get_short_help_str(200)) for name in names]
                )

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        formatter.write_paragraph()
        formatter.write(f"{self.epilog}\n")


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [
            piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)
        ]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        for title, rows in self.sections(ctx).items():
            with formatter.section(title):
                formatter.write_dl(rows)

    def sections(self, ctx: Any) -> dict[str, Rows]:
        """The help of each argument and flag, under its heading."""
        arguments, flags = [], {}
        for parameter in self.get_params(ctx):
            if (row := parameter.get_help_record(ctx)) is None:
                continue
            if parameter.param_type_name == "argument":  # Typer would add its Python type.
                arguments.append((parameter.metavar or "", getattr(parameter, "help", "")))
            else:
                flags[max(parameter.opts, key=len)] = row
        sections = {
            "Arguments": arguments,
            "Options": [row for flag, row in flags.items() if flag not in _SHARED],
            **{
                title: [flags[flag] for flag in shared if flag in flags]
                for title, shared in SHARED_FLAGS.items()
            },
        }
        return {title: rows for title, rows in sections.items() if rows}
