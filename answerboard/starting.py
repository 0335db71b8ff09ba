"""`init`: the files of a new workspace."""

from importlib.resources import files
from pathlib import Path

from evidence.problems import AnswerboardError
from evidence.workspace import SETTINGS_FILE

_SETTINGS = """\
[site]
title = "Software visibility index"
base_url = "https://index.example/"

[platforms.chatgpt]
name = "ChatGPT"
provider = "import"
surface = "api"
search = true
repeats = 2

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
