"""Guesses how an application starts, for the command that `init` suggests."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from promptreg import limits, shell
from promptreg.extensions.sources.discovery.likelihood import is_elsewhere
from promptreg.extensions.sources.discovery.nodes import called
from promptreg.extensions.sources.guarding.module import parsed
from promptreg.extensions.sources.guarding.tree import Kind, Node
from promptreg.extensions.sources.references import CODE, JAVASCRIPT
from promptreg.parsing.reader import extension
from promptreg.snapshot.files import Files, UnreadableFile

_COMMANDS = {".go": "go run .", ".rs": "cargo run", ".cs": "dotnet run", ".rb": "ruby {}"}
_COMMANDS |= {".php": "php {}", ".java": "java {}", ".kt": "gradle run", ".py": "python {}"}
_COMMANDS |= {each: "npx tsx {}" if "ts" in each else "node {}" for each in JAVASCRIPT}
_LIBRARY = re.compile(
    r"(?im)^.{0,200}?(?:\b(?:import|from|require|use|using)\b|^\s*\"[\w.]+/).{0,200}?"
    r"(?:openai|anthropic|lang(?:chain|graph)|litellm|llama|pydantic_ai|genai|generativeai|mistral"
    r"|cohere|groq|crewai|ai-sdk|\bagents import|['\"]ai['\"]|semantic.?kernel|dspy|autogen)"
    r"|/chat/completions|bedrock-runtime"
)
# A file with none of these is not searched.
_SIGNS = b"""openai anthropic lang llm llama _ai genai generative mistral cohere groq crewai ai-sdk
    agents "ai" 'ai' kernel dspy autogen completions bedrock"""
_SERVER = re.compile(r"(?m)^(\w+)[^=\n]*=\s*(?:\w+\.)?(FastAPI|Starlette|Flask)\(")
_ROUTE = re.compile(r"""\.(?:post\(|route\((?=.*POST))\s*["'](/[^"'{<:]*)["']""")
_GRAPH = re.compile(r"(?m)^(\w+)\s*=\s*(?:(?!re\.)\w+\.compile|create_\w*agent)\(")
_ASKS = re.compile(r"create|parse|a?(invoke|stream|run|completion)\w*|kickoff|generate_content\w*")
_HANDED = {"messages", "prompt", "system", "system_prompt", "instructions"}
_LIKELY = re.compile(r"(?i)chat|ask|answer|agent|message|query|reply|respond")


def model_users(files: Files, paths: Sequence[str]) -> list[str]:
    """Lists the files of code, in any language, that use a model's library or address."""
    return [
        path
        for path, content in _code(files, paths)
        if any(map(content.lower().__contains__, _SIGNS.split()))
        and _LIBRARY.search(content.decode(errors="replace"))
    ]


def likeliest_start(files: Files, paths: Sequence[str], users: list[str], folder: str) -> list[str]:
    """Returns `--serve`, `--call` or `--run`, and what goes with it."""
    code = {
        posixpath.relpath(path, folder or "."): content.decode(errors="replace")
        for path, content in _code(files, paths)
    }
    users = [posixpath.relpath(path, folder or ".") for path in users]
    # What uses the model comes first, then what imports that, and in each the top folders first.
    stems = "|".join(re.escape(posixpath.splitext(posixpath.basename(e))[0]) for e in users[:50])
    imports = re.compile(rf"(?m)^.*\b(import|require)\b.*\b({stems})\b|^from .*\b({stems})\b")
    near = [path for path in code if path in users or (users and imports.search(code[path]))]
    order = sorted(near or code, key=lambda path: (path not in users, path.count("/"), path))
    python = [path for path in order if path.endswith(".py")]
    ways = (
        _servers(code, order),
        (["--call", each] for each in _entries({path: code[path] for path in python})),
        (["--call", f"{_module(e)}:{g}.invoke"] for e in python for g in _GRAPH.findall(code[e])),
        (["--run", _command(path)] for path in sorted(order, key=lambda e: e in users)),
    )
    return next((words for way in ways for words in way), ["--run", "COMMAND"])


def _code(files: Files, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        if extension(path) in {*CODE, *_COMMANDS} and not is_elsewhere(path):
            with suppress(UnreadableFile):
                yield path, files.read(path, limits.MIB // 2)


def _module(path: str) -> str:
    module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__")
    return module.replace("/", ".")


def _command(path: str) -> str:
    return _COMMANDS[extension(path)].format(shell.word(path))


def _servers(code: dict[str, str], order: list[str]) -> Iterator[list[str]]:
    routes = [route for path in order for route in _ROUTE.findall(code[path])]
    route = min(routes, key=lambda each: not _LIKELY.search(each), default=None)
    for path in [*order, *code] if route else ():
        if made := _SERVER.search(code[path]):
            program = "flask --app {} run" if made[2] == "Flask" else "uvicorn {}"
            program = program.format(f"{_module(path)}:{made[1]}")
            program += " --app-dir src" * (path.startswith("src/") and made[2] != "Flask")
            yield ["--serve", program + " --port {{port}}", "--path", str(route)]
        elif extension(path) in JAVASCRIPT and ".listen(" in code[path]:
            yield ["--serve", _command(path), "--path", str(route)]


def _entries(code: dict[str, str]) -> Iterator[str]:
    """Prefers the callers of a function that is handed its prompt, since it has none to guard."""
    for path in code:
        for name, function in _functions(path, code[path], _ASKS).items():
            if _HANDED & _parameters(function):
                calling = re.compile(re.escape(function.value))
                for other in (e for e in code if e != path and function.value in code[e]):
                    callers = _functions(other, code[other], calling)
                    yield from (f"{_module(other)}:{each}" for each in callers)
            yield f"{_module(path)}:{name}"


def _parameters(function: Node) -> set[str]:
    given = (each.value for each in function.parts if each.kind is Kind.PARAMETER)
    return {each.name for each in given if each.position is not None}


def _functions(path: str, code: str, asks: re.Pattern[str]) -> dict[str, Node]:
    """Finds the functions and methods that take an input and lead to `asks`, outermost first."""
    if not (module := parsed(path, code)):
        return {}
    top = module.tree.parts
    bodies = [("", top), *((f"{e.value}.", e.parts) for e in top if e.kind is Kind.CLASS)]
    functions = {o + e.value: e for o, body in bodies for e in body if e.kind is Kind.FUNCTION}
    calls = {name: {*map(called, each.below())} for name, each in functions.items()}
    by_hand = {"post", "urlopen"} if "/chat/completions" in code else set()
    asking = [e for e in functions if any(map(asks.fullmatch, calls[e])) or by_hand & calls[e]]
    for name in asking:  # and so on, for those that call them
        asking += [e for e in functions if functions[name].value in calls[e] and e not in asking]
    # A graph's own nodes are handed to it by name, and take its state.
    handed = {each.dotted for call in module.calls for each in call.parts[1:]}
    usable = [
        name
        for name in asking
        if _parameters(functions[name])
        and name not in handed
        and not functions[name].value.startswith("_")
    ]
    inner = {name for name in usable if any(functions[name].value in calls[e] for e in usable)}
    return {name: functions[name] for name in sorted(usable, key=inner.__contains__)}
