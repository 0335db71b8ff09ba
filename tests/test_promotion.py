import hashlib
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest
from conftest import Space, full_cohort, run_row


def manifest(space, folder="snapshots/current"):
    return json.loads(space.read(f"{folder}/manifest.json"))


def test_a_snapshot_is_stamped_and_its_manifest_pins_it(live):
    stamped = manifest(live)
    assert (stamped["window_start"], stamped["window_end"]) == ("2026-07-26", "2026-08-24")
    assert stamped["categories"][0]["roster_version"] == "v1"
    assert all(stamped[f"{part}_version"] for part in ("methodology", "score", "extraction"))
    database = (live.root / "snapshots/2026-08-24/index.db").read_bytes()
    assert stamped["files"] == {"index.db": hashlib.sha256(database).hexdigest()}


def test_new_evidence_for_the_same_day_is_a_revision_and_the_original_stays(live):
    original = manifest(live)
    assert live.publish()["outcome"] == "unchanged"
    live.load([run_row("late")])
    assert live.publish()["snapshot"] == "2026-08-24.2"
    assert manifest(live)["previous"]["content_hash"] == original["content_hash"]
    assert manifest(live, "snapshots/2026-08-24") == original
    assert "10 of 10" in live.page("snapshots/2026-08-24/crm/aster/")
    assert "11 of 11" in live.page("categories/crm/aster/")


def test_an_earlier_window_joins_the_archive_without_displacing_the_live_one(live):
    assert live.publish(as_of="2026-08-21")["outcome"] == "archived"
    assert manifest(live)["id"] == manifest(live, "public")["id"] == "2026-08-24"
    assert "Quorva" in live.page("snapshots/2026-08-21/crm/aster/")


def test_a_dry_run_shows_what_would_move_and_changes_nothing(live):
    live.load(full_cohort("Brixly", tag="more"))
    before = live.public_bytes()
    shown = " ".join(live("publish", "--as-of", "2026-08-25", "--dry-run").stdout.split())
    assert "passed routes" in shown and "crm aster Quorva 1 2 100.0 50.0" in shown
    assert live.public_bytes() == before
    assert sorted(path.name for path in (live.root / "snapshots").iterdir()) == [
        "2026-08-24",
        "current",
    ]


@pytest.mark.parametrize("step", range(3))
def test_a_promotion_cut_short_leaves_the_old_site_and_the_next_one_recovers(
    live, monkeypatch, step
):
    before = live.public_bytes()
    moves = iter(range(3))

    def failing(move):
        def attempt(path, target):
            if next(moves) == step:
                raise OSError("the power went")
            return move(path, target)

        return attempt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", failing(Path.rename))
        patch.setattr(Path, "replace", failing(Path.replace))
        assert "the power went" in live("publish", "--as-of", "2026-08-25", code=1).stderr
    assert live.public_bytes() == before and manifest(live)["id"] == "2026-08-24"
    live.publish(as_of="2026-08-25")
    assert manifest(live)["id"] == manifest(live, "public")["id"] == "2026-08-25"


def test_a_copy_that_turned_links_into_folders_still_publishes(live, tmp_path):
    copy = Space(shutil.copytree(live.root, tmp_path / "copy"))
    copy.publish(as_of="2026-08-25")
    assert manifest(copy)["id"] == manifest(copy, "public")["id"] == "2026-08-25"


def test_someone_elses_files_in_public_are_never_deleted(space):
    space.load(full_cohort())
    space.write("public/thesis.txt", "years of work")
    assert "Move them" in space("publish", "--as-of", "2026-08-24", code=1).stderr
    assert space.read("public/thesis.txt") == "years of work"


def test_a_broken_template_is_named_and_changes_nothing(live):
    before = live.public_bytes()
    live.write("site_templates/home.html", "<p>\n{{ no_such_thing }}")
    assert "home.html, line 2" in live("publish", "--as-of", "2026-08-25", code=1).stderr
    assert live.public_bytes() == before


def test_a_snapshot_dated_ahead_by_mistake_holds_nothing_back(live, monkeypatch):
    monkeypatch.setattr("evidence.clock.now", lambda: datetime(2026, 8, 25, tzinfo=UTC))
    assert "has not come yet" in live("publish", "--as-of", "2026-09-10").stderr
    assert live.publish(as_of="2026-08-25")["live"] == "2026-08-25"
