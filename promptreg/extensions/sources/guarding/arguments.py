"""Which calls ask a model and what their arguments are, for the gate and for `init` alike."""

import re
from functools import cache

from promptreg.extensions.sources.guarding.tree import Kind, Node
from promptreg.replies.settings import SETTINGS_FIELDS, TEMPLATE_SETTINGS, TOKEN_LIMITS


def folded(key: object) -> str:
    return str(key).lower().replace("_", "")


# These name a setting only now and then, or are no part of what the model is asked.
_NO_SETTINGS = (*TEMPLATE_SETTINGS, "user", "text", "metadata", "include", "extra", "api", "store")
_SETTINGS = {
    folded(name): name
    for name in (*SETTINGS_FIELDS, "top_k", "min_p", "thinking", "repetition_penalty")
    if name not in (*_NO_SETTINGS, "response_format")
}
_SETTINGS |= dict.fromkeys(map(folded, TOKEN_LIMITS), "max_tokens")
# The settings that applications know by other names than model.yaml does.
_ALIASES = {"modelname": "model", "modelid": "model", "stopsequences": "stop"}
_ALIASES |= {"apibase": "base_url"}
_SETTINGS |= _ALIASES
# They hold further arguments. Those that are nested hold only settings.
NESTED = ("config", "generationconfig", "options")
HOLDERS = {
    *(*NESTED, "inferenceconfig", "modelsettings", "modelkwargs"),
    *("extrabody", "json", "body", "data", "llm", "client"),
}
# They say how the request travels, and not what it asks.
CARRIAGE = {
    *("timeout", "requesttimeout", "maxretries", "retries", "numretries", "stream", "streaming"),
    *("streamoptions", "apikey", "headers", "extraheaders", "defaultheaders", "httpclient"),
    *("callbacks", "verbose", "signal", "abortsignal", "onfinish", "onerror", "onchunk"),
    *("onstepfinish", "onabort", "experimentaltelemetry", "organization", "project", "tags"),
    "runname",
}
# In a call to a provider they only label the request. Elsewhere they may be variables.
_LABELS = ("user", "metadata")
# A function under one of these is sent as its description, and is not run.
DESCRIBED = {
    *("tools", "functions", "responseformat", "responsemodel", "textformat", "outputtype"),
    *("resulttype",),
}
# By argument, the role of what it holds. A list of messages has the role `messages`.
CONVERSATION = dict.fromkeys(("system", "instructions", "system_instruction"), "system") | {
    "messages": "messages",
    **dict.fromkeys(("input", "prompt", "contents"), "user"),
}
_TEXTS = {*map(folded, CONVERSATION), "systemprompt"}
# The functions that send what they are given, and nothing more. A framework's add to it.
_PLAIN = re.compile(
    "create|parse|stream|chat|a?completion|complete|generatecontent(stream)?"
    "|(generate|stream)(text|object)"
)
_SENDING = (
    *("completions.create", "completions.parse", "completions.stream", "messages.create"),
    *("messages.parse", "messages.stream", "responses.create", "responses.parse"),
    *("responses.stream", "generate_content_stream", "generateContentStream"),
    *("generate_content", "generateContent", "generateText", "streamText", "generateObject"),
    *("streamObject", "acompletion", "invoke_model", "create_react_agent", "create_agent"),
)
# These send to a model only if what they are given shows that.
_MAYBE_SENDING = {
    *("invoke", "ainvoke", "stream", "astream", "batch", "run", "run_sync", "run_stream", "post"),
    *("fetch", "chat", "generate", "complete", "completion", "send_message", "sendMessage"),
    *("converse", "create", "Agent"),
}
_LOGGERS = ("log", "logger", "logging", "console", "print", "structlog")
# One of these is in the lowercase text of a file that may hold a prompt or a model call.
SIGNS = (
    *dict.fromkeys(each.lower() for each in _SENDING),
    *("prompt", "you are ", "instructions", "@tool", ".tool", "openai", "anthropic", "langchain"),
    *("litellm", "ollama", "genai", "pydantic_ai", '"role"', "role:", "messages="),
)


@cache
def setting_named(key: object) -> str | None:
    """Returns the key of model.yaml. The limits on tokens all count as `max_tokens`."""
    return _SETTINGS.get(folded(key))


def is_logging(call: Node) -> bool:
    return any(each.lower().strip("_") in _LOGGERS for each in call.parts[0].dotted.split("."))


def spelt_here(key: str) -> str:
    """Returns any argument's name as model.yaml would have it."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()
    return "extra" if name == "extra_body" else _ALIASES.get(folded(key), name)


def is_incidental(key: str) -> bool:
    """Whether a source can do without an argument. A header may be needed to get a reply."""
    return (folded(key) in CARRIAGE and "headers" not in key.lower()) or key in _LABELS


def is_label(pair: Node) -> bool:
    call = pair.parent.parent if pair.parent.kind is Kind.MAPPING else pair.parent
    return pair.value in _LABELS and call.kind is Kind.CALL and sends_only(call)


def request_of(call: Node) -> Node:
    """Returns what holds the named arguments: an object that comes first, or else the call."""
    given = call.parts[1:]
    is_object = given and given[0].kind is Kind.MAPPING and given[-1].kind is not Kind.PAIR
    return given[0] if is_object else call


def _keys(call: Node) -> set[str]:
    given = (e for a in call.parts[1:] for e in (a.parts if a.kind is Kind.MAPPING else [a]))
    return {folded(each.value) for each in given if each.kind is Kind.PAIR}


def sends_only(call: Node) -> bool:
    """Whether a call asks a model just what it is given."""
    *receiver, method = call.parts[0].dotted.split(".")
    if not (_PLAIN.fullmatch(folded(method)) and call.parts[1:]) or "embeddings" in receiver:
        return False
    keys = _keys(call)
    has_texts = bool(keys & {"system", "messages"} or ("model" in keys and keys & _TEXTS))
    return has_texts or receiver[-1:] in (["completions"], ["responses"])


def sends(call: Node) -> bool | None:
    """Whether a call to a library asks a model. It is None if that depends on what it is given."""
    name, keys = call.parts[0].dotted, _keys(call)
    if is_logging(call) or "embed" in name.lower():
        return False
    if name.endswith(_SENDING) or ("model" in keys and keys & _TEXTS):
        return True
    is_likely = name.rpartition(".")[2] in _MAYBE_SENDING or "messages" in keys or sends_only(call)
    return None if is_likely or any(map(setting_named, keys)) else False
