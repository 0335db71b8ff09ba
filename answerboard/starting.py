"""`init`: the files of a new workspace."""

from importlib.resources import files
from pathlib import Path

from evidence.problems import AnswerboardError
from evidence.workspace import SETTINGS_FILE

_SETTINGS = """\
[site]
title = "Software visibility index"
base_url = "https://index.example/"
# contact = "corrections@index.example"

[budget]
weekly_usd = 10

[schedule]
day = "mon"
at = "06:00"
# deploy = "rsync -a --delete public/ host:site/"

# Keys go in the environment or in .env. Remove any platform that you have no key for.
# `answerboard models` shows the default models, and `answerboard plan` the cost.

[platforms.chatgpt]
name = "ChatGPT"
provider = "openai"
search = true
repeats = 1

[platforms.claude]
name = "Claude"
provider = "anthropic"
search = true
repeats = 1

[platforms.gemini]
name = "Gemini"
provider = "gemini"
search = false  # Google's terms for grounded results appear to forbid this use
repeats = 1

[platforms.perplexity]
name = "Perplexity"
provider = "perplexity"
search = true
repeats = 1

[platforms.google-ai-overview]
name = "Google AI Overview"
provider = "serpapi"
model = "ai-overview"
repeats = 1

[platforms.google-ai-mode]
name = "Google AI Mode"
provider = "serpapi"
model = "ai-mode"
repeats = 1

[categories.team-chat]
name = "Team chat"
roster = "v1"
prompts = "v1"
"""

_GITIGNORE = """\
.env
/.editions/
/candidates/
/evidence.db*
/public
/snapshots/
"""


def start_workspace(root: Path) -> list[Path]:
    """Returns the files written. One that is already there is left as it is."""
    if (root / SETTINGS_FILE).exists():
        raise AnswerboardError(
            f"{root / SETTINGS_FILE} already exists. Edit it, or name another folder."
        )
    example = files("answerboard") / "demo_workspace"
    contents = {SETTINGS_FILE: _SETTINGS, ".gitignore": _GITIGNORE} | {
        name: (example / name).read_text(encoding="utf-8")
        for name in ("rosters/team-chat/v1.csv", "prompt_packs/team-chat/v1.csv")
    }
    missing = {root / name: text for name, text in contents.items() if not (root / name).exists()}
    for path, text in missing.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return list(missing)
