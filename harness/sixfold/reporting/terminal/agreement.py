"""Agreement, which is never shown without what chance and a constant answer would score."""

from collections import Counter
from collections.abc import Mapping

from sixfold.analysis.agreement import Agreement, DimensionAgreement
from sixfold.analysis.rater_agreement import RaterAgreement
from sixfold.analysis.rule_agreement import RuleAgreement
from sixfold.core.estimate import Result
from sixfold.core.plural import plural
from sixfold.reporting.numbers import decimal, decimal_interval, percent, percent_interval
from sixfold.reporting.terminal.console import Grid, badge, say
from sixfold.reporting.terminal.run import print_judge_notes
from sixfold.reporting.text import one_line
from sixfold.stats.certification import Certification
from sixfold.stats.reliability import RELIABLE_ALPHA

_MOST_RATERS = 12
_MOST_COLUMNS = 12
_RESULT_WORDS: dict[Result, str] = {
    "pass": "clears the floors",
    "fail": "refused",
    "inconclusive": "inconclusive",
}

Counts = Mapping[str, Mapping[str, float]]


def print_agreement(agreement: Agreement, *, details: bool) -> None:
    """One comparison is shown in full; several get a row each, unless `details`."""
    found = agreement.dimensions
    if details or sum(_comparisons(dimension) for dimension in found.values()) == 1:
        for name, dimension in found.items():
            _print_dimension(name, dimension)
            say()
    else:
        _print_summary(found)
    _print_rules(agreement.rules)
    print_judge_notes(agreement.judges)
    say(_answer(agreement), "bold")


def _comparisons(found: DimensionAgreement) -> int:
    return 1 if not found.truth and len(found.raters) <= 2 else max(len(found.raters), 1)


def _print_summary(dimensions: Mapping[str, DimensionAgreement]) -> None:
    if not any(found.truth for found in dimensions.values()):
        grid = Grid("Dimension", ">Items", ">Raters", ">Krippendorff's alpha", ">Fleiss' kappa")
        for name, found in dimensions.items():
            figures = decimal(found.alpha), decimal(found.fleiss)
            grid.add(name, found.items, len(found.among), *figures)
        grid.print()
        say()
    rows = [
        (name, *pair)
        for name, found in dimensions.items()
        # Two raters held against each other have the same figures.
        for pair in list(found.raters.items())[-_comparisons(found) :]
    ]
    if len(rows) > _MOST_RATERS:
        say(f"The {_MOST_RATERS} of {len(rows):,} with the lowest kappa; --json has them all.")
        rows.sort(key=lambda row: (row[2].kappa.value is None, row[2].kappa.value))
    grid = Grid("Dimension", "Rater", ">Items", ">Agreed", "?>By chance", "Kappa", "Result")
    for name, who, rater in rows[:_MOST_RATERS]:
        grid.add(
            *(name if len(dimensions) > 1 else "", who, rater.n),
            *(percent(rater.agreement.value), percent(rater.chance)),
            *(decimal_interval(rater.kappa, 2), _RESULT_WORDS.get(rater.result, "")),
        )
    grid.print()
    say("\nKappa is agreement beyond chance: 0 is none, and 1 is perfect.")
    say("--details gives every figure, and the reason for each result.", "dim")


def _answer(agreement: Agreement) -> str:
    found = agreement.dimensions.values()
    judged = (rater for one in found for rater in one.raters.values() if rater.source != "human")
    results = Counter(rater.result for rater in judged if rater.result in _RESULT_WORDS)
    if results:
        rest = "".join(f"; {n:,} {_RESULT_WORDS[r]}" for r, n in results.items() if r != "pass")
        return f"Judges that clear the floors: {results['pass']:,} of {results.total():,}{rest}."
    lowest = " at its lowest" if len(found) > 1 else ""
    return (
        f"The raters' alpha{lowest} is {decimal(agreement.alpha)}. Labels that are to test a judge "
        f"need {RELIABLE_ALPHA}."
    )


def print_certification(gate: Certification, *, rater: str = "judge", truth: str = "label") -> None:
    """The four checks, chance, the baseline and the confusion matrix. The caller adds a heading."""
    grid = Grid("Check", "Estimate", ">Floor", "Result")
    for name, check in (
        ("agreement", gate.agreement),
        ("fail-recall", gate.fail_recall),
        ("pass-recall", gate.pass_recall),
    ):
        grid.add(name, percent_interval(check), percent(check.limit), badge(check.result))
    kappa = gate.reference_kappa
    grid.add(
        "kappa at 1/3 failures",
        decimal_interval(kappa),
        decimal(kappa.limit, 2),
        badge(kappa.result),
    )
    grid.print()
    say(f"Kappa as labelled {decimal_interval(gate.kappa, 4)}.")
    if gate.production_kappa.value is not None:
        say(
            f"At the production failure rate of {percent(gate.production_fail_rate)}: kappa "
            f"{decimal_interval(gate.production_kappa)}, and "
            f"{percent_interval(gate.fail_precision)} of its fails are real."
        )
    table = gate.table
    counts = {
        "fail": {"fail": table.both_fail, "pass": table.missed - table.undecided_fails},
        "pass": {"fail": table.false_alarms - table.undecided_passes, "pass": table.both_pass},
    }
    if table.undecided_fails or table.undecided_passes:
        counts["fail"]["undecided"] = table.undecided_fails
        counts["pass"]["undecided"] = table.undecided_passes
    _print_context(gate.chance, gate.baseline, counts, rater, truth)


