"""Kills, and the files that people really bring."""

import json
import multiprocessing
import os
import shutil
import time
from datetime import datetime
from random import Random

import openpyxl
import pytest
from conftest import ROSTER, Space, full_cohort, run_row

from evidence.store import Store

KILLS = int(os.environ.get("KILLS", "3"))
"""For each command. Set it higher for a longer hunt."""
DECISION = ["--reviewer", "The editor", "--reason", "It was asked for."]


def run_until(space, arguments, seconds):
    """Forked, so that the kill lands in the work and not in starting Python."""
    process = multiprocessing.get_context("fork").Process(target=space, args=arguments)
    started = time.monotonic()
    process.start()
    process.join(seconds)
    process.kill()
    process.join()
    return time.monotonic() - started


@pytest.mark.parametrize("command", ["import", "publish", "rollback", "accept"])
def test_a_kill_at_any_moment_loses_nothing_and_mixes_nothing(live, tmp_path, command):
    live.load([run_row("odd", "A xylophonic Quorva.")])
    live.publish(as_of="2026-08-25")
    live.write("more.jsonl", "".join(json.dumps(run_row(n)) + "\n" for n in range(500)))
    claim = ["--snapshot", "2026-08-25", "--category", "crm", "--message", "Take it down."]
    reference = live("corrections", "file", *claim).stdout.strip()
    arguments = {
        "import": ["import", "more.jsonl"],
        "publish": ["publish", "--as-of", "2026-08-26"],
        "rollback": ["rollback"],
        "accept": ["corrections", "accept", reference, "--takedown", "odd", *DECISION],
    }[command]

    def copy(name):
        return Space(shutil.copytree(live.root, tmp_path / str(name), symlinks=True))

    whole, dice = run_until(copy("whole"), arguments, None), Random(command)
    for number in range(KILLS):
        space = copy(number)
        run_until(space, arguments, dice.uniform(0.3, 1.05) * whole)
        assert len(space.runs()) in (11, 511)
        ((live_id,),) = space.query("SELECT id FROM snapshot")
        assert json.loads(space.read("public/manifest.json"))["id"] == live_id
        assert f">{live_id}</a>, of answers" in space.page("categories/crm/aster/")
        assert space.publish(as_of="2026-08-27")["outcome"] == "promoted"
        space("verify")


def test_a_backup_taken_under_a_writer_restores_the_same_index(live, tmp_path):
    live.write(".env", "OPENAI_API_KEY=secret")
    with Store.open(live.root, write=True) as store, store.transaction():
        store.record_cycle(*[datetime.fromisoformat("2026-08-24T00:00Z")] * 2, False, [])
        live("backup", tmp_path / "saved")
    restored = Space(tmp_path / "saved")
    assert restored.runs() == live.runs() and not (restored.root / ".env").exists()
    assert restored.query("SELECT * FROM cycles", file="evidence.db") == []
    assert restored.publish()["outcome"] == "unchanged"
    assert restored.page() == live.page()
    assert "already exists" in live("backup", restored.root, code=1).stderr


def save_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def test_a_frozen_roster_saved_as_a_workbook_is_no_edit(live):
    rows = [["Our roster"], [], *(line.split(",") for line in ROSTER.splitlines())]
    save_workbook(live.root / "rosters/crm/v1.xlsx", rows)
    assert "Keep one" in live("check", code=1).stderr
    (live.root / "rosters/crm/v1.csv").unlink()
    assert live.publish()["outcome"] == "unchanged"


def test_a_workbook_of_runs_imports_and_a_bad_row_is_named(space):
    header = ["ID", "Category", "Platform", "Prompt ID", "Answered at", "Answer"]
    good = [7, "crm", "aster", "q1", datetime.fromisoformat("2026-08-20 10:00"), "Quorva,\nBrixly"]
    save_workbook(space.root / "runs.xlsx", [header, good, [8, "crm", "astor", *good[3:]]])
    assert "line 3" in space("import", "runs.xlsx", code=1).stderr
    save_workbook(space.root / "runs.xlsx", [header, good])
    space("import", "runs.xlsx")
    (run,) = space.runs()
    assert (run["id"], run["answered_at"], run["answer"]) == ("7", "2026-08-20T10:00:00Z", good[5])
    space.write("runs.xlsx", b"PK\x03\x04 and then nothing")
    assert "not a workbook" in space("import", "runs.xlsx", code=1).stderr


def test_what_is_past_a_limit_is_refused_by_name(space):
    assert "1000000 characters" in space.load([run_row("a", "x" * 1_000_001)], code=1).stderr
    nested = json.loads("[" * 600 + "]" * 600)
    assert "nested too deeply" in space.load([run_row("a", note=nested)], code=1).stderr
    space.append("rosters/crm/v1.csv", "".join(f"Product {n},,\n" for n in range(2000)))
    assert "over 2,000 rows" in space("check", code=1).stderr


def test_a_deeply_nested_answer_still_publishes(space):
    space.load(full_cohort("> " * 2000 + "Quorva", citations=["https://a.example/"]))
    assert space.publish()["outcome"] == "promoted"
