from datetime import UTC, datetime

import pytest
from conftest import Space


def test_the_demo_finds_the_truth_that_it_simulates(tmp_path, monkeypatch):
    monkeypatch.setattr("evidence.clock.now", lambda: datetime(2026, 8, 26, tzinfo=UTC))
    assert Space(tmp_path)("demo").stdout.strip().endswith("demo serve")
    demo = Space(tmp_path / "demo")
    snapshots = sorted((demo.root / "snapshots").glob("2*"))
    assert len(snapshots) == 8
    assert demo.query("SELECT count(*) FROM cohorts WHERE status = 'published'") == [(15,)]
    assert {outcome for (outcome,) in demo.query("SELECT outcome FROM runs")} == {
        *("answered", "refused", "error")
    }

    def rate(slug, snapshot):
        query = "SELECT mention_rate FROM rankings WHERE platform = 'overall' AND product_slug = ?"
        return demo.query(query, slug, file=snapshot / "index.db")[0][0]

    assert rate("quorva", snapshots[-1]) == pytest.approx(rate("brixly", snapshots[-1]), abs=0.12)
    assert rate("paywick", snapshots[2]) == pytest.approx(0.2, abs=0.12)
    assert rate("paywick", snapshots[-1]) == pytest.approx(0.65, abs=0.12)
    leaders = dict(demo.query("SELECT category, leader FROM cohorts WHERE platform = 'overall'"))
    assert (leaders["team-chat"], leaders["invoicing"]) == (None, "Ledgero")
    moved = "SELECT product FROM movements WHERE platform = 'overall' AND direction = 'up'"
    assert demo.query(moved) == [("Paywick",)]
    pages = (content for path, content in demo.public_bytes().items() if path.suffix == ".html")
    assert all(b"Simulated data" in page for page in pages)


def test_the_demo_never_replaces_a_real_workspace(space):
    assert "Name another folder" in space("demo", ".", code=1).stderr
    assert "Test index" in space.read("answerboard.toml")
