"""A scripted model that names and sorts failure modes, by a phrase that each finding holds.

It tests the path of `failures --discover`, and says nothing about any real model.
"""

import random
import re
from collections import Counter

PHRASE = re.compile(r"It (\w+ the \w+)")


class Sorter:
    """A script for `Provider`. It proposes each `It VERB the NOUN` that it is shown twice."""

    def __init__(self, noise=0.0):
        self.noise = noise
        """The share of findings that it puts in any mode at all."""
        self.proposed_from = []

    def __call__(self, request):
        listed = re.findall(r"(?m)^(\w+): (.*)$", request.prompt.rpartition("<modes>\n")[2])
        findings = re.findall(r"(?m)^(\d+)\. (.*)$", request.prompt.rpartition("<findings>\n")[2])
        phrases = {int(n): (PHRASE.findall(text) or [None])[0] for n, text in findings}
        if "modes" in request.schema["properties"]:
            self.proposed_from.append(request.prompt)
            named = [p for p, count in Counter(phrases.values()).most_common() if p and count > 1]
            return {"modes": [{"id": p.title(), "definition": f"Always {p}."} for p in named]}
        rng, ids = random.Random(request.prompt), [name for name, _ in listed if name != "user"]

        def mode(phrase):
            if rng.random() < self.noise:
                return rng.choice(ids)
            return next((name for name, text in listed if phrase and phrase in text), None)

        return {"findings": [{"n": n, "mode": mode(phrase)} for n, phrase in phrases.items()]}
