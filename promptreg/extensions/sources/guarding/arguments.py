"""What the arguments of a model call are, by the names that the client libraries give them."""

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
_SETTINGS |= {"modelname": "model", "modelid": "model", "stopsequences": "stop"}
# They hold further arguments.
HOLDERS = {
    *("config", "generationconfig", "inferenceconfig", "options", "modelsettings", "modelkwargs"),
    *("extrabody", "json", "body", "data", "llm", "client"),
}
# They say how the request travels, and not what it asks.
CARRIAGE = {
    *("timeout", "requesttimeout", "maxretries", "retries", "numretries", "stream", "streaming"),
    *("streamoptions", "apikey", "headers", "extraheaders", "defaultheaders", "httpclient"),
    *("callbacks", "verbose", "signal", "abortsignal", "onfinish", "onerror", "onchunk"),
    *("onstepfinish", "experimentaltelemetry", "organization", "project", "tags", "runname"),
}
# A function under one of these is sent as its description, and is not run.
DESCRIBED = {
    *("tools", "functions", "responseformat", "responsemodel", "textformat", "outputtype"),
    *("resulttype",),
}
_TEXTS = {
    *("prompt", "input", "system", "instructions", "systemprompt", "systeminstruction"),
    *("contents",),
}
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


def sends(call: Node) -> bool | None:
    """Whether a call to a library asks a model. It is None if that depends on what it is given."""
    name = call.parts[0].dotted
    if is_logging(call) or "embed" in name.lower():
        return False
    given = [
        e for each in call.parts[1:] for e in (each.parts if each.kind is Kind.MAPPING else [each])
    ]
    keys = {folded(each.value) for each in given if each.kind is Kind.PAIR}
    if name.endswith(_SENDING) or ("model" in keys and keys & {"messages", *_TEXTS}):
        return True
    is_likely = name.rpartition(".")[2] in _MAYBE_SENDING or "messages" in keys
    return None if is_likely or any(map(setting_named, keys)) else False
