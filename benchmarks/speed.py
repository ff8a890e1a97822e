"""sixfold on three hosted ids, five peers and a bare client on the same work, as ratios.

The work is six judges on each of N synthetic 6 KB transcripts, at concurrency 64, against the
loopback provider. Times include start-up. sixfold runs as shipped, with its store on and its
starter rubrics; the peers have their caches and displays off, and one-line rubrics. Every peer runs
once at the first size, and the two fastest go on.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import SIXFOLD, measure, provider_process, provider_stats
from benchmarks.peers import workload

PEERS = Path(__file__).with_name("peers")
DRIVERS = {
    "promptfoo": "run_promptfoo.py",
    "deepeval": "run_deepeval.py",
    "phoenix": "run_phoenix.py",
    "pydantic": "run_pydantic_evals.py",
    "inspect": "run_inspect.py",
}
# These tools ask for their verdict in prose, not with a schema.
REPLIES = {
    "inspect": "The transcript meets the rubric.\nGRADE: C",
    "deepeval": '{"reason": "The transcript meets the rubric.", "score": 10}',
    "promptfoo": '{"reason": "The transcript meets the rubric.", "pass": true, "score": 1}',
}
MODELS = ("openai/gpt-6.2-sol", "anthropic/claude-sonnet-5-5", "gemini/gemini-3.8-flash")
BARE = "aiohttp alone"
SHORT_RUN = 1000
"""Fewer transcripts take about a second, so the median of three runs is reported."""


def write_transcripts(path, count):
    """The peers' transcripts as chat messages, with a system message so that `rules` applies."""
    with path.open("w") as file:
        for index in range(count):
            messages = [{"role": "system", "content": "Change only what the ticket needs."}]
            for kind, text in re.findall(r"(?m)^\[(\w+)\] (.*)", workload.transcript(index)):
                if kind == "tool_call":
                    name, argument = re.fullmatch(r'(\w+)\(path="(.*)"\)', text).groups()
                    call = {"name": name, "arguments": json.dumps({"path": argument})}
                    messages[-1]["tool_calls"] = [{"id": f"c{len(messages)}", "function": call}]
                elif kind == "tool_result":
                    answers = messages[-1]["tool_calls"][0]["id"]
                    messages.append({"role": "tool", "tool_call_id": answers, "content": text})
                else:
                    messages.append({"role": kind, "content": text})
            file.write(json.dumps({"id": str(index), "messages": messages}) + "\n")
    return path


def grade_command(folder, url, count, model=MODELS[0]):
    (folder / "judges/bench").mkdir(parents=True)
    (folder / "judges/bench/model.yaml").write_text(json.dumps({"id": model, "api_base": url}))
    (folder / "sixfold.yaml").write_text("judge: bench\n")
    path = write_transcripts(folder / "transcripts.jsonl", count)
    return [SIXFOLD, "grade", path, "--concurrency", workload.CONCURRENCY]


def command_of(tool, installs, folder, url, count):
    if tool in MODELS:
        return grade_command(folder, url, count, tool)
    if tool == "promptfoo":
        executable = installs / "promptfoo/node_modules/.bin/promptfoo"
        driver = [sys.executable, PEERS / DRIVERS[tool], "--promptfoo", executable]
    elif tool in DRIVERS:
        driver = [installs / "venvs" / tool / "bin/python", PEERS / DRIVERS[tool]]
    else:
        driver = [sys.executable, PEERS / "run_floor.py"]
    return [*driver, "--base-url", url, "--transcripts", count]


def run(tool, installs, count, *provider_flags, work=None):
    """One tool's measurements and the provider's counters, once every call is seen to be made.

    `work` gives a peer other `transcripts` and `rubrics` than the synthetic ones.
    """
    reply = ["--reply", REPLIES[tool]] if tool in REPLIES else []
    with tempfile.TemporaryDirectory() as folder, provider_process(*provider_flags, *reply) as url:
        # No keys, no proxies, and every opt-out from telemetry.
        opt_outs = dict(line.split("=") for line in (PEERS / "offline.env").read_text().split())
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "LANG": "C.UTF-8", **opt_outs}
        if work:
            (Path(folder) / workload.GIVEN).write_text(json.dumps(work))
        command = command_of(tool, installs, Path(folder), url, count)
        measured = measure(command, folder, env=environment)
        stats = provider_stats(url)
    if stats["statuses"] != {"200": count * len(workload.RUBRICS)}:
        sys.exit(f"{tool} did not make each call once: {stats['statuses']}")
    return measured, stats


def timed(tools, installs, count, *provider_flags, rounds=1):
    """Each tool's median wall and CPU seconds, printed too. The tools take turns."""
    runs = {tool: [] for tool in tools}
    for _ in range(rounds):
        for tool in tools:
            runs[tool].append(run(tool, installs, count, *provider_flags)[0])
    wall, cpu = {}, {}
    for tool, own in runs.items():
        wall[tool] = statistics.median(each.seconds for each in own)
        cpu[tool] = statistics.median(each.cpu_seconds for each in own)
        print(
            f"  {tool:29}{count * len(workload.RUBRICS) / wall[tool]:7,.0f} calls/s "
            f"{wall[tool]:6.2f} s {cpu[tool]:6.2f} s of CPU {own[0].megabytes:6,.0f} MB",
            flush=True,
        )
    return wall, cpu


def calls_per_second(installs, models, peers, count):
    print(f"\n{count:,} transcripts, no latency", flush=True)
    rounds = 3 if count < SHORT_RUN else 1
    wall, cpu = timed((*models, *peers, BARE), installs, count, rounds=rounds)
    fastest, leanest = (min(peers or [BARE], key=seconds.get) for seconds in (wall, cpu))
    for model in models:
        print(
            f"  {model}: {wall[fastest] / wall[model]:.2f} times as fast as {fastest}; "
            f"by CPU time, {cpu[leanest] / cpu[model]:.2f} times {leanest}"
        )


def with_latency(installs, model, count):
    print(f"\n{count:,} transcripts, 200 ms latency", flush=True)
    wall, _ = timed((model, BARE), installs, count, "--latency-ms", 200)
    print(f"  {model} takes {wall[model] / wall[BARE]:.2f} times as long as {BARE}")


def peer_arguments(parser):
    """Parse the command line, and install the peers if they are missing."""
    parser.add_argument("installs", type=Path, help="where the peers are, or are to be, installed")
    parser.add_argument("--peers", nargs="*", choices=DRIVERS, default=list(DRIVERS))
    arguments = parser.parse_args()
    arguments.installs = arguments.installs.resolve()
    if arguments.peers and not (arguments.installs / "promptfoo/node_modules").exists():
        subprocess.run([PEERS / "install.sh", arguments.installs], check=True)
    return arguments


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transcripts", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--latency-transcripts", type=int, nargs="*", default=[300])
    parser.add_argument("--models", nargs="+", choices=MODELS, default=MODELS)
    arguments = peer_arguments(parser)
    installs, peers = arguments.installs, arguments.peers
    if len(peers) > 2:
        print(f"Every peer, {arguments.transcripts[0]:,} transcripts", flush=True)
        wall, _ = timed(peers, installs, arguments.transcripts[0])
        peers = sorted(peers, key=wall.get)[:2]
    for count in arguments.transcripts:
        calls_per_second(installs, arguments.models, peers, count)
    for count in arguments.latency_transcripts:
        with_latency(installs, arguments.models[0], count)


if __name__ == "__main__":
    main()
