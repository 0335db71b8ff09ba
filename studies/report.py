"""A folder that stands alone: the report, its data, and what was frozen."""

import json
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from evidence.tables import write_csv
from studies.findings import TABLES, Group
from studies.measures import Record
from studies.registration import Study


def write_report(study: Study, findings: Record, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    tables = {name: findings[name] for name in TABLES}
    tables["prompts"] = [prompt.model_dump() for prompt in study.pack.prompts]
    for name, rows in tables.items():
        _write_table(folder / f"{name}.csv", rows)
    texts = {
        "report.json": json.dumps(findings, indent=2),
        "protocol.toml": study.text,
        "protocol.hash": f"{study.digest}\n",
        "report.html": _render(study, findings, [name for name in tables if tables[name]]),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="")
    return folder / "report.html"


def _write_table(path: Path, rows: list[Record]) -> None:
    if not rows:
        path.unlink(missing_ok=True)
        return
    cells = ([json.dumps(c) if isinstance(c, list) else c for c in row.values()] for row in rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, list(rows[0]), cells)


def _render(study: Study, findings: Record, tables: list[str]) -> str:
    templates, settings = files("site_templates"), study.workspace.settings
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.filters |= {
        "percent": lambda share: "–" if share is None else f"{share:.1%}",
        "points": lambda share: "–" if share is None else f"± {100 * share:.1f}",
        "known": lambda count: "–" if count is None else count,
    }
    return jinja.from_string((templates / "study.html").read_text("utf-8")).render(
        findings,
        study=study,
        tables=tables,
        rows=_rows_of,
        category=settings.categories[study.protocol.category].name,
        platforms={key: platform.name for key, platform in settings.platforms.items()},
        prompts={prompt.id: prompt.text for prompt in study.pack.prompts},
        css=Markup((templates / "static" / "site.css").read_text("utf-8")),
    )


def _rows_of(table: list[Record], group: Record) -> list[Record]:
    return [row for row in table if all(row[key] == group[key] for key in Group._fields)]
