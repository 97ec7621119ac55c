"""Clients that go their own way. `make test-libraries` runs this with no network but loopback."""

import fcntl
import shutil
import socket
import struct
import time
from dataclasses import replace

import pytest

from tests.live.real_libraries import LIBRARIES
from tests.support.apps import APP_CASES, APP_RECORDINGS, ORDER_CASE
from tests.support.project import ROOT
from tests.support.server import Response
from tests.support.upstreams import any_provider
from tests.support.web import Service

KEYS = {"MODEL_KEY": "mk-7Qp2Xw9Lr4Zt8Bv", "ORDERS_KEY": "ok-3Hs6Yd1Nf5Kc0Jm"}
CHAT = "/api/v1/chat/completions"
# Each with the path that the model is asked at, and the number of its tool's requests.
STARTS = {
    "with_addresses:azure": ("/openai/deployments/bot/chat/completions?api-version=2024-10-21", 0),
    "with_addresses:fixed": (CHAT, 0),
    "with_addresses:on_requests": (CHAT, 1),
    "with_addresses:on_aiohttp": (CHAT, 1),
    "node with_fetch.mjs": (CHAT, 1),
}
_SET_FLAGS, _UP = 0x8914, 0x1


@pytest.fixture(autouse=True, scope="module")
def only_loopback():
    routes = open("/proc/self/net/route").read().splitlines()[1:]  # noqa: SIM115
    assert not routes and len(socket.if_nameindex()) == 1, "run this under `unshare -rn`"
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))


def declare(project, start, **fields):
    shutil.copytree(ROOT / "tests/live/library_apps", project.path, dirs_exist_ok=True)
    (project.path.parent / "node_modules").symlink_to(LIBRARIES / "node_modules")
    app = {"run" if " " in start else "call": start, "python": str(LIBRARIES / "bin/python")}
    config = {"apps": {"helpdesk": app | fields}}
    project.write_all({"promptreg.yaml": config, APP_CASES: [ORDER_CASE]})


@pytest.mark.parametrize("start", STARTS)
def test_it_replays_in_another_folder_with_other_credentials(project, server, monkeypatch, start):
    path, fetches = STARTS[start]
    server.answer = lambda call: any_provider(replace(call, path=call.path.partition("?")[0]))
    for name, key in KEYS.items():
        monkeypatch.setenv(name, key)
    with Service() as orders:
        orders.answer = Response(b"It has shipped.")
        upstream = {"model.test": server.url.removesuffix("/v1"), "orders.test": orders.origin}
        declare(project, start, upstream=upstream, env=dict.fromkeys(KEYS, "dummy"))
        ran = project.run("record", "--allow-code")
    assert ran.code == 0 and not ran.says("not sealed"), ran.output
    calls = server.take()
    assert {call.path for call in calls} == {path}
    assert all(KEYS["MODEL_KEY"] in str(call.headers) for call in calls)
    assert [KEYS["ORDERS_KEY"] in str(call) for call in orders.calls] == [True] * fetches
    assert not any(key in project.read(APP_RECORDINGS) for key in KEYS.values())

    clone = project.save().clone("ci")
    for change in (lambda name: monkeypatch.setenv(name, f"other-{name}-4Rt7"), monkeypatch.delenv):
        for name in KEYS:
            change(name)
        report = clone.check("--offline", "--allow-code")
        assert (report.code, report["warnings"], server.calls) == (0, [], []), report
        assert report.case("order")["reply"] == "It is shipped."


def test_a_stream_with_a_short_time_out_passes_on_a_slow_model(project, server):
    server.answer = lambda call: time.sleep(4) or any_provider(call)
    declare(project, "with_addresses:impatient", upstream={"openai": server.url})
    report = project.check("--allow-code")
    assert (report.code, report.case("order")["samples"], len(server.calls)) == (0, 1, 2)
