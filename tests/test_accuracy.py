"""The figures in docs/reading.md, measured afresh."""

import json
from collections import Counter
from pathlib import Path

import pytest
from conftest import Space, shared

TESTS = Path(__file__).parent


@pytest.fixture(scope="module")
def spaces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    names = "coding-assistants", "consumer-products"
    spaces = [Space.copy_of(shared(f"real/{name}"), folder / name) for name in names]
    for space in spaces:
        space("import", "answers.jsonl")
    return spaces


@pytest.mark.parametrize("labels", ["held-out", "development"])
def test_accuracy_meets_its_targets_and_is_what_the_docs_say(spaces, labels):
    mentions, picks = Counter(), Counter()
    for space in spaces:
        files = TESTS.glob(f"labels/{labels}*.jsonl")
        report = json.loads(space("review", "accuracy", *files, "--json").stdout)
        mentions.update(report["mentions"]), picks.update(report["picks"])
    assert mentions["agreed"] >= 0.99 * max(mentions["found"], mentions["labelled"])
    assert picks["agreed"] >= 0.9 * picks["found"]
    docs = (TESTS.parent / "docs/reading.md").read_text()
    for counts in (mentions, picks):
        for total in ("found", "labelled"):
            assert f"({counts['agreed']} of {counts[total]})" in docs
