"""`--ray`, on a real local cluster."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pytest

import sixfold
from sixfold.engine import ray_driver
from tests.support.provider import Provider
from tests.support.transcripts import conversation, reply, write_jsonl, write_model

pytest.importorskip("ray", reason="needs the `ray` extra")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")


def descendants(pid):
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            yield child
            yield from descendants(child)


def command_line(pid):
    return Path(f"/proc/{pid}/cmdline").read_bytes()


def test_a_local_cluster_is_started_without_what_asks_a_metadata_service(monkeypatch):
    """No cluster runs here: Ray's own start-up code is called on a stand-in for the node."""
    import ray
    from ray._private import node, services
    from ray._private.accelerators import TPUAcceleratorManager
    from ray._private.resource_and_label_spec import ResourceAndLabelSpec

    api_server, accelerators = mock.Mock(return_value=(None, None)), []
    monkeypatch.setattr(services, "start_api_server", api_server)
    monkeypatch.setattr(TPUAcceleratorManager, "get_current_node_num_accelerators", lambda: 4)

    def start(address, resources=None, **_):
        head = mock.MagicMock(_gcs_address=None, _gcs_client=None)
        head.get_log_file_names.return_value = (None, None)
        head.start_api_server = lambda **options: node.Node.start_api_server(head, **options)
        node.Node.start_head_processes(head)
        accelerators.append(ResourceAndLabelSpec._get_current_node_accelerator(0, resources or {}))

    monkeypatch.setattr(ray, "init", start)
    ray_driver.connect("local")
    assert (api_server.call_count, accelerators) == (0, [(None, 0)])
    start("local")  # Unguarded, the same code reaches both.
    assert (api_server.call_count, accelerators[1]) == (1, (TPUAcceleratorManager, 4))

    monkeypatch.delattr(node.Node, "start_api_server")
    with pytest.raises(AttributeError):
        ray_driver.connect("local")
    assert len(accelerators) == 2


def test_a_local_cluster_stays_on_loopback_whatever_the_environment_says(monkeypatch):
    wanted = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    for name in wanted:
        monkeypatch.setenv(name, "1")
    assert ray_driver.driver_environment("local").items() >= wanted.items()


def test_a_killed_worker_changes_no_verdict_and_limits_are_shared(workspace):
    # The embedded model is slow, and reads just the wrong answers: one before the kill, one after.
    wrong = (0, 25)
    records = [
        conversation(n, reference="lost at sea" if n in wrong else "shipped") for n in range(30)
    ]
    logs = write_jsonl(workspace / "logs.jsonl", records)
    (workspace / "sixfold.yaml").write_text("judge: fleet\ndimensions: {outcome: embedded}")

    def script(request):
        return reply("fail") if "order 3?" in request.prompt else None

    with Provider(script=script, latency_ms=60) as provider:
        write_model(workspace, "fleet", provider, limits={"concurrency": 4})
        command = [sys.executable, "-m", "sixfold", "grade", "--ray", logs, "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            while len(provider.requests) < 50 and process.poll() is None:
                time.sleep(0.01)
            running = {pid: command_line(pid) for pid in descendants(process.pid)}
            worker = next(pid for pid, line in running.items() if line.startswith(b"ray::_Actor"))
            os.kill(worker, signal.SIGKILL)
            summary = json.loads(process.communicate()[0])
        # Ray is connected to in a child, which leaves nothing running.
        assert any(b"ray_driver" in line for line in running.values())
        assert not Path(f"/proc/{next(iter(running))}").exists()
        # That process would ask the cloud's metadata service about the machine.
        assert not any(b"dashboard.py" in line for line in running.values())
        assert (process.returncode, summary["complete"]) == (0, True)
        assert 150 <= len(provider.requests) <= 150 + 4
        assert provider.stats.peak_in_flight <= 4 + 4  # A dead worker's calls linger there.
        on_ray = sixfold.load_run().items
        (workspace / "runs").rename(workspace / "earlier")
        assert sixfold.grade(logs).items == on_ray
    assert {item.status for item in on_ray} == {"pass", "fail"}
    assert all(sixfold.load_run().exchanges(on_ray[n].verdicts["outcome"]) for n in wrong)
