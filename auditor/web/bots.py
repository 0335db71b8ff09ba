"""The crawlers that assistants send, and what each is for."""

from collections.abc import Mapping

from evidence.settings import BotClass

BOTS: dict[str, BotClass] = {
    "OAI-SearchBot": "search",
    "Claude-SearchBot": "search",
    "PerplexityBot": "search",
    "Bingbot": "search",
    "ChatGPT-User": "user",
    "Claude-User": "user",
    "Perplexity-User": "user",
    "GPTBot": "training",
    "ClaudeBot": "training",
}
PURPOSES: dict[BotClass, str] = {
    "search": "builds the index that an assistant searches",
    "user": "opens pages while an assistant answers someone",
    "training": "gathers text to train models",
}
PROBED = (
    "OAI-SearchBot",
    "ChatGPT-User",
    "Claude-SearchBot",
    "PerplexityBot",
    "GPTBot",
    "ClaudeBot",
)
RETIRED = ("anthropic-ai", "Claude-Web")
OPT_OUT_TOKEN = "Google-Extended"


def with_extras(extras: Mapping[str, BotClass]) -> dict[str, BotClass]:
    """An extra bot takes the place of a built-in one of the same name, in any case."""
    by_key = {name.lower(): (name, kind) for name, kind in [*BOTS.items(), *extras.items()]}
    return dict(by_key.values())
