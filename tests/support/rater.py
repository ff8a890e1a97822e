"""A scripted rater, who answers the labelling server by the requests that its page makes."""

import re
import signal
import subprocess

import httpx

_LINK = re.compile(r"(http://127\.0\.0\.1:\d+)/\?(token=[\w-]+)")


def run_and_label(command, fails, **options):
    """Run a command to its end. If it serves a page, answer all of it and then stop it.

    Args:
        fails: Says from a transcript's steps, as the page gets them, whether it fails a dimension.
        options: For `subprocess.Popen`.

    Returns:
        A `CompletedProcess`, whose `stdout` has both streams.
    """
    printed = []
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    ) as process:
        try:
            for line in process.stdout:
                printed.append(line)
                if (link := _LINK.search(line)) and not _answer_all(*link.groups(), fails):
                    process.send_signal(signal.SIGINT)
        except BaseException:
            process.kill()
            raise
    return subprocess.CompletedProcess(command, process.returncode, "".join(printed))


def _answer_all(address, token, fails):
    """Whether the server then stops by itself."""
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:

        def post(action, **said):
            response = client.post(f"/{action}?{token}", json={"rater": "script", **said})
            return response.raise_for_status().json()

        state = post("next")
        while "key" in state:
            steps = state["transcript"]["steps"]
            asked = (question["dimension"] for question in state["questions"])
            marks = {name: {"label": "fail" if fails(steps, name) else "pass"} for name in asked}
            state = post("answer", key=state["key"], marks=marks)
        if "stops_in" in state:
            post("finish")
        return "stops_in" in state
