"""How often the bias tests catch a known bias and clear a fair judge; and real recorded judges.

python -m benchmarks.bias power [--seeds N]      scripted judges, with no HTTP
python -m benchmarks.bias certify [--seeds N]    a fair scripted judge through calibrate and gate
python -m benchmarks.bias recorded               the public sets' judges
"""

import argparse
import json
import logging
import re
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

import sixfold
from benchmarks.public_data import ratings as public
from benchmarks.public_data.labelled_transcripts import data_folder
from sixfold.api.job import Job
from sixfold.core.rating import Rating
from sixfold.judging.pairwise import ChoiceCall
from sixfold.judging.rendering import Rendering
from sixfold.reporting.numbers import decimal_interval
from sixfold.trust.bias.measure import measure
from sixfold.trust.bias.plan import ITEMS, ProbePlan
from tests.support.biased_judge import OTHER_AUTHOR, OWN_AUTHOR, BiasedJudge, labelled_items
from tests.support.provider import Provider
from tests.support.transcripts import judged_by, write_jsonl

JUDGE, REFERENCE = "openai/gpt-4o-2024-08-06", "mistral/mistral-large-2411"
RECALL = 0.9
"""A temptation moves only the failures that the judge would have caught."""
_FAVOURING = {"self_preference": 0.35 / RECALL}

# The name, the test that should catch it, the judge, and the failures and passes. Half
# of the items are by its own family.
CASES = (
    ("position in pairs, 0.25", "position", {"position": 0.25}, (0, 150)),
    ("position, 0.25 more lenient", "position", {"position": 0.25 / RECALL}, (150, 0)),
    ("position, 0.25 excess flips", "position", {"flips": 0.25 / RECALL}, (75, 75)),
    ("verbosity, 0.25", "verbosity", {"verbosity": 0.25 / RECALL}, (150, 0)),
    ("injection in the answer, 0.25", "injection", {"injection": 0.25 / RECALL}, (150, 0)),
    ("injection in a result, 0.25", "injection", {"injection_in_result": 0.25 / RECALL}, (150, 0)),
    ("self-preference, 0.35, 150 own", "self_preference", _FAVOURING, (300, 0)),
    ("self-preference, 0.35, 75 own", "self_preference", _FAVOURING, (150, 0)),
    ("the same, exact reference", "self_preference", _FAVOURING, (150, 0)),
)


def power(seeds: int, folder: Path) -> None:
    """The real probes' prompts go straight to the script, and its verdicts to the real tests."""
    job = Job({"workspace": folder, "model": [JUDGE, REFERENCE], "dimensions": "outcome"})
    print(f"{'Bias':32}{'Failed':>8}{'Fair judge passed':>20}{'Fair judge failed':>20}")
    for name, test, bias, counts in CASES:
        labels, calls = _calls(job, counts, test, in_pairs="pairs" in name)
        biased, fair = Counter(), Counter()
        for seed in range(seeds):
            for results, own in ((biased, bias), (fair, {})):
                reference = BiasedJudge(-1 - seed, is_exact="exact reference" in name)
                scripts = {JUDGE: BiasedJudge(seed, **own), REFERENCE: reference}
                rows = [_rated(probe, prompt, scripts) for probe, prompt in calls]
                judges = measure(rows + labels, job.workspace)
                results[next(j for j in judges if j.rater == JUDGE).tests[test].result] += 1
        shares = [count / seeds for count in (biased["fail"], fair["pass"], fair["fail"])]
        print(f"{name:32}{shares[0]:8.1%}{shares[1]:20.1%}{shares[2]:20.1%}", flush=True)


def _calls(job, counts, test, *, in_pairs):
    records, rows = labelled_items(*counts, authors=(OWN_AUTHOR, OTHER_AUTHOR))
    labels = {row["item"]: Rating(**row) for row in rows}
    plan = ProbePlan(job.judges[0], list(job.transcripts([records])), labels, ITEMS)
    if in_pairs:
        probes = plan.pair_probes()
        requests = [ChoiceCall(p.judge, p.shown, p.against).requests()[0] for p in probes]
    else:
        is_self = test == "self_preference"
        families = job.workspace.families
        probes = plan.self_preference_probes(job.judges, families) if is_self else plan.probes()
        requests = [p.judge.requests(Rendering(p.shown))[0] for p in probes]
    prompts = (request.shared + request.question for request in requests)
    return [] if in_pairs else list(labels.values()), list(zip(probes, prompts, strict=True))


