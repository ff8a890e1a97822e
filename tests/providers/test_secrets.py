"""No secret leaves a route: not to the terminal, the store or a report. All are made up."""

import socketserver
import threading
from contextlib import contextmanager

import pytest

import sixfold
from sixfold.providers.call import Reply
from sixfold.providers.scrub import Scrubber
from tests.support.provider import Answer, Provider
from tests.support.transcripts import conversation, judged_by, reply, write_jsonl

KEY = "made/up-Key-0123456789"


@contextmanager
def refusing_proxy():
    class Refuse(socketserver.StreamRequestHandler):
        def handle(self):
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def everything_kept(cli, workspace, *results):
    for form in ("html", "junit", "csv", "jsonl"):
        assert cli("report", "--format", form, "--output", f"report.{form}").code == 0
    files = [path.read_bytes().decode("latin-1") for path in workspace.rglob("*") if path.is_file()]
    return "\n".join([*files, *(one.out + one.err for one in results)])


@pytest.mark.parametrize(
    "login",
    ["http://ann:Zebra9pass", "http://ann:Zebra9%40p@ss", "ann:Zebra9pass", "http://a:Zebra9/#"],
)
def test_a_proxys_password_is_kept_nowhere(cli, workspace, monkeypatch, login):
    path = write_jsonl(workspace / "logs.jsonl", [conversation(1)])
    with refusing_proxy() as proxy:
        monkeypatch.setenv("https_proxy", f"{login}@{proxy}")
        monkeypatch.setenv("no_proxy", "unused.invalid")
        # A loopback address that is not exempt from the proxy, which refuses to go there.
        address = f"https://127.0.0.2:{proxy.partition(':')[2]}/v1"
        flags = ("--model", "openai/mock", "--api-base", address, "--dimension", "rules")
        result = cli("grade", path, *flags)
    assert result.code == 4
    kept = result.out + result.err + (workspace / "runs/store.db").read_bytes().decode("latin-1")
    if sixfold.load_run().summary.items:
        kept += everything_kept(cli, workspace)
    assert "Zebra9" not in kept


@pytest.mark.parametrize("batch", [(), ("--batch",)])
def test_a_key_echoed_in_a_good_reply_is_kept_nowhere(cli, workspace, monkeypatch, batch):
    monkeypatch.setenv("MY_KEY", KEY)
    path = write_jsonl(workspace / "logs.jsonl", [conversation(1)])
    echo = Answer(reply("fail", explanation=f"You sent {KEY}."), served=f"mock-{KEY}")
    with Provider(script=lambda _: echo) as provider:
        flags = ("--model", "openai/mock", "--api-base", provider.url, "--api-key-env", "MY_KEY")
        result = cli("grade", path, *flags, *batch, "--json")
    kept = everything_kept(cli, workspace, result, cli("show", "--item", "item-1"))
    assert "You sent [key]." in kept
    assert "0123456789" not in kept


def test_a_key_that_the_agent_leaked_is_still_a_judges_evidence():
    leak = "sk-the-agents-own-1234"
    with Provider(script=lambda _: reply("fail", ("other", 5, leak))) as provider:
        run = sixfold.grade(conversation(1, answer=f"Use {leak}"), **judged_by(provider))
    assert run["item-1"].verdicts["rules"].findings[-1].quote_found


def test_a_word_that_stands_in_for_a_key_changes_no_reply():
    honest = Reply("ollama was called", served="ollama/qwen")
    assert Scrubber("ollama").reply(honest) == honest
    assert Scrubber(KEY).reply(Reply(KEY.replace("/", "\\/"))).text == "[key]"
