"""Proxies in the environment, and certificates from a private CA."""

import os
import shutil
import socket
import ssl
import subprocess
import sys

import pytest

from tests.support.server import Server


@pytest.fixture(autouse=True)
def no_network_settings(isolated):
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            del os.environ[name]


@pytest.fixture
def shop(project, server, monkeypatch):
    """A project whose model has a made-up host, which leads to this machine."""
    resolve = socket.getaddrinfo

    def made_up(host, *arguments, **options):
        is_model = host in ("model.test", b"model.test", "localhost", b"localhost")
        return resolve("127.0.0.1" if is_model else host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", made_up)
    server.url = server.url.replace("127.0.0.1", "model.test")
    return project.set_up(server)


class SocksServer(Server):
    """Agrees to a SOCKS5 tunnel, and then plays the server at its far end."""

    def __init__(self):
        self.ports_asked = []
        super().__init__()

    def finish_request(self, connection, address):
        _, methods = connection.recv(2, socket.MSG_WAITALL)
        connection.recv(methods, socket.MSG_WAITALL)
        connection.sendall(b"\x05\x00")
        asked = connection.recv(7 + len("model.test"), socket.MSG_WAITALL)
        self.ports_asked.append(int.from_bytes(asked[-2:]))
        connection.sendall(b"\x05\x00\x00\x01" + bytes(6))
        super().finish_request(connection, address)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_calls_go_through_a_socks_proxy(shop, server, scheme):
    with SocksServer() as proxy:
        os.environ["ALL_PROXY"] = f"{scheme}://127.0.0.1:{proxy.server_port}"
        assert shop.check().code == 0
    assert (set(proxy.ports_asked), server.calls) == ({server.server_port}, [])


def test_calls_go_through_an_http_proxy_whatever_another_variable_holds(shop, server):
    with Server() as proxy:
        os.environ |= {"HTTP_PROXY": proxy.url.removesuffix("/v1"), "HTTPS_PROXY": "socks://x"}
        assert shop.check().code == 0
    assert (proxy.calls[0].path, server.calls) == (f"{server.url}/chat/completions", [])


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_server_in_no_proxy_is_called_directly(shop, server, scheme):
    with SocksServer() as proxy:
        os.environ["ALL_PROXY"] = f"{scheme}://127.0.0.1:{proxy.server_port}"
        os.environ["NO_PROXY"] = "model.test"
        assert shop.check().code == 0
    assert len(server.calls) == 3


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_a_model_on_this_machine_is_called_directly(shop, server, host, variable):
    shop.write("prompt/model.yaml", shop.read("prompt/model.yaml").replace("model.test", host))
    with Server() as proxy:
        os.environ[variable] = proxy.url.removesuffix("/v1")
        assert shop.check().code == 0
    assert (len(server.calls), proxy.calls) == (3, [])


@pytest.mark.parametrize(
    "address",
    [
        "socks://me:secret@127.0.0.1:{port}",
        "socks4://127.0.0.1:{port}",
        "http://me:secret@127.0.0.1:port",
        "socks5://me:secret@127.0.0.1:{port}",
        "http://me:secret@127.0.0.1:{port}",
    ],
)
def test_a_proxy_that_cannot_be_used_is_one_plain_message(shop, server, address):
    with Server() as gone:
        os.environ["ALL_PROXY"] = address.format(port=gone.server_port)
    report = shop.check()
    (error,) = report["errors"]
    assert report.code == 3 and "ALL_PROXY" in error and "secret" not in error
    assert not server.calls


def test_a_proxy_that_does_not_speak_socks_is_one_plain_message(shop):
    def answer_in_http(connection, address):
        connection.recv(3, socket.MSG_WAITALL)
        connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with Server() as proxy:
        proxy.finish_request = answer_in_http
        os.environ["ALL_PROXY"] = f"socks5://127.0.0.1:{proxy.server_port}"
        (error,) = shop.check()["errors"]
    assert "ALL_PROXY" in error


def test_an_install_without_socks_names_the_package(shop, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "socksio", None)
    os.environ["ALL_PROXY"] = f"socks5://127.0.0.1:{server.server_port}"
    (error,) = shop.check()["errors"]
    assert "socksio" in error


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not on PATH")
    folder = tmp_path_factory.mktemp("ca")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
        "-subj /CN=private -addext subjectAltName=IP:127.0.0.1 -keyout key -out ca.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    subprocess.run(["openssl", "rehash", "."], cwd=folder, check=True, capture_output=True)
    return folder / "ca.pem"


@pytest.fixture
def private(project, server, certificate):
    """A project whose server shows that certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, certificate.with_name("key"))

    def accept():
        connection, address = server.socket.accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept
    server.url = server.url.replace("http:", "https:")
    return project.set_up(server)


def test_an_unknown_certificate_names_the_variable(private):
    (error,) = private.check()["errors"]
    assert "SSL_CERT_FILE" in error and "running" not in error


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_a_private_ca_is_trusted_from_the_environment(private, certificate, variable):
    os.environ[variable] = str(certificate if variable == "SSL_CERT_FILE" else certificate.parent)
    assert private.check().code == 0


def test_a_private_ca_is_trusted_from_an_untracked_env_file(private, certificate):
    private.write_all({"ca.pem": certificate.read_text(), ".env": "SSL_CERT_FILE=ca.pem\n"})
    assert private.json("check", folder="prompt").code == 0
    assert private.save().check("--refresh").code == 3


@pytest.mark.parametrize("name", ["absent.pem", "prompt/model.yaml", "prompt"])
def test_a_file_that_holds_no_certificate_is_named(private, name):
    private.write(".env", f"SSL_CERT_FILE={name}\n")
    (error,) = private.check()["errors"]
    assert "SSL_CERT_FILE" in error and name in error