def _print_rules(rules: Mapping[str, RuleAgreement]) -> None:
    if not rules:
        return
    say(f"Rule by rule, on {plural(max(one.labels for one in rules.values()), 'label')}", "bold")
    grid = Grid("Rule", ">Caught", ">Missed", ">False alarms", "Fail-recall", "Kappa")
    for name, one in rules.items():
        figures = percent_interval(one.fail_recall), decimal_interval(one.kappa, 2)
        grid.add(one_line(name, 60), one.caught, one.missed, one.false_alarms, *figures)
    grid.print()
    say()


def _print_dimension(name: str, found: DimensionAgreement) -> None:
    say(f"{name}: {plural(found.ratings, 'rating')} of {plural(found.items, 'item')}", "bold")
    if 0 < len(found.labels) <= _MOST_COLUMNS:
        shares = (f"{label} {percent(n / found.ratings)}" for label, n in found.labels.items())
        say(f"Labels: {', '.join(shares)}.")
    levels = sorted(found.alphas, key=lambda level: level != found.level)
    alphas = ", ".join(f"{decimal(found.alphas[level], 4)} {level}" for level in levels)
    say(
        f"Among {_names(found.among)}: Krippendorff's alpha {alphas}; "
        f"Fleiss' kappa {decimal(found.fleiss, 4)}."
    )
    if found.alpha is None:
        say("Those are undefined, as the items that they share all have one and the same label.")
    if found.ceiling is not None:
        ceiling = decimal(found.ceiling, 4)
        say(f"A judge's kappa against any one of them has a ceiling of about {ceiling}.")

    if len(found.pairs) > 1 or not found.raters:
        headers = ["Rater", "Rater", ">Items", "Cohen's kappa"]
        if any(pair.weighted_kappa for pair in found.pairs):
            headers.append("Weighted")
        grid = Grid(*headers)
        for pair in found.pairs:
            kappas = filter(None, (pair.kappa, pair.weighted_kappa))
            grid.add(pair.a, pair.b, pair.n, *(decimal_interval(kappa, 4) for kappa in kappas))
        say()
        grid.print()

    raters = list(found.raters.items())
    if len(raters) > _MOST_RATERS:
        say(f"\nThe {_MOST_RATERS} of {len(raters):,} with the lowest kappa; --json has them all.")
        raters.sort(key=lambda entry: (entry[1].kappa.value is None, entry[1].kappa.value))
    if not found.truth and len(raters) == 2:
        _print_rater(*raters[1], [raters[0][0]])
        return
    for rater_name, rater in raters[:_MOST_RATERS]:
        others = [other for other in found.among if other != rater_name]
        _print_rater(rater_name, rater, found.truth or others)


def _print_rater(name: str, rater: RaterAgreement, reference: list[str]) -> None:
    against = _names(reference)
    rows = against if len(reference) == 1 else "them"
    verdict = f": {_RESULT_WORDS[rater.result]}" if rater.result in _RESULT_WORDS else ""
    say(f"\n{name} against {against}, on {plural(rater.n, 'item')}{verdict}", "bold")
    if rater.reason:
        say(rater.reason)
    if rater.certification:
        print_certification(rater.certification, rater=name, truth=rows)
    elif rater.confusion:
        weighted = rater.weighted_kappa
        say(
            f"Agreement {percent_interval(rater.agreement)}, "
            f"kappa {decimal_interval(rater.kappa, 4)}"
            + (f", weighted kappa {decimal_interval(weighted, 4)}." if weighted else ".")
        )
        _print_context(rater.chance, rater.baseline, rater.confusion, name, rows)


def _print_context(
    chance: float | None, baseline: float | None, counts: Counts, rater: str, truth: str
) -> None:
    say(
        f"Chance alone would agree on {percent(chance)}, "
        f"and always giving the commonest label on {percent(baseline)}."
    )
    given = list(next(iter(counts.values())))
    # Too many labels for a matrix: each row names its commonest confusion instead.
    is_wide = len(given) > _MOST_COLUMNS
    columns = ["Most confused with"] if is_wide else [f">{label}" for label in given]
    grid = Grid(f"{truth} \\ {rater}", *columns, ">All", ">Share", ">Agreed")
    everything = sum(sum(row.values()) for row in counts.values())
    for label, row in counts.items():
        total = sum(row.values())
        most, other = max(
            ((n, other) for other, n in row.items() if other != label), default=(0, "")
        )
        cells = (
            [f"{other} ({_count(most)})" if most else ""] if is_wide else map(_count, row.values())
        )
        share = percent(total / everything if everything else None)
        grid.add(
            label, *cells, _count(total), share, percent(row[label] / total if total else None)
        )
    grid.print()


def _count(count: float) -> str:
    return f"{count:,.1f}".removesuffix(".0")


def _names(raters: list[str]) -> str:
    return ", ".join(raters) if len(raters) <= 4 else plural(len(raters), "rater")
