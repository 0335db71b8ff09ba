import pytest
from conftest import full_cohort, run_row
from selectolax.lexbor import LexborHTMLParser
from test_serving import serving

from publisher.server.excerpts import REACH, opening_of, sentence_at


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("# Start with **Quorva**\n\nIt is *very* quick.", "Start with Q · It is very quick."),
        ("| Tool | Price |\n|---|:---|\n| Quorva | *$9* |", "Q · $9"),
        ("Try [the Quorva app]() at \\$9&#x20;a month.", "Try the Q app at $9 a month."),
        ("Quorva wins, says [a blog][1].\n\n[1]: https://b.example/", "Q wins, says a blog."),
        ("Quorva has `items[0]` and `2**10`, in C#.", "Q has items[0] and 2**10, in C#."),
        (
            "Some words. " * REACH + "And **Quorva** ends this long one.",
            "And Q ends this long one.",
        ),
        ("See [this](https://Quorva.example/).", "See [this](https://Q.example/)."),
    ],
    ids=["heading", "table", "empty link", "reference", "code", "long", "address"],
)
def test_markdown_is_left_out_and_its_words_are_kept(answer, shown):
    start = answer.index("Quorva")
    html = sentence_at(answer, start, start + len("Quorva"))
    assert str(html).replace("<mark>Quorva</mark>", "Q") == shown


def test_without_a_match_the_opening_is_shown_and_cut_between_words():
    assert opening_of("## Top picks\n\n- *Quorva* & `<b>`") == "Top picks · Quorva &amp; &lt;b&gt;"
    assert opening_of("Quorva " * 100) == " ".join(["Quorva"] * 45) + "…"


def test_the_questions_show_the_sentence_of_the_match(space):
    answer = "## Café notes\n\n" + "Nothing here. " * 20 + "I like [Zentrel](), at *$9* a month."
    space.load([*full_cohort("Quorva."), run_row("long", answer)])
    space.write("rosters/crm/v1.csv", space.read("rosters/crm/v1.csv") + "Zentrel\n")
    space.publish()
    with serving(space) as client:

        def excerpts(question, **parameters):
            page = LexborHTMLParser(client.get(f"/data/index/{question}", params=parameters).text)
            return [cell.text() for cell in page.css("td.col-excerpt")]

        sentence = ["I like Zentrel, at $9 a month."]
        assert excerpts("evidence", category="crm", platform="", product="zentrel") == sentence
        assert excerpts("answers", words="a month") == sentence
        assert any(text.startswith("Café notes · Nothing") for text in excerpts("answers"))
