import pytest

from publisher.server.excerpts import excerpt_of


def excerpt(text, more=False):
    row = {"excerpt": text, "words": "Quorva", "words_at": text.index("Quorva")}
    html = excerpt_of(row | {"more_before": more, "more_after": more})
    return html.replace("<mark>Quorva</mark>", "Q").unescape()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("# Start with **Quorva**\n\nIt is *very* quick.", "Start with Q · It is very quick."),
        ("Two:\n- Brixly[1][12]\n- Quorva `v2`\n\n1. Pay \\$9", "Two: · Brixly · Q v2 · Pay $9"),
        ("| Tool | Price |\n|---|:---|\n| Quorva | $9 |", "Tool · Price · Q · $9"),
        ("Try [the Quorva app](https://q.example/a) now", "Try the Q app now"),
        ("Quorva, says [a blog](https://b.example/cut", "Q, says a blog"),
        ("Quorva [1](https://b.example/)", "Q 1"),
    ],
)
def test_markdown_is_left_out_and_its_words_are_kept(text, shown):
    assert excerpt(text) == shown


@pytest.mark.parametrize(
    "text",
    ["Quorva suits C# and F# teams", "Quorva: 2 * 3 * 4, or a|b", "[Quorva] is #1 - at 4* [beta]"],
)
def test_signs_that_are_not_markdown_stay(text):
    assert excerpt(text) == text.replace("Quorva", "Q")


def test_a_cut_leaves_no_part_of_a_word_or_of_a_list_item():
    assert excerpt("ly\n- Quorva is quick.\n- Brix", more=True) == "…Q is quick.…"


def test_html_stays_text():
    row = {"excerpt": "<b>Quorva</b>", "words": "Quorva", "words_at": 3}
    html = excerpt_of(row | {"more_before": 0, "more_after": 0})
    assert html == "&lt;b&gt;<mark>Quorva</mark>&lt;/b&gt;"
