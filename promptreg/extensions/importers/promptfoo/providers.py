"""promptfoo's providers as model settings."""

import re
from typing import Any
from urllib.parse import urlsplit

from promptreg.extensions.importers.promptfoo import keys
from promptreg.extensions.importers.promptfoo.sources import (
    NoEqual,
    Sources,
    is_file,
    listed,
    mapping,
)
from promptreg.parsing.field_types import Json
from promptreg.replies.live.access import host_variable
from promptreg.replies.providers import PROVIDERS
from promptreg.replies.settings import SETTINGS_FIELDS

_SAME_NAME = "openai azure anthropic openrouter groq mistral deepseek xai ollama"
_PROVIDERS = {"google": "gemini", "togetherai": "together", "azureopenai": "azure"}
_PROVIDERS |= {name: name for name in _SAME_NAME.split()}
_MODES = ("chat", "responses", "messages", "embedding", "embeddings")
_REASONING = re.compile(r"(?:.*/)?(?:ft:)?(?:o[1-9]|gpt-[5-9])")
# Named with no mode, these go to OpenAI's Responses API.
_RESPONSES = re.compile(
    r"gpt-(?:5\.(?:[6-9]|[1-9][0-9])|[6-9])|(?:o[1-9]|gpt-5)\S*-(?:pro|codex)\b|codex-"
)
# promptfoo sends these to the chat API alone.
_CHAT_ONLY = "max_tokens max_completion_tokens seed stop presence_penalty frequency_penalty"
# The models to which promptfoo sends no limit on tokens, though it sends a temperature.
_UNLIMITED = re.compile(r"deepseek:|groq:.*(?:gpt-oss|qwen)|xai:grok-(?:[4-9]|3-mini|code|build)")
# A model's name may hold such a word too, as gpt-5-codex does, but never starts with it.
_APPLICATION = re.compile(
    r"\w+:(?:codex(?:-(?:sdk|app-server|desktop|security))?|claude-(?:agent-sdk|code)|chatkit"
    r"|(?:foundry-)?agents?(?:-api)?|assistant)(?::|$)"
    r"|(?:exec|python|golang|ruby|package|https?|wss?|websocket|webhook|browser|mcp|a2a|opencode"
    r"|openclaw|bedrock-agent)(?::|$)"
    r"|.*\.(?:[cm]?[jt]s|py|rb|go|sh)(?::[\w.]+)?$"
)
_OTHER_MEDIA = ("realtime", "live", "image", "video", "voice", "transcription", "moderation")


def to_settings(provider: Any, sources: Sources) -> Json:
    """Converts a provider to settings. The tools, if there are any, are under `tools`."""
    _require_model(provider)
    if is_file(provider):
        provider = next(iter(listed(sources.inlined(provider))), None)
    written = {"id": provider} if isinstance(provider, str) else mapping(provider, "a provider")
    if "id" not in written and len(written) == 1:
        name, options = next(iter(written.items()))
        written = mapping(options, "a provider") | {"id": name}
    _require_model(written.get("id"))
    family, _, model = str(written.get("id")).partition(":")
    mode, _, rest = model.partition(":")
    if family == "ollama" and mode == "completion":
        mode = "chat"  # Ollama puts a completion's prompt into the model's chat template
    if (
        family not in _PROVIDERS
        or not model
        or mode in (*_OTHER_MEDIA, "completion")
        or (family == "openai" and rest and mode not in (*_MODES, "ft"))
    ):
        raise NoEqual(f"the provider `{written.get('id')}`")
    config = dict(mapping(written.get("config"), "a provider's `config`"))
    settings: Json = {"model": rest if mode in _MODES and rest else model}
    settings |= _address(_PROVIDERS[family], config, sources)
    if mode == "responses" or (family == "openai" and _RESPONSES.match(model)):
        settings["api"] = "responses"
        unsent = _CHAT_ONLY.split()
        if _REASONING.match(settings["model"]) and config.get("reasoning_effort") != "none":
            unsent += ("temperature", "top_p")
        sources.ignored |= config.keys() & unsent
        config = {name: value for name, value in config.items() if name not in unsent}
    if not (config.pop("omitDefaults", False) or mode.startswith("embedding")):
        settings |= _sent_unasked(_PROVIDERS[family], settings, config)
    for name, value in config.items():
        if name == "passthrough":
            settings["extra"] = value
        elif name in SETTINGS_FIELDS or name == "tools":
            settings[name] = sources.inlined(value)
        elif keys.PROVIDER_CONFIG.lost({name: value}, sources):
            sources.leave_out("providers", f"the provider setting `{name}`")
    if "api" in settings:
        _respell_for_responses(settings)
    for name in keys.PROVIDER.lost(written, sources):
        sources.leave_out("providers", f"a provider's `{name}`")
    return settings


