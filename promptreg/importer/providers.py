"""promptfoo's providers as model settings."""

import re
from typing import Any

from promptreg.importer.sources import NoEqual, Sources, is_file, listed, mapping
from promptreg.parsing.field_types import Json
from promptreg.replies.settings import SETTINGS_FIELDS

_PROVIDERS = {"google": "gemini", "togetherai": "together", "azureopenai": "azure"} | {
    name: name
    for name in (
        "openai",
        "azure",
        "anthropic",
        "openrouter",
        "groq",
        "mistral",
        "deepseek",
        "xai",
        "ollama",
    )
}
_MODES = ("chat", "responses", "messages", "embedding", "embeddings")
_REASONING = re.compile(r"o[1-9]|gpt-[5-9]")


def to_settings(provider: Any, sources: Sources) -> Json:
    """The tools, if there are any, are under `tools`."""
    if is_file(provider):
        provider = next(iter(listed(sources.inlined(provider))), None)
    written = {"id": provider} if isinstance(provider, str) else mapping(provider, "a provider")
    if "id" not in written and len(written) == 1:
        name, options = next(iter(written.items()))
        written = mapping(options, "a provider") | {"id": name}
    family, _, model = str(written.get("id")).partition(":")
    mode, _, rest = model.partition(":")
    if (
        family not in _PROVIDERS
        or not model
        or (family == "openai" and rest and mode not in (*_MODES, "ft"))
    ):
        raise NoEqual(f"the provider `{written.get('id')}`")
    config = dict(mapping(written.get("config"), "a provider's `config`"))
    settings: Json = {"model": rest if mode in _MODES and rest else model}
    if url := config.pop("apiBaseUrl", None):
        if "{{" in str(url):
            raise NoEqual("an `apiBaseUrl` from the environment (set OPENAI_BASE_URL instead)")
        settings["base_url"] = url
    else:
        settings["provider"] = _PROVIDERS[family]
    if mode == "responses":
        settings["api"] = "responses"
    if (
        family == "openai"
        and not mode.startswith("embedding")
        and not _REASONING.match(settings["model"])
    ):
        # promptfoo sends these unasked. They are written out, so the requests stay the same.
        settings |= {
            "temperature": 0,
            "max_output_tokens" if mode == "responses" else "max_tokens": 1024,
        }
    for name, value in config.items():
        if name == "passthrough":
            settings["extra"] = value
        elif name in SETTINGS_FIELDS or name == "tools":
            settings[name] = sources.inlined(value)
        else:
            sources.leave_out("providers", f"the provider setting `{name}`")
    for name in written.keys() - {"id", "config", "label"}:
        sources.leave_out("providers", f"a provider's `{name}`")
    return settings
