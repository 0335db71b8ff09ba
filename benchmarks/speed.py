"""Print the table in docs/performance.md. Each figure is a ratio to a baseline from the same run.

Needs `hugo` on the PATH, and a workspace of real answers to repeat: the first argument.
"""

import csv
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from evidence.rosters import Product, Roster
from scorer.mentions import Matcher
from scorer.visible import read_visible

CATEGORIES, PROMPTS, PLATFORMS, REPEATS, WEEKS = 12, 20, 6, 2, 5
FIRST_WEEK = date(2026, 1, 5)
ANSWERBOARD = [sys.executable, "-m", "answerboard"]


def padded(products: tuple[Product, ...], size: int) -> list[Product]:
    dice = Random(0)
    names = ("".join(dice.choices("bcdfgklmnprstvz", k=7)).title() for _ in range(size))
    invented = (Product(name=name, aliases=(f"{name} Pro", f"{name} Cloud")) for name in names)
    return [*products, *invented][:size]


def fastest(work: Callable[[], object]) -> float:
    def once() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(3))


def mention_seconds(answers: list[str], products: list[Product]) -> float:
    matcher = Matcher(products)
    return fastest(lambda: [matcher.sightings(read_visible(answer)) for answer in answers])


def regex_seconds(answers: list[str], products: list[Product]) -> float:
    spellings = ("|".join(map(re.escape, (p.name, *p.aliases))) for p in products)
    patterns = [re.compile(rf"\b(?:{names})\b", re.IGNORECASE) for names in spellings]
    return fastest(lambda: [each.findall(answer) for answer in answers for each in patterns])


def measured(folder: Path, *command: str) -> tuple[float, int]:
    """CPU seconds and peak megabytes."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def lay_out(root: Path, products: list[Product]) -> None:
    settings = '[site]\ntitle = "Benchmark"\nbase_url = "https://index.example/"\n'
    for number in range(PLATFORMS):
        settings += f'[platforms.p{number}]\nname = "P{number}"\nprovider = "import"\n'
    for number in range(CATEGORIES):
        settings += f'[categories.c{number}]\nname = "C{number}"\nroster = "v1"\nprompts = "v1"\n'
        prompts = "".join(f"q{n},Which suits team {n}?\n" for n in range(PROMPTS))
        write(root / f"prompt_packs/c{number}/v1.csv", f"id,text\n{prompts}")
        write(roster := root / f"rosters/c{number}/v1.csv", "name,aliases\n")
        with roster.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([p.name, "|".join(p.aliases)] for p in products)
    write(root / "answerboard.toml", settings)


def import_week(root: Path, week: int, real: list[dict[str, object]]) -> list[str]:
    dice = Random(week)
    rows = [
        {"id": f"{week}/{category}/{prompt}/{platform}/{repeat}"}
        | {"category": f"c{category}", "prompt_id": f"q{prompt}", "platform": f"p{platform}"}
        | {"answered_at": str(FIRST_WEEK + timedelta(weeks=week))}
        | {key: source[key] for source in [dice.choice(real)] for key in ("answer", "citations")}
        for category, prompt, platform, repeat in product(
            *map(range, (CATEGORIES, PROMPTS, PLATFORMS, REPEATS))
        )
    ]
    write(root / "week.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    measured(root, *ANSWERBOARD, "import", "week.jsonl")
    return [str(row["answer"]) for row in rows]


def publish(root: Path, week: int) -> tuple[float, int]:
    as_of = FIRST_WEEK + timedelta(weeks=week)
    return measured(root, *ANSWERBOARD, "publish", "--as-of", str(as_of))


def hugo(root: Path, answers: list[str]) -> tuple[float, int]:
    write(root / "hugo.toml", 'disableKinds = ["home", "section", "taxonomy", "term", "rss"]')
    write(root / "layouts/_default/single.html", "<!doctype html><main>{{ .Content }}</main>")
    for number, answer in enumerate(answers):
        write(root / f"content/{number}.md", f"---\ntitle: Answer\n---\n{answer}")
    return measured(root, "hugo", "--quiet")


def main(source: Path) -> None:
    real = [json.loads(line) for line in (source / "answers.jsonl").read_bytes().splitlines()]
    rostered = Roster.read(next(source.glob("rosters/*/*.csv"))).products
    answers, forty = [row["answer"] for row in real], padded(rostered, 40)
    ours = mention_seconds(answers, forty)
    print(f"Mentions, 40 products: {regex_seconds(answers, forty) / ours:.1f}× a regex per product")
    print(
        f"With 400 products: {mention_seconds(answers, padded(rostered, 400)) / ours:.2f}× as long"
    )
    with TemporaryDirectory() as scratch:
        root = Path(scratch, "workspace")
        lay_out(root, forty)
        window = [answer for week in range(WEEKS) for answer in import_week(root, week, real)]
        baseline, _ = hugo(Path(scratch, "hugo"), window)
        cold = publish(root, WEEKS - 1)
        import_week(root, WEEKS, real)
        for name, (seconds, megabytes) in {"Cold": cold, "Weekly": publish(root, WEEKS)}.items():
            print(
                f"{name} publish: {seconds / baseline:.1f}× Hugo's {baseline:.0f} s, {megabytes} MB"
            )
        for name in ("evidence.db", "snapshots/current", "public"):
            files = [path for path in (root / name, *(root / name).rglob("*")) if path.is_file()]
            print(f"{name}: {len(files)} files, {sum(f.stat().st_size for f in files) >> 20} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/real/coding-assistants"))
