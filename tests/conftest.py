import os
import socket
from unittest import mock

import pytest

from tests.support.project import SYSTEM, Project, clean_environment
from tests.support.server import Server


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """No test sees a real key, and none can look up a host other than this machine."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"a test tried to reach {host}"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    with mock.patch.dict(os.environ, clean_environment(), clear=True):
        yield


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def shop(project, server):
    """A prompt with three passing must-pass cases, not yet committed."""
    return project.set_up(server)


@pytest.fixture
def quick_retries(monkeypatch):
    """Shortens the pauses between attempts. A short `timeout` would also cut off a slow answer."""
    monkeypatch.setattr("promptreg.replies.live.client._FIRST_BACKOFF", 0.001)


@pytest.fixture
def no_sockets(monkeypatch):
    def forbid():
        def refuse(*arguments, **options):
            raise AssertionError("a socket was opened")

        monkeypatch.setattr(socket.socket, "connect", refuse)
        monkeypatch.setattr(socket, "socketpair", refuse)

    return forbid


@pytest.fixture
def locked(shop):
    """The shop, recorded and committed, with the hooks installed."""
    shop.write(SYSTEM, "One.\n\n\n\n\nTwo.\n")
    shop.run("record")
    shop.save().run("install")
    return shop
