"""How an application is declared under `apps` in promptreg.yaml."""

import posixpath
import re
from typing import Any

from promptreg.checks.outcome import CheckError
from promptreg.extensions.apps import shell
from promptreg.extensions.apps.app import AppDeclaration
from promptreg.parsing.field_types import (
    Choice,
    Data,
    Json,
    Many,
    Named,
    Number,
    Record,
    Text,
    wrong_value,
)
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader
from promptreg.prompts.templates.placeholders import placeholders_in
from promptreg.replies.settings import SETTINGS_FIELDS


class _Function(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> str:
        written = super().read(value, place, reader).strip()
        module, _, name = written.partition(":")
        if module.endswith(".py"):
            module = module.removesuffix(".py").removeprefix("./").replace("/", ".")
        # A module that is imported by its name may have a hyphen in it.
        if not (re.fullmatch(r"[\w-]+(\.[\w-]+)*", module) and re.fullmatch(r"\w+(\.\w+)*", name)):
            remedy = "Write it as in `call: helpdesk.agent:answer`, or give a command under `run`."
            raise wrong_value(value, place, "a module and a function", remedy)
        return f"{module}:{name}"


class _Mask(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        if isinstance(value, dict | list):
            raise wrong_value(value, place, "a regular expression", "Put it in single quotes.")
        try:
            pattern = re.compile(super().read(value, place, reader))
        except (re.error, OverflowError, RecursionError) as error:
            message = f"the mask is not a regular expression: {error}"
            raise Invalid("wrong-type", place, message, "Correct it.") from None
        if pattern.fullmatch("") or all(map(pattern.fullmatch, ("Be brief.", "Refund order 7?"))):
            message = "this mask also hides ordinary text, so an edit to the prompt would go unseen"
            remedy = r"Match only what varies, as in '\d{4}-\d\d-\d\d'."
            raise Invalid("setting-range", place, message, remedy)
        return pattern


class _Command(Text):
    def __init__(self, *, serves: bool = False) -> None:
        super().__init__()
        self._serves = serves

    def read(self, value: Any, place: Place, reader: Reader) -> str:
        command = super().read(value, place, reader)
        if "\0" in command:
            raise wrong_value(value, place, "a command", "Remove its null character.")
        if self._serves and (names := sorted(placeholders_in(command).keys() - {"port"})):
            message = f"a server starts before any case, so {{{{{names[0]}}}}} has no value here"
            remedy = "Use only {{port}} here, and send the variable in `request`."
            raise Invalid("missing-variable", place, message, remedy)
        if self._serves and "{{" not in command and re.search(r"(--port[ =]|\bPORT=)\d", command):
            message = "the server is given a fixed port, but several may run at once"
            raise Invalid("setting-range", place, message, "Write {{port}} for the number.")
        try:
            shell.with_references("" if self._serves else command)
        except shell.NotAWord as where:
            message = f"in {where}, a placeholder's value would not stay one word that is not read"
            remedy = "Pass it as an argument, as in `sh -c 'bot \"$1\"' - {{input}}`."
            raise Invalid("wrong-type", place, message, remedy) from None
        return command


class _Output(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> str:
        path = super().read(value, place, reader)
        from_top = posixpath.normpath(posixpath.join(posixpath.dirname(place.file), path))
        if re.match(r"/|\.\.?(/|$)", from_top) or re.search(r"^~|\{\{|[*\0]|/$|^$", path):
            remedy = "Name one file in the repository, from this file's folder, as in out/reply.md."
            raise wrong_value(value, place, "the path of one file", remedy)
        return path


class _ReplyPath(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> str:
        path = super().read(value, place, reader)
        if not re.fullmatch(r"\$(\.[A-Za-z_]\w*)*", path):  # which spares most runs an import
            from promptreg.checks.json_path import compile_path

            try:
                compile_path(path)
            except CheckError as error:
                raise Invalid("wrong-type", place, str(error), "Write it like $.answer.") from None
        return path


class _RequestPath(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> str:
        path = super().read(value, place, reader)
        if not path.startswith("/"):
            raise wrong_value(value, place, "a path that starts with /", "Write it like /chat.")
        return path


class _Headers(Named):
    def read(self, value: Any, place: Place, reader: Reader) -> Json:
        given = super().read(value, place, reader)
        for name in given:
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                remedy = "Write it like X-User: value."
                raise Invalid("wrong-type", place.key(name), "no header has this name", remedy)
        return given


class _App(Record):
    def read(self, value: Any, place: Place, reader: Reader) -> AppDeclaration:
        faults_before = len(reader.faults)
        given = super().read(value, place, reader)
        ways = [name for name in ("call", "run", "serve") if name in given]
        if ways[1:]:
            message = f"`{ways[0]}` and `{ways[1]}` are both set"
            raise Invalid("unknown-key", place.key(ways[1]), message, "Keep one of them.")
        if len(reader.faults) > faults_before:
            return AppDeclaration(place, **given)
        if not (ways and given[ways[0]].strip()):
            remedy = "Add `call: module:function`, `run: COMMAND` or `serve: COMMAND`."
            raise Invalid("missing-key", place, "nothing says how the application starts", remedy)
        for name, way in (("output", "run"), ("request", "serve"), ("reply", "serve")):
            if name in given and way not in given:
                message = f"`{name}` is read only beside `{way}`"
                raise Invalid("unknown-key", place.key(name), message, "Remove it.")
        if "serve" in given and not given.get("request"):
            remedy = 'Add one, as in `request: {path: /chat, json: {message: "{{input}}"}}`.'
            raise Invalid("missing-key", place.key("serve"), "`serve` needs a `request`", remedy)
        return AppDeclaration(place, **given)


class _Shaped(Text):
    def __init__(self, pattern: str, wanted: str, remedy: str) -> None:
        super().__init__()
        self._pattern, self._wanted, self._remedy = pattern, wanted, remedy

    def read(self, value: Any, place: Place, reader: Reader) -> str:
        written = super().read(value, place, reader).strip().lower().removesuffix("/")
        if not re.fullmatch(self._pattern, written, re.ASCII):
            raise wrong_value(value, place, self._wanted, self._remedy)
        return written


class _Upstream(Record):
    """Besides the protocols' names, it takes any host's."""

    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        names = value if isinstance(value, dict) else ()
        hosts = {name: (_ORIGIN, "") for name in names if re.fullmatch(_HOST_KEY, name)}
        given = Record({**self.fields, **hosts}, otherwise=_UPSTREAMS).read(value, place, reader)
        return {name.lower(): address for name, address in given.items()}

    def schema(self) -> Json:
        return super().schema() | {"patternProperties": {_HOST_KEY: _ORIGIN.schema()}}


class _Variables(Named):
    def read(self, value: Any, place: Place, reader: Reader) -> Json:
        given = super().read(value, place, reader)
        for name in given:
            if not re.fullmatch(r"[^=\0]+=[^\0]*", f"{name}={given[name]}") or "=" in name:
                message = "no variable can have this name and value"
                raise Invalid("setting-range", place.key(name), message, "Write it as NAME: value.")
        return given


_NAME, _PORT = r"([\w-]+(\.[\w-]+)*|\[[\da-f:]+\])", r":[1-9]\d{0,4}"
_HOST_KEY = r"^(localhost|[\w-]+(\.[\w-]+)+|[\w.-]+:\d+)$"
_UPSTREAMS = "The keys here are openai, anthropic, gemini, and names of hosts such as model.test."
_HOST = _Shaped(f"{_NAME}({_PORT})?", "a host's name", "Write it like api.example.com.")
_LIVE = _Shaped(_NAME + _PORT, "a host and a port", 'Write it like "localhost:5432".')
_ORIGIN = _Shaped(
    f"https?://{_NAME}({_PORT})?",
    "an address with no path",
    "Write it like http://127.0.0.1:8089. The request keeps its own path.",
)
_ADDRESS = SETTINGS_FIELDS["base_url"][0]
_UPSTREAM = _Upstream(
    {
        name: (_ADDRESS, f"Where requests in {owner}'s protocol go. Default: {owner} itself.")
        for name, owner in (("openai", "OpenAI"), ("anthropic", "Anthropic"), ("gemini", "Google"))
    }
)
_REQUEST = Record(
    {
        "path": (_RequestPath(), "The path, with any query. Default: /."),
        "json": (Data(typed=True), "The body. A placeholder that stands alone keeps its type."),
        "method": (Choice(("POST", "GET", "PUT", "PATCH", "DELETE")), "Default: POST."),
        "headers": (_Headers(Text(literal=True)), "Further headers, by name."),
    },
    hints={"body": "Did you mean `json`?", "url": "Give only its `path`, as in /chat."},
)
APPS = Named(
    _App(
        {
            "call": (_Function(), "A Python function or method, as module:function."),
            "run": (_Command(), "A shell command that is given the input and prints the reply."),
            "output": (_Output(), "The file that `run` writes its reply to."),
            "serve": (_Command(serves=True), "A command that starts a server on {{port}}."),
            "request": (_REQUEST, "What the server is sent for each turn of a case."),
            "reply": (_ReplyPath(), "A JSONPath into the server's answer, or into each event."),
            "python": (Text(), "The interpreter. Default: the project's own environment."),
            "files": (Many(Text()), "Files, folders or globs that it runs from and reads."),
            "installed": (Many(Text()), "Ignored files or folders that are used as they are."),
            "upstream": (_UPSTREAM, "Where the proxy sends what is not stored."),
            "env": (_Variables(Text(literal=True)), "Values for the variables that are not set."),
            "hosts": (Many(_HOST), "Hosts that a live run may send more than GET and HEAD to."),
            "live": (Many(_LIVE), "Each host:port that is passed through, and not recorded."),
            "mask": (Many(_Mask()), "Patterns for text that differs between runs, such as a date."),
            "timeout": (Number(0.01, 86400), "Seconds for a case, without waiting for the model."),
        },
        hints={
            "command": "Did you mean `run`?",
            "model": "Remove it: the application's own code chooses the model.",
            "base_url": "Write it as in `upstream: {openai: URL}`.",
        },
    )
)
