"""Grouping failures by what their explanations say, with no model and no network."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from sixfold.analysis.terms import Vocabulary, clauses_of, terms_in, terms_of

_LEAST_LIKENESS = 0.15
_LONGEST = 600
_MOST_GROUPS = 10
_NAME_WEIGHT = 4.0
_REQUEST_WEIGHT = 0.25
_UNSHARED_WEIGHT = 0.5
_NAME_WORDS = 3
_NAME_SOURCES = 20


class Explained(Struct, frozen=True):
    """Why one item failed."""

    item: str
    text: str
    name: str = ""
    """What the judge called the failure, if it made up a criterion."""
    task: str = ""
    request: str = ""


class Group(Struct, frozen=True):
    """Failures that are worded alike."""

    name: str
    description: str
    """Their most typical explanation."""
    count: int
    items: list[str]
    """The most typical first."""


def group_alike(reasons: Sequence[Explained]) -> list[Group]:
    """The few largest groups that span several tasks. Smaller ones are mostly chance.

    Each explanation is weighted by TF-IDF, with less weight on the words of its task. A cluster of
    these is named by the phrase that best sets it apart.
    """
    reasons = [reason for reason in reasons if reason.text or reason.name]
    if len(reasons) < 2:
        return []
    from sixfold.analysis.clusters import cluster

    tasks = [reason.task or reason.item for reason in reasons]
    gists = [reason.text[:_LONGEST] for reason in reasons]
    names = ["_".join(re.findall(r"[^\W_]+", reason.name[:60].lower())) for reason in reasons]
    texts = [f"{name}. {gist}" for name, gist in zip(names, gists, strict=True)]
    # The judge's own name for the failure is also a term of its own, marked with `=`.
    terms = [terms_of(text) for text in texts]
    for own, name in zip(terms, names, strict=True):
        if name:
            own.append(f"={name}")
    vocabulary = Vocabulary(terms, tasks)
    weights = {term: _weight(term, vocabulary) for term in vocabulary.counts}
    vectors = [
        {term: weights[term] * (_REQUEST_WEIGHT if term in asked else 1) for term in own}
        for own, asked in zip(terms, (set(terms_of(r.request)) for r in reasons), strict=True)
    ]

    by_name: dict[str, list[int]] = {}
    for members in sorted(cluster(vectors, _LEAST_LIKENESS), key=len, reverse=True):
        name = _name([texts[i] for i in members], [terms[i] for i in members], vocabulary)
        by_name.setdefault(name, []).extend(members)
    groups = (
        Group(name, gists[own[0]] or reasons[own[0]].name, len(own), [reasons[i].item for i in own])
        for name, own in by_name.items()
        if len({tasks[i] for i in own}) > 1
    )
    return sorted(groups, key=lambda group: -group.count)[:_MOST_GROUPS]


def _weight(term: str, vocabulary: Vocabulary) -> float:
    # The root keeps a few rare words from outweighing those that a whole group shares.
    weight = math.sqrt(vocabulary.rarity(term)) * vocabulary.generality(term)
    if vocabulary.counts[term] == 1:
        return weight * _UNSHARED_WEIGHT
    return weight * _NAME_WEIGHT if term.startswith("=") else weight


def _name(gists: Sequence[str], terms: Sequence[list[str]], vocabulary: Vocabulary) -> str:
    """An id: what the judge called them, or the phrase that most of them use and few others do."""
    counts = Counter(term for own in terms for term in own)
    least = min(max(2, len(terms) / 4), max(counts.values()))
    scores = {
        term: count * math.sqrt(count / vocabulary.counts[term] * vocabulary.generality(term))
        for term, count in counts.most_common()
        if count >= least
    }
    if named := next((term for term in scores if term.startswith("=")), None):
        return named.removeprefix("=")
    clauses = (
        [word for word in clause if word.stem in scores]
        for gist in gists[:_NAME_SOURCES]
        for clause in clauses_of(gist)
    )
    phrases = (words[at : at + _NAME_WORDS] for words in clauses for at in range(len(words)))
    best = max(
        phrases, key=lambda p: sum(scores.get(t, 0) for t in dict.fromkeys(terms_in(p))), default=[]
    )
    return "_".join(word.spelling for word in best).replace(" ", "_") or "unnamed"
