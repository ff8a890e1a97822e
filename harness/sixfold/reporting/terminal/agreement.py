"""Agreement, which is never shown without what chance and a constant answer would score."""

from collections import Counter
from collections.abc import Mapping

from sixfold.analysis.agreement import Agreement, DimensionAgreement
from sixfold.analysis.rater_agreement import RaterAgreement
from sixfold.analysis.rule_agreement import RuleAgreement
from sixfold.core.plural import plural
from sixfold.reporting.numbers import decimal, decimal_interval, percent, percent_interval
from sixfold.reporting.terminal.console import Grid, badge, say
from sixfold.reporting.terminal.run import print_judge_notes
from sixfold.reporting.text import one_line
from sixfold.stats.certification import Certification

_MOST_RATERS = 12
_MOST_COLUMNS = 12
_RESULT_WORDS = {"pass": "clears the floors", "fail": "refused", "inconclusive": "inconclusive"}

Counts = Mapping[str, Mapping[str, float]]


def print_agreement(agreement: Agreement) -> None:
    for place, (name, dimension) in enumerate(agreement.dimensions.items()):
        if place:
            say()
        _print_dimension(name, dimension)
    _print_rules(agreement.rules)
    if agreement.judges:
        say()
        print_judge_notes(agreement.judges)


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
    say(f"\nRule by rule, on {plural(max(one.labels for one in rules.values()), 'label')}", "bold")
    grid = Grid("Rule", ">Caught", ">Missed", ">False alarms", "Fail-recall", "Kappa")
    for name, one in rules.items():
        figures = percent_interval(one.fail_recall), decimal_interval(one.kappa, 2)
        grid.add(one_line(name, 60), one.caught, one.missed, one.false_alarms, *figures)
    grid.print()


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
        if found.truth:
            results = Counter(rater.result for _, rater in raters)
            say(
                ", ".join(f"{_RESULT_WORDS.get(r, 'no result')}: {n:,}" for r, n in results.items())
            )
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
