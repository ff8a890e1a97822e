"""JUnit XML: a test case for each item. An undecided item is an error, since a skip is green."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, tostring

from sixfold.core.run import Item
from sixfold.reporting.contents import Contents
from sixfold.reporting.text import printable
from sixfold.reporting.wording import panel_name, panel_note, panel_reason, verdict_lines


def render_junit(contents: Contents) -> Iterator[str]:
    summary = contents.summary
    # Without a case of its own, a run that stopped after three passes would look green.
    missing = not summary.complete or bool(summary.unread)
    totals = {
        "tests": str(summary.items + missing),
        "failures": str(summary.overall.failed),
        "errors": str(summary.overall.undecided + missing),
        "skipped": "0",
    }
    root = Element("testsuites", {"name": "sixfold", **totals})
    timestamp = f"{summary.created:%Y-%m-%dT%H:%M:%S}"
    suite = _add(root, "testsuite", name="sixfold", timestamp=timestamp, **totals)
    properties = _add(suite, "properties")
    for name, value in _properties(contents).items():
        _add(properties, "property", name=name, value=value)
    if missing:
        case = _add(suite, "testcase", classname="sixfold", name="every record was graded")
        _add(case, "error", type="incomplete", message=" ".join(contents.cautions))
    opening, end, closing = tostring(root, "unicode").rpartition("</testsuite>")
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n{opening}'
    for item in contents.items():
        group = ".".join(filter(None, ("sixfold", item.dataset, item.author)))
        case = _add(suite, "testcase", classname=group, name=item.id)
        if item.status != "pass":
            tag = "failure" if item.status == "fail" else "error"
            lines = verdict_lines(item.verdicts, summary.dimensions)
            problem = _add(case, tag, type=item.status, message=_message(item))
            problem.text = printable("\n".join(lines))
        yield f"{tostring(case, 'unicode')}\n"
        suite.clear()
    yield f"{end}{closing}\n"


def _add(parent: Element, tag: str, /, **attributes: str) -> Element:
    # XML cannot hold most control characters, even escaped.
    return SubElement(parent, tag, {name: printable(text) for name, text in attributes.items()})


def _properties(contents: Contents) -> dict[str, str]:
    properties = {"run": contents.summary.run, "caution": " ".join(contents.cautions)}
    for name, totals in contents.summary.dimensions.items():
        properties |= {
            f"{name}.judge": panel_name(totals.judges),
            f"{name}.standing": totals.standing,
            f"{name}.reason": panel_reason(totals),
            f"{name}.note": panel_note(totals.judges),
        }
    return {name: value for name, value in properties.items() if value}


def _message(item: Item) -> str:
    reasons = (
        f"{name}: {', '.join(verdict.categories) or verdict.cause}"
        for name, verdict in item.verdicts.items()
        if verdict.status == item.status
    )
    return "; ".join(reasons) or "no dimension applies"
