import pytest
from conftest import full_cohort, run_row
from selectolax.lexbor import LexborHTMLParser

from publisher.gates.answer import LABELS, REASONS, left_out

SITE = "https://index.example/ai/"


def gate(answer="Quorva.", **facts):
    return left_out(
        answer, **{"refused": False, "search": False, "cited": []} | facts, site_url=SITE
    )


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("Quorva is best [1]. See [your options](https://a.example).", None),
        ("- Quorva\n- Brixly", None),
        ("It finds each TODO, and fills in `{{product}}` for {name}.", None),
        ("Try:\n\n```\n[insert name], citeturn0search1,\n```", None),
        ("Search for 【Quorva】 in [your city].", None),
        ("Quorva is cheaper than the", "incomplete"),
        ("Quorva, Brixly,\n", "incomplete"),
        ("See [Quorva](https://quorva.exam", "incomplete"),
        ("Quorva.\ue200cite\ue202turn0search1\ue201", "unresolved_marker"),
        ("Quorva.citeturn0search1", "unresolved_marker"),
        ("Quorva :contentReference[oaicite:0]{index=0}.", "unresolved_marker"),
        ("Quorva【4†source】.", "unresolved_marker"),
        ("Buy [Insert product here].", "unresolved_marker"),
        ("Buy <brand name> today.", "unresolved_marker"),
        ("Buy {placeholder} today.", "unresolved_marker"),
        ("Buy {{ product_name }}.", "unresolved_marker"),
    ],
)
def test_only_plain_faults_leave_an_answer_out(answer, reason):
    assert gate(answer) == reason


def test_a_search_platform_must_cite_another_site():
    assert gate(search=True, cited=[SITE + "crm/", "ftp://a.example/"]) == "not_cited"
    assert gate(search=True, cited=["https://index.example/other/"]) is None


def test_an_answer_that_is_left_out_is_kept_and_counted(space):
    space.replace("answerboard.toml", "repeats = 2", "repeats = 2\nsearch = false")
    cut, refusal = "Brixly is cheaper than the", "I cannot help with that."
    space.load([*full_cohort(), run_row("a", cut), run_row("b", refusal, outcome="refused")])
    space.publish()
    kept = space.query("SELECT left_out, answer, eligible FROM runs WHERE left_out NOT NULL")
    assert sorted(kept) == [("incomplete", cut, 1), ("not_direct", refusal, 1)]


@pytest.mark.parametrize(("setting", "withheld"), [("all", 0), ("not-negative", 2), ("none", 12)])
def test_withheld_text_is_in_no_public_file(space, setting, withheld):
    space.replace("answerboard.toml", "[site]", f'[site]\nanswer_text = "{setting}"')
    warning = "For wombat farms, I recommend Quorva. Avoid Brixly, as it is slow for a numbat."
    foreign = "Für kleine Firmen ist Quorva eine gute Wahl, weil es sich mit Beuteltieren auskennt."
    plain = full_cohort("I recommend Quorva to every quokka.")
    space.load([*plain, run_row("a", warning), run_row("b", foreign)])
    space.publish()
    files = [p for folder in ("public", "snapshots") for p in (space.root / folder).rglob("*")]
    everything = b"".join(path.read_bytes() for path in files if path.is_file())
    for word in (b"wombat", b"numbat", b"Beuteltieren"):
        assert (word in everything) == (setting == "all")
    assert (b"quokka" in everything) == (setting != "none")
    assert space.query("SELECT count(text_withheld), count(answer) FROM runs") == [
        (withheld, 12 - withheld)
    ]
    counts = "SELECT (SELECT count(*) FROM picks), count(*) FROM negative_mentions"
    assert space.query(counts) == [(11, 1)]


@pytest.mark.parametrize(
    "answer", ["Run `quorva init` and", "Install it with `pip install quorva`,"]
)
def test_an_answer_may_break_off_just_after_code(answer):
    found = left_out(answer, refused=False, search=False, cited=[], site_url="https://i.example/")
    assert found == "incomplete"


def prompt_page(space, setting=None):
    """The newest answer cites nothing, and the two before it cite a source."""
    if setting:
        space.replace("answerboard.toml", "[site]", f'[site]\nanswer_gate = "{setting}"')
    uncited = run_row("a", "Nimbo Desk.", answered_at="2026-08-23T10:00:00Z")
    space.load([*full_cohort(citations=["https://a.example/"]), uncited])
    space.publish()
    return LexborHTMLParser(space.page("prompts/crm/q1/aster/"))


def test_by_default_an_answer_is_labelled_and_comes_after_the_others(space):
    answers = prompt_page(space).css("article")
    labels = [[label.text() for label in answer.css(".label")] for answer in answers]
    assert labels == [[], [], ["cites no source"]]
    assert "<mark>Nimbo Desk</mark>" in space.page("products/nimbo-desk/")
    assert "An answer is labelled when" in space.page("methodology/")


def test_omit_leaves_it_off_the_prompts_page_and_says_why(space):
    page = prompt_page(space, "omit")
    assert len(page.css("article")) == 2 and not page.css(".label")
    note = " ".join(page.css_first("main .note").text().split())
    assert note.startswith("1 run is not shown. An answer is left off this page when it comes from")
    assert "<mark>" not in space.page("products/nimbo-desk/")
    assert "An answer is left off when" in space.page("methodology/")


def test_every_reason_has_a_label():
    assert LABELS.keys() == REASONS.keys()
