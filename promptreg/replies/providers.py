"""The one table of what is known about providers and their models, as of January 2027.

It comes from the providers' documentation, the SDKs openai 3.77.0 and anthropic 2.25.0, litellm
1.115.1's list of models, and users' reports. Facts about models age, so they only ever warn.
"""

import re
from datetime import date
from typing import Literal, NamedTuple

# What promptreg writes or recommends where the user has named no model.
DEFAULT_MODEL = "gpt-6-luna"

# Of a function or a schema, in OpenAI's reference.
OPENAI_NAME = r"[A-Za-z0-9_-]{1,64}"


class UnsupportedSettings(NamedTuple):
    models: str  # a pattern for the start of their names
    # "tools" stands for function tools in the chat API.
    settings: tuple[str, ...]
    # An effort of `none` does not count as set.
    when: Literal["always", "effort is set", "effort is not none", "with temperature"] = "always"
    verb: Literal["refuses", "ignores"] = "refuses"


class Provider(NamedTuple):
    url: str  # the only address to which its key goes
    key_variable: str
    price_list: str  # its id in genai-prices
    url_variable: str = ""  # the user's own way to name another address
    other_key_variable: str = ""  # read if the first is not set
    model_family: str = ""  # the first word of its own models' names
    highest_temperature: int | None = None
    # It holds requests to OpenAI's own reference: each API's parameters, and strict schemas.
    openai_rules: bool = False
    # It refuses JSON mode unless a message has the word "JSON".
    needs_json_word: bool = False
    unsupported: tuple[UnsupportedSettings, ...] = ()
    # What each of the model's tool calls must carry when a later request repeats it.
    call_extras: dict[str, object] | None = None
    # Its own API reads PDFs, but the one that it offers for OpenAI's clients does not.
    drops_pdfs: bool = False
    # Along either side of an image, and in a request with its files encoded. Zero if not known.
    most_pixels: int = 0
    most_bytes: int = 0
    tool_name: str = OPENAI_NAME
    # The keywords that it refuses at the root of a tool's parameters.
    not_at_tool_root: tuple[str, ...] = ()
    # It takes a strict schema that allows additional properties.
    takes_open_objects: bool = False
    # A pattern for the start of the names of the models that the chat API does not serve.
    responses_only: str = ""


_SAMPLING = ("temperature", "top_p")
_PENALTIES = ("presence_penalty", "frequency_penalty")
_FIRST_REASONERS = r"o[1-9](?![0-9a-z])|gpt-5(?![.0-9]|-chat)"
_WITHOUT_EFFORT_NONE = rf"{_FIRST_REASONERS}|gpt-[\d.]+-(astra|rosalind|pro\b)|gpt-6\.[1-9]-sol"
_OPENAI_UNSUPPORTED = (
    UnsupportedSettings(_FIRST_REASONERS, (*_SAMPLING, "max_tokens")),
    UnsupportedSettings(r"gpt-5\.[1-9]|gpt-6", ("max_tokens",)),
    UnsupportedSettings(r"gpt-5\.[1-4]", _SAMPLING, "effort is set"),
    UnsupportedSettings(r"gpt-5\.[5-9]|gpt-6", _SAMPLING, "effort is not none"),
    UnsupportedSettings(r"gpt-5\.[45]", ("tools",), "effort is set"),
    UnsupportedSettings(r"gpt-5\.[6-9]|gpt-6", ("tools",), "effort is not none"),
    UnsupportedSettings(r"gpt-6-luna|gpt-6\.3-astra", ("stop",)),
    UnsupportedSettings(r"gpt-3\.5|gpt-4", ("reasoning_effort",)),
)
_UNIONS = ("anyOf", "oneOf", "allOf")
OPENAI_RANGES = {**dict.fromkeys(_PENALTIES, (-2, 2)), "top_logprobs": (0, 20)}
OPENAI_MOST_STOPS = 4
# The words that a setting takes. A dot leads into a mapping.
OPENAI_CHOICES = {
    name: words.split()
    for names, words in (
        ("reasoning_effort reasoning.effort", "none minimal low medium high xhigh max"),
        ("reasoning.summary", "auto concise detailed"),
        ("verbosity text.verbosity", "low medium high"),
        ("service_tier", "auto default flex scale priority fast ultrafast"),
        ("truncation", "auto disabled"),
        ("prompt_cache_retention", "in_memory 24h"),
    )
    for name in names.split()
}
NOT_IN_OPENAI_STRICT_SCHEMAS = frozenset(
    {"allOf", "oneOf", "not", "if", "dependentRequired", "dependentSchemas"}
    | {"uniqueItems", "propertyNames"}
)
OPENAI_STRICT_FORMATS = frozenset(
    ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
)


class SchemaSize(NamedTuple):
    levels_of_objects: int
    properties: int
    enum_values: int
    characters_in_names_and_values: int
    characters_in_an_enum_of_over_250_values: int