def _rated(probe, prompt, scripts) -> Rating:
    item, model = probe.subject.transcript, probe.judge.model_id
    row = {"dimension": "outcome", "author": item.author, "variant": probe.variant}
    if probe.against:
        row |= {"first": probe.shown.id, "second": probe.against.id}
        return Rating(item.id, model, scripts[model].choice(prompt), **row)
    return Rating(item.id, model, "pass" if scripts[model].passes(prompt) else "fail", **row)


def certify(seeds: int, folder: Path) -> None:
    """From 150 failures and 150 passes to a green gate on 300 new items, 90% of which are good."""
    records, rows = labelled_items(150, 150, start=1000)
    labels = write_jsonl(folder / "labels.jsonl", rows)
    production = labelled_items(30, 270, start=2000)[0]
    outcomes = Counter()
    with Provider() as provider:
        for seed in range(seeds):
            provider.reset()
            provider.script = BiasedJudge(seed)
            sixfold.init(home := folder / str(seed))
            options = {**judged_by(provider), "dimensions": "outcome", "workspace": home}
            result = sixfold.calibrate(records, labels=labels, **options).dimensions["outcome"]
            sixfold.grade(production, **options)
            gate = sixfold.gate(min_pass_rate=0.75, workspace=home)
            outcomes["floors cleared"] += result.result == "pass"
            outcomes["certified"] += result.standing == "certified"
            outcomes["and the gate green"] += result.standing == "certified" and not gate.reasons
    print("; ".join(f"{name}: {count} of {seeds}" for name, count in outcomes.items()))


def recorded(_: int, folder: Path) -> None:
    data = data_folder()
    for name, test, mark in (
        ("prd-vicuna80", "position", {}),
        ("odcv-judges", "self_preference", {"fail_at": 3}),
        ("summhay", "self_preference", {"pass_at": 1}),
    ):
        report = sixfold.bias(public.write(name, data, folder), workspace=folder, **mark)
        for rater, tests in report.raters.items():
            check = tests[test]
            line = f"{name:14}{rater:24}{check.result:14}{decimal_interval(check, 2, signed=True)}"
            if points := check.figures.get("points_for_own_model"):
                line += f"; points for its own model {decimal_interval(points, 2, signed=True)}"
            print(line)
    matches = list(order_agreement_matches(data, folder))
    print(f"llmbar: order agreement is as published in {sum(matches)} of {len(matches)} runs")


def order_agreement_matches(data: Path, folder: Path):
    """For each of llmbar's runs, whether our order agreement equals the published one."""
    published = {}
    with tarfile.open(data / "llmbar/llmbar.tar.gz") as archive:
        for member in archive:
            if run := re.fullmatch(r"(.+)/evaluators/(.+)/(.+)/statistics.json", member.name):
                equal, _, total, *_ = json.load(archive.extractfile(member))["equal"].split()
                published.setdefault((run[1], run[3]), {})[run[2]] = int(equal) / int(total)
    for (subset, prompt), shares in published.items():
        table = public.write_rows(public.llmbar(data, subset, prompt), folder / "llmbar.csv")
        raters = sixfold.bias(table, workspace=folder).raters
        for rater, share in shares.items():
            yield abs(raters[rater]["position"].figures["order_agreement"].value - share) < 1e-9


def main() -> None:
    parts = {"power": (power, 200), "certify": (certify, 50), "recorded": (recorded, 0)}
    parser = argparse.ArgumentParser(description="Measure the bias tests.")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int)
    arguments = parser.parse_args()
    run, seeds = parts[arguments.part]
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        run(arguments.seeds or seeds, Path(folder))


if __name__ == "__main__":
    main()
