"""The two pages. What needs no script is drawn here, so that it shows in a preview and prints."""

from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sixfold.comparison.result import Comparison
from sixfold.core.plural import plural
from sixfold.core.verdict import CAUSES
from sixfold.reporting import comparison as comparing
from sixfold.reporting import headline, modes, numbers, rules, timeline, wording
from sixfold.reporting.contents import Contents
from sixfold.reporting.html.assets import bundle, content_policy
from sixfold.reporting.html.authors import comparison_in
from sixfold.reporting.html.cards import card_of
from sixfold.reporting.html.payload import payload
from sixfold.reporting.reasons.proof import backing
from sixfold.reporting.text import one_line, printable
from sixfold.trust.standing import weakest
from sixfold.workspace.records import today

_ITEM_STYLES = ("overview.css", "transcript.css", "items.css")
_ITEM_SCRIPTS = ("dom.js", "transcript.js", "evidence.js", "data.js", "item.js", "grid.js")


def render_html(contents: Contents) -> Iterator[str]:
    """The report on a run."""
    over_time = contents.timeline
    comparison, why_not_compared = comparison_in(contents)
    return _render(
        "report.html",
        _ITEM_STYLES,
        (*_ITEM_SCRIPTS, "navigation.js"),
        contents=contents,
        summary=contents.summary,
        cards=[card_of(contents.workspace, judge) for judge in contents.judges],
        timeline=over_time,
        comparison=comparison,
        why_not_compared=why_not_compared,
        payload=payload(contents),
    )


def render_comparison(comparison: Comparison) -> str:
    """A comparison on a page of its own."""
    return "".join(_render("comparison_page.html", (), (), comparison=comparison))


def _render(
    template: str, styles: tuple[str, ...], scripts: tuple[str, ...], **data: object
) -> Iterator[str]:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
        finalize=_shown,
    )
    environment.filters |= {"prose": _prose, "one_line": one_line, "percent": numbers.percent}
    environment.filters |= {"points": numbers.points, "file_names": _file_names}
    environment.globals |= {
        "numbers": numbers,
        "wording": wording,
        "headline": headline,
        "comparing": comparing,
        "on_modes": modes,
        "on_rules": rules,
        "on_time": timeline,
    }
    environment.globals |= {
        "CAUSES": CAUSES,
        "backing": backing,
        "plural": plural,
        "weakest": weakest,
        "today": today(),
    }
    style = bundle("theme.css", "page.css", "comparison.css", *styles)
    script = bundle("controls.js", *scripts)
    return environment.get_template(template).generate(
        style=Markup(style), script=Markup(script), policy=content_policy(style, script), **data
    )


def _shown(value: object) -> object:
    if isinstance(value, int):
        return f"{value:,}"
    return printable(value) if type(value) is str else value


def _file_names(paths: list[str]) -> str:
    """Without their folders, which are nobody else's business."""
    return one_line(", ".join(Path(path).name or path for path in paths))


def _prose(text: str) -> Markup:
    """One of our own sentences, with its `commands` set as code."""
    pieces = enumerate(printable(text).split("`"))
    return Markup().join(Markup("<code>%s</code>") % p if i % 2 else p for i, p in pieces)
