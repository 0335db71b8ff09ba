import json

import pytest
from conftest import Space
from hypothesis import given
from hypothesis import strategies as st

from evidence.rosters import Product
from scorer.mentions import Matcher, positions
from scorer.reading import Reading

MATCHER = Matcher(Product(name=name) for name in ["Quorva", "Quorva Mail", "Brix.io", "Close"])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Quorvan and aquorva", []),
        ("Quorva Mail beats Quorva, and Quorva Mail is cheap", ["quorva-mail", "quorva"]),
        ("Quorva Mailer", ["quorva"]),
        ("https://a.example/quorva then [Brix.io](https://quorva.example)", ["brix-io"]),
        ("a close call", []),
    ],
)
def test_whole_names_count_longest_first_and_never_in_an_address(text, expected):
    assert list(positions(Reading.of(text, MATCHER).mentions)) == expected


@given(st.text(), st.text())
def test_a_span_indexes_the_words_it_claims(before, after):
    for mention in Reading.of(f"{before} Quorva {after}", MATCHER).mentions:
        assert mention.words == "Quorva"


def test_match_needs_no_workspace(tmp_path):
    space = Space(tmp_path)
    space.write("roster.csv", "name,aliases\nQuorva,\nBrixly,Brix\n")
    space.write("in.jsonl", '{"id": 1, "answer": "Brix, then Quorva"}\n{"id": 2}\n')
    result = space("match", "roster.csv", "in.jsonl", code=1)
    assert json.loads(result.stdout) == {"id": 1, "products": ["Brixly", "Quorva"]}
    assert "line 2" in result.stderr
