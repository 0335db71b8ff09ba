"""A workspace that any release made must open, publish and verify under this one."""

import json
import tarfile
from pathlib import Path

import pytest
from conftest import Space, full_cohort
from make_release import facts

RELEASES = sorted((Path(__file__).parent / "releases").glob("*.tar.xz"))


def holds(now, then):
    """A later release may add keys, and nothing else."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_there_is_a_release_to_try():
    assert RELEASES


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_workspace_opens_publishes_and_verifies(release, tmp_path):
    with tarfile.open(release) as tar:
        tar.extractall(tmp_path, filter="tar")
    space = Space(tmp_path)
    then = json.loads(space.read("facts.json"))
    space("check")
    space("status")
    assert holds(facts(space), then)

    space.load(full_cohort("Brix, then Quorva.", tag="new", answered_at="2026-08-31"))
    assert space.publish(as_of="2026-08-31")["outcome"] == "promoted"
    space("verify")
    named = "SELECT mentioned_runs, eligible_runs FROM rankings WHERE product = 'Brixly'"
    assert space.query(named) == [(20, 21)]
    assert space.query("SELECT movement FROM cohorts WHERE platform = 'aster'") == [("compared",)]
    assert "The answers bear it out." in space.page("corrections/")
    for name, content_hash in then["hashes"].items():
        space("verify", tmp_path / "snapshots" / name, "--expect", content_hash)
        assert "Quorva" in space.page(f"snapshots/{name}/crm/aster/")

    [stored] = tmp_path.glob("audits/*/run.json")
    audit = json.loads(stored.read_bytes())
    opened = json.loads(space("audit", "report", audit["site"], "--json").stdout)
    assert holds(opened["draws"], audit["draws"]) and holds(opened["scores"], audit["scores"])
    assert "Found stale by The editor" in stored.with_name("report.md").read_text()