def _respell_for_responses(settings: Json) -> None:
    """Respells for the Responses API the settings that promptfoo takes in the chat API's words."""
    if isinstance(asked := settings.pop("response_format", None), dict):
        shape = {key: each for key, each in asked.items() if key != "json_schema"}
        shape |= mapping(asked.get("json_schema"), "`json_schema`")
        settings["text"] = mapping(settings.get("text"), "`text`") | {"format": shape}
    if effort := settings.pop("reasoning_effort", None):
        settings["reasoning"] = {"effort": effort} | mapping(
            settings.get("reasoning"), "`reasoning`"
        )


def _sent_unasked(provider: str, settings: Json, config: Json) -> Json:
    """Returns promptfoo's own defaults, which are written out so the requests stay the same."""
    model, is_chat = settings["model"], "api" not in settings
    if provider in ("gemini", "ollama") or _REASONING.match(model):
        return {}
    if provider == "xai" and not is_chat:
        return {"temperature": 0.7, "max_output_tokens": 4096}
    sent: Json = {"temperature": 0, "max_tokens" if is_chat else "max_output_tokens": 1024}
    if provider == "anthropic":
        rows = (row for row in PROVIDERS[provider].unsupported if "temperature" in row.settings)
        if "thinking" in config or any(re.match(row.models, model) for row in rows):
            return {"max_tokens": 2048}
    if provider == "mistral" or (provider == "anthropic" and config.keys() & {"top_p", "top_k"}):
        del sent["temperature"]
    if _UNLIMITED.match(f"{provider}:{model}") or "max_completion_tokens" in config:
        sent.pop("max_tokens", None)
    return sent


def parses_replies(settings: Json) -> bool:
    """Whether promptfoo would hand an assertion the reply's JSON, and not its text."""
    text = settings.get("text")
    written = text.get("format") if isinstance(text, dict) else settings.get("response_format")
    asked = written.get("type") if isinstance(written, dict) else None
    return asked == "json_schema" or (asked, settings.get("provider")) == ("json_object", "azure")


def _require_model(name: Any) -> None:
    if isinstance(name, str) and _APPLICATION.match(name):
        raise NoEqual(
            f"the provider `{name}`, which is an agent or a script and not a model. "
            "Name the model behind it in model.yaml, or run it under `apps`"
        )


def _address(provider: str, config: Json, sources: Sources) -> Json:
    """Takes the address and the key out of `config`, and says where the key now goes."""
    host, url = config.pop("apiHost", None), config.pop("apiBaseUrl", None)
    url = str(f"https://{host}/v1" if host else url or "").rstrip("/")
    if "{{" in url:
        raise NoEqual("an `apiBaseUrl` from the environment (set OPENAI_BASE_URL instead)")
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        raise NoEqual(f"the address {url}") from None
    if host.endswith(".openai.azure.com"):
        provider = "azure"
        sources.note(f"Set {PROVIDERS['azure'].url_variable} to https://{host}.")
    elif url:
        known = {each.url.removesuffix("/v1"): name for name, each in PROVIDERS.items()}
        provider = known.get(url.removesuffix("/v1"), "")
    variable = PROVIDERS[provider].key_variable if provider else host_variable(url)
    had_key, before = config.pop("apiKey", None), config.pop("apiKeyEnvar", None)
    if variable and (had_key or before not in (None, variable) or not provider):
        instead = " and not from `apiKey`" if had_key else f" and not {before}" if before else ""
        sources.note(f"The key for {provider or host}, if any, is read from {variable}{instead}.")
    return {"provider": provider} if provider else {"base_url": url}
