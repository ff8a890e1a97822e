"""The prompt bill on tau-bench's 200 airline transcripts, with the same rubrics for every tool.

The peers are given the rubric text that sixfold sends, and each transcript as plain lines, which
are shorter than sixfold's tagged steps. A cache read costs a tenth of a plain token, and a write
1.25 times one. The two listed models charge a twentieth for a read, so that bill is given too. The
peers mark nothing, so where only marks are cached they pay the plain price.
"""

import argparse
import re
import tempfile
from collections import Counter

from benchmarks.measure import SIXFOLD, measure
from benchmarks.peers import workload
from benchmarks.public_data.labelled_transcripts import TAU_AIRLINE, data_folder
from benchmarks.speed import peer_arguments, run
from sixfold.judging.rendering import arguments_text
from sixfold.readers.assembly import ReadOptions
from sixfold.readers.report import ReadReport
from sixfold.readers.transcripts import read_transcripts
from tests.support.provider import Provider

READ_PRICE, LISTED_READ_PRICE, WRITE_PRICE = 0.1, 0.05, 1.25
LATENCY_MS = 200
AT_MARKS = ("anthropic/claude-sonnet-5-5", "openai/gpt-6.2-sol")
BY_ITSELF = "hosted_vllm/judge"


def bill_a_call(stats, read_price=READ_PRICE):
    """In plain tokens. It is by the call, since sixfold skips a dimension that does not apply."""
    read, written = stats["cached_tokens"], stats["written_tokens"]
    plain = stats["prompt_tokens"] - read - written
    return (plain + read_price * read + WRITE_PRICE * written) / stats["requests"]


def show(tool, stats):
    tokens = stats["prompt_tokens"]
    print(
        f"  {tool:29}{stats['requests']:6,} calls of {tokens / stats['requests']:5,.0f} tokens, "
        f"{stats['cached_tokens'] / tokens:3.0%} read, {stats['written_tokens'] / tokens:3.0%} "
        f"written, billed as {bill_a_call(stats):,.0f}",
        flush=True,
    )


def grade(path, model, concurrency):
    """The provider's counters, and the six rubrics as they were sent."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Provider(prefix_cache=True, latency_ms=LATENCY_MS) as provider,
    ):
        command = [SIXFOLD, "grade", path, "--model", model, "--api-base", provider.url]
        measure([*command, "--concurrency", concurrency], folder)
    questions = (request.prompt.rpartition("</transcript>")[2] for request in provider.requests)
    sent = Counter(re.search(r"(?s)<rubric.*</rubric>", text)[0] for text in questions)
    rubrics = [text for text, _ in sent.most_common(len(workload.RUBRICS))]
    return vars(provider.stats), dict(zip(workload.RUBRICS, rubrics, strict=True))


def as_lines(transcript):
    lines = []
    for step in transcript.steps:
        lines += [f"[{step.role}] {step.text}"] if step.text else []
        lines += [
            f"[tool_call] {call.name}({arguments_text(call.arguments)})" for call in step.calls
        ]
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--concurrency", type=int, default=16, help="sixfold's; 16 is its default")
    arguments = peer_arguments(parser)
    path = data_folder().resolve() / TAU_AIRLINE
    ours = {}
    for model in (*AT_MARKS, BY_ITSELF):
        ours[model], rubrics = grade(path, model, arguments.concurrency)
        show(model, ours[model])
    transcripts = list(map(as_lines, read_transcripts([path], ReadOptions(), ReadReport())))
    work, flags = {"transcripts": transcripts, "rubrics": rubrics}, ("--latency-ms", LATENCY_MS)
    plain, cached = {}, {}
    for peer in arguments.peers:
        _, stats = run(
            peer, arguments.installs, len(transcripts), "--prefix-cache", *flags, work=work
        )
        show(peer, stats)
        plain[peer], cached[peer] = stats["prompt_tokens"] / stats["requests"], bill_a_call(stats)
    for model, stats in ours.items() if arguments.peers else ():
        kind, bills = ("at marks", plain) if model in AT_MARKS else ("by itself", cached)
        cheapest = min(bills, key=bills.get)
        share = bill_a_call(stats) / bills[cheapest]
        print(f"A provider that caches {kind}, {model}: {share:.3f} of {cheapest}'s bill")
        if model in AT_MARKS:
            listed = bill_a_call(stats, LISTED_READ_PRICE) / bills[cheapest]
            print(f"  at its listed price for a read: {listed:.3f}")


if __name__ == "__main__":
    main()
