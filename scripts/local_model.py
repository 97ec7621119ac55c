"""SmolLM2-360M-Instruct behind llama.cpp, on loopback.

usage: local_model.py prepare | serve | run COMMAND...
"""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = HERE.parent / ".local-model"
SERVER = HOME / "llama/bin/llama-server"
WEIGHTS = HOME / "smollm2-360M-q8_0.gguf"
PORT = 8089
# With one slot and no prompt cache, an answer does not depend on what was asked before it.
OPTIONS = (
    f"--alias smollm2-360M --host 127.0.0.1 --port {PORT} --threads 1 --ctx-size 2048 --parallel 1 "
    "--no-cache-prompt --cache-ram 0 --no-webui --embeddings --pooling mean"
)


def prepare() -> None:
    if not SERVER.exists():
        installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if installer is None:
            sys.exit("Install micromamba (or conda), which fetches llama.cpp from conda-forge.")
        print("Installing llama.cpp...", flush=True)
        where = ["--prefix", str(HOME / "llama"), "--channel", "conda-forge"]
        subprocess.run([installer, "create", "-y", "-q", *where, "llama.cpp=9222=cpu*"], check=True)
    if not WEIGHTS.exists():
        print("Downloading and converting the model...", flush=True)
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "gguf", "huggingface_hub"], check=True
        )
        draft = WEIGHTS.with_suffix(".part")
        subprocess.run([sys.executable, HERE / "make_gguf.py", "360M", draft], check=True)
        draft.rename(WEIGHTS)


def _is_ready() -> bool:
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{PORT}/health", timeout=2):
            return True
    except OSError:
        return False


@contextmanager
def serving() -> Iterator[subprocess.Popen[bytes]]:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", PORT))
        except OSError:
            sys.exit(f"Port {PORT} is in use. Stop what is listening there.")
    with (HOME / "server.log").open("wb") as log:
        command = [str(SERVER), "-m", str(WEIGHTS), *OPTIONS.split()]
        command += ["--chat-template-file", str(HERE / "chat_template.jinja")]
        server = subprocess.Popen(
            command, stdout=log, stderr=log, env=os.environ | {"MKL_NUM_THREADS": "1"}
        )
    try:
        deadline = time.monotonic() + 120
        while not _is_ready():
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The server did not start. See {HOME / 'server.log'}.")
            time.sleep(0.2)
        yield server
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["prepare"]:
            prepare()
        case ["serve"]:
            with serving() as process:
                print(
                    f"smollm2-360M is at http://127.0.0.1:{PORT}/v1. Ctrl-C stops it.", flush=True
                )
                process.wait()
        case ["run", *command] if command:
            with serving():
                sys.exit(subprocess.run(command).returncode)
        case _:
            sys.exit(__doc__)
