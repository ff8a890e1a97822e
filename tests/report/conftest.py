from pathlib import Path

import pytest

import sixfold
from tests.support.browser import page, shared_chromium  # noqa: F401
from tests.support.provider import Provider
from tests.support.transcripts import write_model

RUBRIC = """\
question: Is its {name} sound?
criteria:
  - {{id: wrong, description: One way to fail.}}
  - {{id: lapse, description: Another way.}}
"""


class Desk:
    """A workspace with the dimensions `outcome` and `tone`, whose judges pass all by default."""

    def __init__(self, root, provider):
        self.root, self.provider = root, provider
        self.replies = {}
        """By the number of an item's order, then by dimension or by judge."""
        for path in (root / "rubrics").glob("*.yaml"):
            path.unlink()
        for name in ("outcome", "tone"):
            (root / "rubrics" / f"{name}.yaml").write_text(RUBRIC.format(name=name))
        self.assign("mistral-judge")
        provider.script = self._reply

    def assign(self, *judges):
        for judge in judges:
            write_model(self.root, judge, self.provider)
        (self.root / "sixfold.yaml").write_text(f"judge: [{', '.join(judges)}]\n")

    def url(self, **options):
        return Path(sixfold.report(**options).path).as_uri()

    def _reply(self, request):
        for number, replies in self.replies.items():
            if f"Where is order {number}?" in request.prompt:
                dimension = "tone" if "Is its tone" in request.prompt else "outcome"
                return replies.get(dimension, replies.get(request.model))
        return None


@pytest.fixture(scope="package")
def chromium():
    """One browser for this folder, which its `__init__.py` makes a package."""
    yield from shared_chromium()


@pytest.fixture
def desk(workspace):
    with Provider() as provider:
        yield Desk(workspace, provider)
