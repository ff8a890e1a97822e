"""Telling a judge that an upgrade changed from one that its user did.

A fingerprint is made of parts. Those that sixfold supplies are swapped for what release 0.1
supplied, and the user's are left as they are. Only an unedited judge then gets its old fingerprint.
"""

from itertools import product
from pathlib import Path
from typing import cast

from sixfold.core.hashing import digest
from sixfold.judging.checks import Checks
from sixfold.judging.judge import Judge
from sixfold.judging.rubric import load_rubric

_STARTER = Path(__file__).parent.parent / "starter" / "rubrics"
_CHECKS_VERSION = 1
_PROMPT = {
    "system prompt": "9acb677af81e2aaa7a548d20f14a7fd2",
    "rendering": "db7fff96c8fed048ef6d322eded769bc",
    "reply schema": "916d8029d8a54eeef6a654a0d467ba60",
}
_STARTER_TEMPLATE = "be33b58a74a2260036a046162d82960e"
_STARTER_RUBRICS = {
    "outcome": "066de98834f0e35919b9c863f33762ab",
    "process": "7539c2206047e307fe64de898037a0c3",
    "rules": "9ac24afc78f9c1af6be1572de596a1d0",
    "format": "9ef426b6646a14fb7a1bab98204589f3",
    "cost": "3d16c0593ad33d5ad2ef0983a0d7b439",
    "grounding": "f4a3a86464d54079c9ef9844ce86689d",
}
_EMBEDDED_METHODS = {
    "reference": "bfe9f113eebc8033516a7a9a743a624c",
    "grounding": "a8dc7e86bea848f7726d90cd46db7370",
}


def fingerprints_before_upgrade(judge: Judge) -> set[str]:
    """What this judge's fingerprint can have been in release 0.1, if its user has changed nothing.

    There are several where it has the starter files, which it may or may not have had then.
    """
    now = judge.info.parts
    checks = cast(dict[str, object], Checks(judge.rubric, judge.folder).definition)
    before = {
        "rubric": {now["rubric"]},
        "checks": {digest({"version": _CHECKS_VERSION, "python": checks["python"]})},
    }
    if (starter := _STARTER_RUBRICS.get(judge.dimension)) and judge.rubric == load_rubric(
        _STARTER / f"{judge.dimension}.yaml"
    ):
        before["rubric"].add(starter)
    if template := now.get("prompt template"):
        before["prompt template"] = {template}
        if template == digest((_STARTER / "prompt.jinja").read_text("utf-8")):
            before["prompt template"].add(_STARTER_TEMPLATE)
        before |= {name: {value} for name, value in _PROMPT.items()}
        before |= {name: {now[name]} for name in ("model", "endpoint", "parameters")}
    else:
        # The method is named in the rubric, so a change of method is still noticed.
        before["model"] = set(_EMBEDDED_METHODS.values())
    found = {digest(dict(zip(before, parts, strict=True))) for parts in product(*before.values())}
    return found - {judge.info.fingerprint}