OPENAI_LARGEST_STRICT_SCHEMA = SchemaSize(10, 5_000, 1_000, 120_000, 15_000)
_OPENAI = Provider(
    "https://api.openai.com/v1",
    "OPENAI_API_KEY",
    "openai",
    "OPENAI_BASE_URL",
    highest_temperature=2,
    openai_rules=True,
    needs_json_word=True,
    unsupported=_OPENAI_UNSUPPORTED,
    not_at_tool_root=(*_UNIONS, "enum", "not"),
    responses_only=(
        r"(gpt-[\d.]+|o\d(-mini)?)-(pro|codex|deep-research)\b|codex-mini|computer-use-preview"
        r"|gpt-daybreak-|gpt-[\w.-]+-healthcare"
    ),
)

PROVIDERS = {
    "openai": _OPENAI,
    # A deployment can have any name, but one that is named like a model is taken for that model.
    "azure": _OPENAI._replace(
        url="",
        key_variable="AZURE_OPENAI_API_KEY",
        price_list="azure",
        url_variable="AZURE_OPENAI_ENDPOINT",
        other_key_variable="AZURE_OPENAI_AD_TOKEN",
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        "anthropic",
        model_family="claude",
        drops_pdfs=True,
        most_pixels=8_000,
        most_bytes=32 * 2**20,
        not_at_tool_root=_UNIONS,
        takes_open_objects=True,
        highest_temperature=1,
        unsupported=(
            UnsupportedSettings(
                r"claude-(opus-4-[7-9]|(opus|sonnet|haiku)-5|fable|mythos)", _SAMPLING
            ),
            UnsupportedSettings("", ("top_p",), "with temperature"),
            UnsupportedSettings(
                "", ("seed", "response_format", "structured_output", "logit_bias"), verb="ignores"
            ),
        ),
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "google",
        other_key_variable="GOOGLE_API_KEY",
        model_family="gemini",
        drops_pdfs=True,
        tool_name=r"[A-Za-z0-9_.:-]{1,128}",
        takes_open_objects=True,
        # The real signature differs from run to run. This is Google's stand-in for one.
        call_extras={
            "extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}
        },
        highest_temperature=2,
        unsupported=(
            UnsupportedSettings(
                "", ("seed", "store", "metadata", "logit_bias", "frequency_penalty")
            ),
        ),
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter", highest_temperature=2
    ),
    "groq": Provider(
        "https://api.groq.com/openai/v1",
        "GROQ_API_KEY",
        "groq",
        highest_temperature=2,
        needs_json_word=True,
    ),
    "mistral": Provider(
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
        "mistral",
        unsupported=(UnsupportedSettings("", ("max_completion_tokens",)),),
    ),
    "deepseek": Provider(
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        "deepseek",
        highest_temperature=2,
        needs_json_word=True,
    ),
    "together": Provider("https://api.together.xyz/v1", "TOGETHER_API_KEY", "together"),
    "xai": Provider(
        "https://api.x.ai/v1",
        "XAI_API_KEY",
        "x-ai",
        model_family="grok",
        unsupported=(UnsupportedSettings("grok-4", _PENALTIES),),
    ),
    "ollama": Provider(
        "http://localhost:11434/v1",
        "",
        "",
        unsupported=(
            UnsupportedSettings("", ("max_completion_tokens", "tool_choice"), verb="ignores"),
        ),
    ),
}

