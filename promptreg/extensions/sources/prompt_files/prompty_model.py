"""The `model` of a .prompty file, in either version."""

import re

from promptreg.extensions.sources.prompt_files.entries import Entry, Unknown
from promptreg.extensions.sources.prompt_files.file_settings import FileSettings, snake_case
from promptreg.parsing.reader import Reader, join
from promptreg.replies.providers import PROVIDERS
from promptreg.snapshot.files import folders_above

KEYS = {
    1: ("api", "configuration", "parameters", "response"),
    2: ("id", "provider", "apiType", "connection", "options"),
}
TEST_AS_APP = "Leave this file out of `sources`, and test the code that uses it under `apps`."
_PROVIDERS = dict.fromkeys(("azure_openai", "azure_openai_beta", "azure_beta", "foundry"), "azure")
_SAMPLING = ("temperature", "topP", "topK", "frequencyPenalty", "presencePenalty")
_OTHERS = ("maxOutputTokens", "reasoningEffort", "seed", "stopSequences", "allowMultipleToolCalls")
# Version 2 sends only these to an API that is not OpenAI's chat, and names the limit its way.
_SENT = {
    "responses": ("maxOutputTokens", "temperature", "topP", "reasoningEffort"),
    "anthropic": ("maxOutputTokens", "temperature", "topP", "topK", "stopSequences"),
}
_LIMITS = {"responses": "max_output_tokens", "anthropic": "max_tokens"}


def read_version_1(model: Entry, settings: FileSettings, reader: Reader) -> None:
    model.allow_only(KEYS[1])
    own, shared = model["configuration"], _shared_configuration(model, reader)

    def configured(key: str) -> Entry:
        return own[key] or shared[key] or own[key]

    kind = configured("type")
    names = configured("name"), configured("azure_deployment")
    is_azure = str(kind.value).startswith("azure")
    settings.read("model", (is_azure and names[1]) or names[0] or names[1] or configured("model"))
    _read_endpoint(kind, configured("base_url"), settings)
    _read_api(model["api"], settings)
    for name in model["parameters"].names():
        if name not in ("tools", "response_format"):
            settings.parameter(name, model["parameters"][name])


def _shared_configuration(model: Entry, reader: Reader) -> Entry:
    """Reads the defaults of the nearest prompty.json, from which version 1 fills in."""
    for folder in folders_above(model.place.file):
        if reader.files.exists(path := join(folder, "prompty.json")):
            reader.text(path, model.place)
            return Entry(*reader.data(path), model.follow)["default"]
    return Entry(None, model.place)


def read_version_2(model: Entry, settings: FileSettings) -> None:
    if not isinstance(model.value, dict):
        settings.read("model", model)
        return
    model.allow_only(KEYS[2])
    settings.read("model", model["id"])
    connection = model["connection"]
    endpoint = connection if isinstance(connection.value, Unknown) else connection["endpoint"]
    _read_endpoint(model["provider"], endpoint, settings)
    _read_api(model["apiType"], settings)

    options = model["options"]
    options.allow_only((*_SAMPLING, *_OTHERS, "additionalProperties"))
    api = "anthropic" if model["provider"].value == "anthropic" else settings.settings.api
    reasons = re.match(r"o[1-9]|gpt-5", settings.settings.model.lower())
    dropped = [snake_case(name) for name in (_SAMPLING if reasons else ("reasoningEffort",))]
    renamed = {
        "maxOutputTokens": _LIMITS.get(api, "max_completion_tokens"),
        "allowMultipleToolCalls": "parallel_tool_calls",
    }
    parameters = dict(options["additionalProperties"].items()) | {
        renamed.get(name, snake_case(name)): options[name]
        for name in _SENT.get(api, (*_SAMPLING, *_OTHERS))
        if options[name] and options[name].value != []
    }
    for name, entry in parameters.items():
        if name not in dropped:
            settings.parameter(name, entry)


def _read_endpoint(provider: Entry, address: Entry, settings: FileSettings) -> None:
    if settings.is_overridden("provider"):
        return
    name = _PROVIDERS.get(provider.text(), provider.text())
    # Azure's address comes from promptreg's own variable, and so does one that the file leaves
    # to the environment.
    if name == "azure" or not isinstance(address.value, str):
        settings.provider(name, provider.place)
        return
    url = address.text().rstrip("/")
    known = [key for key, each in PROVIDERS.items() if each.url in (url, f"{url}/v1")]
    if known:
        settings.provider(known[0], address.place)
    else:
        settings.read("base_url", address)


def _read_api(api: Entry, settings: FileSettings) -> None:
    if settings.is_overridden("api") or api.text() in ("", "chat"):
        return
    if api.text() != "responses":
        message = f"promptreg tests chat prompts, and this one is for `{api.text()}`"
        raise api.wrong(message, TEST_AS_APP)
    settings.read("api", api)
