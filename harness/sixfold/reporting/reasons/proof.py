"""How other commands say that people back a figure."""

from collections.abc import Sequence

from sixfold.core.plural import plural


def backing(labels: int, raters: Sequence[str], *, by_people: bool) -> str:
    names = ", ".join(raters[:3]) + (" and others" if raters[3:] else "")
    if by_people:
        who = f"People back this: they read {plural(labels, 'transcript')} ({names})."
    else:
        who = (
            f"{plural(labels, 'label')} back this, given by a program in place of people ({names})."
        )
    return f"{who} It holds for this run only, and certifies no judge."
