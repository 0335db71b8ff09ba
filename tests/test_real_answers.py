import csv

import pytest
from conftest import Space, shared
from test_serving import serving


def published(name, as_of, tmp_path):
    space = Space.copy_of(shared(f"real/{name}"), tmp_path / name)
    space("import", "answers.jsonl")
    space.publish(as_of=as_of)
    return space


def test_coding_assistants_agree_with_an_independent_implementation(tmp_path):
    space = published("coding-assistants", "2026-08-24", tmp_path)
    expected = list(csv.reader(space.read("expected.csv").splitlines()))[1:]
    found = space.query(
        """SELECT platform, product, rank, score, mentioned_runs, eligible_runs, position_score
        FROM rankings WHERE platform != 'overall' AND mentioned_runs ORDER BY platform, rank"""
    )
    assert found == [pytest.approx((*row[:2], *map(float, row[2:])), abs=1e-6) for row in expected]
    leaders = dict(space.query("SELECT platform, leader FROM cohorts WHERE platform != 'overall'"))
    assert leaders == {"chatgpt": "GitHub Copilot", "claude": None, "perplexity": None}
    with serving(space) as client:
        assert "75 of 75" in client.get("/categories/ai-coding-assistants/chatgpt/").text
        assert client.get("/data/index/runs.json").json()["filtered_table_rows_count"] == 225


def test_consumer_products_publish_at_medium_confidence_with_no_leader(tmp_path):
    space = published("consumer-products", "2025-05-26", tmp_path)
    cohorts = space.query("SELECT status, eligible_runs, confidence, leader FROM cohorts")
    assert cohorts == [("published", 12, "medium", None)] * 12
    with serving(space) as client:
        assert "Breville" in client.get("/categories/espresso-machine-700/google-ai-mode/").text
        assert client.get("/data/index/runs.json").json()["filtered_table_rows_count"] == 144
