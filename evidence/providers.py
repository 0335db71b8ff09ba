"""What each provider needs and assumes. Default models live here and nowhere else."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProviderFacts:
    keys: tuple[tuple[str, ...], ...] = ()
    """Each secret that it needs, as the environment variables that may hold it."""
    model: str | None = None
    search_fee: float = 0
    """List price in USD per thousand searches, for where the bundled prices have none."""
    searches_by_default: bool = True
    surface: str = "api"
    judges: tuple[str, ...] = ()
    """Small models with a listed price. The second stands in where the first is what answered."""


GOOGLE_SURFACES = ("ai-overview", "ai-mode")
SCRAPERS = ("serpapi", "dataforseo")

PROVIDERS = {
    "openai": ProviderFacts(
        (("OPENAI_API_KEY",),), "gpt-6.2-sol", 10, judges=("gpt-6-luna", "gpt-6.1-terra")
    ),
    "anthropic": ProviderFacts(
        (("ANTHROPIC_API_KEY",),),
        "claude-sonnet-5-5",
        10,
        judges=("claude-haiku-5-5", "claude-haiku-4-5"),
    ),
    "gemini": ProviderFacts(
        (("GOOGLE_API_KEY", "GEMINI_API_KEY"),),
        "gemini-3.8-flash",
        14,
        searches_by_default=False,
        judges=("gemini-3.5-flash-lite", "gemini-3.1-flash-lite"),
    ),
    "perplexity": ProviderFacts(
        (("PERPLEXITY_API_KEY",),), "perplexity/sonar", 2.5, judges=("perplexity/sonar",)
    ),
    "serpapi": ProviderFacts(
        (("SERPAPI_API_KEY", "SERPAPI_KEY"),), "ai-overview", 25, surface="app"
    ),
    "dataforseo": ProviderFacts(
        (("DATAFORSEO_LOGIN", "DATAFORSEO_USERNAME"), ("DATAFORSEO_PASSWORD",)),
        "ai-overview",
        4,
        surface="app",
    ),
    "openai-compatible": ProviderFacts(searches_by_default=False),
    "simulated": ProviderFacts(),
    "import": ProviderFacts(),
}