# The day from which a provider no longer serves each model.
_OPENAI_SHUTDOWNS = {
    "2024-09-13": "gpt-3.5-turbo-16k gpt-3.5-turbo-0301 gpt-3.5-turbo-0613 gpt-3.5-turbo-16k-0613",
    "2024-12-06": "gpt-4-vision-preview",
    "2025-06-06": "gpt-4-32k gpt-4-32k-0314 gpt-4-32k-0613",
    "2025-07-28": "o1-preview o1-preview-2024-09-12",
    "2025-10-27": "o1-mini o1-mini-2024-09-12",
    "2026-02-12": "codex-mini-latest",
    "2026-02-17": "chatgpt-4o-latest",
    "2026-03-26": "gpt-4-0125-preview gpt-4-turbo-preview gpt-4-0314",
    "2026-07-23": """gpt-5.1-codex gpt-5.1-chat-latest gpt-5-chat-latest gpt-4o-search-preview
        gpt-4o-mini-search-preview gpt-4o-search-preview-2025-03-11
        gpt-4o-mini-search-preview-2025-03-11 gpt-5-chat gpt-5-codex gpt-5.1-codex-mini
        gpt-5.1-codex-max gpt-5.2-codex computer-use-preview computer-use-preview-2025-03-11
        o3-deep-research o3-deep-research-2025-06-26 o4-mini-deep-research
        o4-mini-deep-research-2025-06-26""",
    "2026-08-10": "gpt-5.3-chat-latest gpt-5.2-chat-latest",
    "2026-09-28": "gpt-3.5-turbo-1106",
    "2026-10-23": """gpt-4.1-nano gpt-4.1-nano-2025-04-14 o4-mini o4-mini-2025-04-16 o3-mini
        o3-mini-2025-01-31 o1 o1-2024-12-17 gpt-4o-2024-05-13 gpt-4-turbo gpt-4-turbo-2024-04-09
        gpt-4-1106-preview gpt-4 gpt-4-0613 gpt-3.5-turbo gpt-3.5-turbo-0125 o1-pro
        o1-pro-2025-03-19 ft:gpt-3.5-turbo-0613""",
    "2026-12-11": """gpt-5 gpt-5-mini gpt-5-nano gpt-5-2025-08-07 gpt-5-mini-2025-08-07
        gpt-5-nano-2025-08-07 o3 o3-2025-04-16 gpt-5-pro gpt-5-pro-2025-10-06 o3-pro
        o3-pro-2025-06-10""",
    "2027-01-14": """gpt-4.1 gpt-4.1-mini gpt-4.1-2025-04-14 gpt-4.1-mini-2025-04-14 gpt-4o
        gpt-4o-2024-11-20 gpt-4o-2024-08-06 gpt-4o-mini gpt-4o-mini-2024-07-18""",
    "2027-02-01": "gpt-5.5-cyber-preview",
    "2027-04-01": "gpt-5.4-nano gpt-5.4-nano-2026-03-17 gpt-5.1 gpt-5.1-2025-11-13 gpt-5.3-codex",
}
# Azure is left out, since a deployment can have any name. So are the names that end in `-latest`
# at Mistral, which may move on to another model, and the open models that Together hosts, which
# a dedicated endpoint still serves.
_SHUTDOWNS = {
    "openai": _OPENAI_SHUTDOWNS,
    "anthropic": {
        "2026-11-30": "claude-sonnet-4-5 claude-sonnet-4-5-20250929",
        "2027-01-22": "claude-opus-4-5 claude-opus-4-5-20251101",
    },
    "gemini": {
        "2026-05-25": "gemini-3.1-flash-lite-preview",
        "2026-07-28": "gemini-2.5-computer-use-preview-10-2025",
        "2026-10-22": "gemini-omni-flash-preview",
        "2026-12-01": "gemini-2.5-flash gemini-2.5-pro",
        "2026-12-10": "gemini-omni-1.1-flash",
        "2026-12-15": "gemini-4-argon",
        "2027-05-07": "gemini-3.1-flash-lite",
    },
    "deepseek": {
        "2026-07-24": "deepseek-chat deepseek-reasoner",
        "2026-09-10": "deepseek-v4-flash deepseek-v4-flash-vision-exp",
    },
    "mistral": {
        "2026-07-31": "open-mistral-nemo",
        "2026-09-30": "labs-leanstral-1-5",
        "2026-10-31": "zai-glm-5-2 glm-5-2",
        "2026-12-31": "codestral-2508",
        "2027-04-30": """mistral-large-2512 mistral-medium-2604 mistral-medium-3 mistral-medium-3-5
            mistral-medium-3.5""",
    },
    "xai": {
        "2026-05-15": "grok-code-fast grok-code-fast-1 grok-code-fast-1-0825",
        "2026-11-19": "grok-build-0.1",
    },
}


def provider_at(endpoint: str) -> Provider:
    """Returns what is known of a provider, which is nothing for one named by its address."""
    return PROVIDERS.get(endpoint) or Provider(endpoint, "", "")


def has_effort_none(model: str) -> bool:
    """Says whether one of OpenAI's reasoning models can be told not to reason."""
    return not re.match(_WITHOUT_EFFORT_NONE, model, re.IGNORECASE)


def needs_responses(endpoint: str, model: str) -> bool:
    pattern = provider_at(endpoint).responses_only
    return bool(pattern and re.match(pattern, model, re.IGNORECASE))


def shutdown_date(endpoint: str, model: str) -> date | None:
    """Returns a model's shutdown day. `ft:BASE:...` has that of `ft:BASE`, or else of BASE."""
    names = [model.removeprefix("models/")]
    if model.startswith("ft:"):
        base = model.split(":")[1]
        names = [f"ft:{base}", base]
    table = _SHUTDOWNS.get(endpoint, {})
    days = (day for name in names for day, models in table.items() if name in models.split())
    return next(map(date.fromisoformat, days), None)


def provider_of(model: str, base_url: object = None) -> str | None:
    """Returns the named provider that an application means by this model and address, if any."""
    if base_url is not None:
        return next(
            (name for name, each in PROVIDERS.items() if each.url == str(base_url).rstrip("/")),
            None,
        )
    makers = {each.model_family: name for name, each in PROVIDERS.items() if each.model_family}
    return makers.get(model.partition("-")[0], "openai")
