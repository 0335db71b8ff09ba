"""Whose model a platform runs. Models favour their own family's words."""

import re

from evidence.settings import Platform

_NAMES = {
    # Perplexity's "fast" and "low" efforts are answered by an OpenAI model.
    "openai": r"gpt|open.?ai(?!.compatible)|^(?:fast|low)(?:@|$)",
    "anthropic": r"claude|anthropic",
    "google": r"gemini|gemma|google|\bai.?overview|\bai.?mode\b",
    "perplexity": r"perplexity|sonar",
    "meta": r"\bllama|\bmeta.?ai",
    "mistral": r"mi[sx]tral",
    "qwen": r"qwen",
    "deepseek": r"deepseek",
    "xai": r"grok",
}


def family_of(platform: Platform, key: str = "") -> str | None:
    """None where nothing about it says. The model says most, since a provider may resell."""
    clues = platform.model or "", platform.provider, platform.name, key
    return next(filter(None, map(family_named, clues)), None)


def family_named(text: str) -> str | None:
    return next((family for family, name in _NAMES.items() if re.search(name, text, re.I)), None)
