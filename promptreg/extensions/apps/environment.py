"""The environment that an application runs in: the proxy's address, dummy keys and its Python."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.network.authority import wget_settings
from promptreg.extensions.apps.network.credentials import DUMMY_KEY, KEY_HOSTS
from promptreg.extensions.apps.network.doors import Address, Door
from promptreg.extensions.apps.network.proxy import Proxy
from promptreg.extensions.apps.paths import Paths
from promptreg.replies.live.access import Access
from promptreg.replies.reply import NoReply
from promptreg.replies.secrets import KEY, is_provider_key

IN_CHILD = Path(__file__).parent / "in_child"
_NODE_SEAL = f"--require {json.dumps(str(IN_CHILD / 'promptreg_seal.cjs'), ensure_ascii=False)}"
# Each variable by which a library finds its server, and what that library expects it to end in.
_ADDRESSES = {
    "OPENAI_BASE_URL": "/v1",
    "OPENAI_API_BASE": "/v1",
    "ANTHROPIC_BASE_URL": "",
    "ANTHROPIC_API_URL": "",
    "ANTHROPIC_API_BASE": "",
    "GOOGLE_GEMINI_BASE_URL": "",
    "GEMINI_API_BASE": "/v1beta",
}
_CERTIFICATES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "AWS_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
)
_GIVEN_KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY")
# A run has these wherever it is made.
SUPPLIED = (*_ADDRESSES, *_CERTIFICATES, *_GIVEN_KEYS)
_FIXED = {
    # Test cases do not belong among a team's traces, and these would be sent with a dummy key.
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "ANTHROPIC_OPEN_TELEMETRY": "false",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    # These would make requests of their own, which differ from machine to machine.
    "DO_NOT_TRACK": "1",
    "ANONYMIZED_TELEMETRY": "False",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
    # The order of a set, and so of a prompt that is built from one, is then the same in every run.
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8",
    # Or `uv run` would install the export into the checkout's environment.
    "UV_NO_SYNC": "1",
    # Or `git status` would write to the export.
    "GIT_OPTIONAL_LOCKS": "0",
}
# git sets these for a hook. They would point the application's own git at the commit under way.
_OF_HOOK = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX")
_LEFT_OUT = (*_OF_HOOK, "ALL_PROXY", "all_proxy")
# In any other variable, a path in the checkout becomes the same path in the export.
_KEPT_AS_THEY_ARE = ("VIRTUAL_ENV", "CONDA_PREFIX", "HOME", "PATH")


def addresses(proxy: Proxy, door: Door, app: App, access: Access) -> dict[str, str]:
    """Returns the variables that send all of a worker's traffic through its door."""
    live = [str(Address.parse(each).plain) for each in app.declaration.live]
    authority = proxy.authority.bundle(None)
    trusted = proxy.authority.bundle(access.variables.get("SSL_CERT_FILE", "")) if live else ""
    as_proxy = f"http://promptreg:{door.token}@{proxy.address}"
    # Loopback is not exempt, or a tool's calls to a local service would not be recorded.
    proxies = {"HTTP_PROXY": as_proxy, "HTTPS_PROXY": as_proxy, "NO_PROXY": str(proxy.address)}
    return {
        **{name: f"http://{proxy.address}/{door.token}{end}" for name, end in _ADDRESSES.items()},
        **{each: value for name, value in proxies.items() for each in (name, name.lower())},
        **dict.fromkeys(_CERTIFICATES, trusted or authority),
        "WGETRC": wget_settings(trusted or authority),
        "PROMPTREG_DOOR": " ".join((door.token, str(proxy.address.port), *live)),
        "PROMPTREG_NOTES": str(proxy.doors.notes),
        "PROMPTREG_AUTHORITY": authority,
    }


def _users_variables(app: App, access: Access) -> Iterator[tuple[str, str]]:
    """Yields the user's variables and those of `env`, with a dummy for each provider's key."""
    defaults: dict[str, str] = app.declaration.env or {}
    # A value in .env counts as set, since `load_dotenv` would not replace the one from `env`.
    given = {name: access.variables.get(name, value) for name, value in defaults.items()}
    for name, value in (dict(os.environ) | given).items():
        if name in _LEFT_OUT or name.startswith("PROMPTREG_"):
            continue
        if name in KEY_HOSTS:
            yield name, value and DUMMY_KEY
        elif not (is_provider_key(name) or KEY in access.secrets.found_in(value).values()):
            yield name, value
        elif name in defaults:
            yield name, DUMMY_KEY


def environment_for(app: App, checkout: Path, root: Path, access: Access) -> dict[str, str]:
    """Builds the environment, less the proxy's address. `root` is the top of the code that runs."""
    paths = Paths(checkout, root)
    environment = {
        name: value if name in _KEPT_AS_THEY_ARE else paths.to_export(value)
        for name, value in _users_variables(app, access)
    }
    folders = environment.get("PATH", os.defpath).split(os.pathsep)
    if _is_in_hook_runner():
        folders = [each for each in folders if Path(each).parent != Path(sys.prefix)]
        environment.pop("VIRTUAL_ENV", None)
    python = _own_python(app, checkout, os.pathsep.join(folders))
    # A folder of programs that has a Python belongs to an installation, and not to the project.
    folders = [each if Path(each, "python").exists() else paths.to_export(each) for each in folders]
    if python:
        folders.insert(0, str(python.parent))
    return (
        environment
        | _FIXED
        | dict.fromkeys(_GIVEN_KEYS, DUMMY_KEY)
        | {
            "PATH": os.pathsep.join(folders),
            "PWD": str(root / app.folder),
            "PYTHONPATH": _joined(os.pathsep, str(IN_CHILD), environment.get("PYTHONPATH")),
            "NODE_OPTIONS": _joined(" ", _NODE_SEAL, environment.get("NODE_OPTIONS")),
            "PROMPTREG_ROOT": str(root),
            "PROMPTREG_CHECKOUT": str(checkout),
        }
    )


def python_for(app: App, checkout: Path, path: str) -> str:
    on_path = shutil.which("python3", path=path) or shutil.which("python", path=path)
    return str(_own_python(app, checkout, path) or on_path or sys.executable)


def installs_checkout(python: str, checkout: Path) -> bool:
    """Whether its environment has an editable install of something in the checkout."""
    packages = Path(python).parent.parent.glob("lib/python*/site-packages")
    patterns = ("*.pth", "__editable__*.py")
    links = (file for folder in packages for each in patterns for file in folder.glob(each))
    return any(os.fsencode(checkout) in file.read_bytes() for file in links)


def _own_python(app: App, checkout: Path, path: str) -> Path | None:
    """Finds the application's Python in the checkout, since git ignores it.

    Its links are not resolved, or it would lose its packages.
    """
    folder, named = checkout / app.folder, app.declaration.python
    if not named:
        usual = (each / name for each in (folder, checkout) for name in (".venv", "venv"))
        return next((each / "bin/python" for each in usual if (each / "bin/python").exists()), None)
    command = str(folder / os.path.expanduser(named)) if "/" in named else named
    if found := shutil.which(command, path=path):
        return Path(found)
    raise NoReply(
        f"{app.declaration.place.child('python')}: there is no Python at {named}. Create the "
        "application's environment, or correct `python`"
    )


def _is_in_hook_runner() -> bool:
    """Whether this is an environment of pre-commit or prek, which holds only promptreg."""
    marks = (".install_state_v1", ".install_state_v2", ".prek-hook.json")
    return any(Path(sys.prefix, mark).exists() for mark in marks)


def _joined(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))
