"""A certificate authority that lasts for one run. No private key of it is ever in a file."""

import os
import ssl
from contextlib import ExitStack, suppress
from pathlib import Path

import trustme

from promptreg.extensions.apps.network.doors import is_loopback


class Authority:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._authority = trustme.CA(organization_name="promptreg")
        self._contexts: dict[str, ssl.SSLContext] = {}

    def bundle(self, usual: str | None) -> str:
        """Returns a file with its certificate. Given `usual`, that file's or the system's follow.

        Those are slow to load, and only a host that is passed through needs them.
        """
        file = self._folder / ("authority.pem" if usual is None else "authorities.pem")
        if not file.exists():
            roots = b""
            if usual is not None:
                with suppress(OSError):
                    roots = Path(usual or ssl.get_default_verify_paths().cafile or "").read_bytes()
            file.write_bytes(self._authority.cert_pem.bytes() + roots)
        return str(file)

    def context_for(self, host: str) -> ssl.SSLContext:
        """Returns what a server needs to answer as the host. Raises ValueError for a bad name."""
        if host not in self._contexts:
            names = {host, "localhost", "127.0.0.1", "::1"} if is_loopback(host) else {host}
            issued = self._authority.issue_cert(*names)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.set_alpn_protocols(["http/1.1"])
            with ExitStack() as pipes:
                parts = (issued.cert_chain_pems[0], issued.private_key_pem)
                certificate, key = (_piped(each.bytes(), pipes) for each in parts)
                context.load_cert_chain(certificate, key)
            self._contexts[host] = context
        return self._contexts[host]


def wget_settings(bundle: str) -> str:
    """Returns a file that has wget trust the bundle, as no variable does."""
    file = Path(f"{bundle}.wgetrc")
    if not file.exists():
        file.write_bytes(b"ca_certificate = " + os.fsencode(bundle))
    return str(file)


def _piped(content: bytes, pipes: ExitStack) -> str:
    """Returns a path that gives the content once, since `ssl` loads a key only from a path."""
    reading, writing = os.pipe()
    pipes.callback(os.close, reading)
    with open(writing, "wb") as pipe:
        pipe.write(content)
    return f"/dev/fd/{reading}"
