"""The named providers. Each key goes only to the address beside it."""

from typing import NamedTuple


class Provider(NamedTuple):
    url: str
    key_variable: str
    price_list: str  # its id in genai-prices
    url_variable: str = ""  # the user's own way to name another address
    other_key_variable: str = ""  # read if the first is not set


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY", "openai", "OPENAI_BASE_URL"),
    "azure": Provider("", "AZURE_OPENAI_API_KEY", "azure", "AZURE_OPENAI_ENDPOINT"),
    "anthropic": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "anthropic"),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "google",
        other_key_variable="GOOGLE_API_KEY",
    ),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter"),
    "groq": Provider("https://api.groq.com/openai/v1", "GROQ_API_KEY", "groq"),
    "mistral": Provider("https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral"),
    "deepseek": Provider("https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek"),
    "together": Provider("https://api.together.xyz/v1", "TOGETHER_API_KEY", "together"),
    "xai": Provider("https://api.x.ai/v1", "XAI_API_KEY", "x-ai"),
    "ollama": Provider("http://localhost:11434/v1", "", ""),
}
