import json

import pytest
from conftest import Space, full_cohort, run_row
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from evidence.names import fold
from evidence.rosters import Product
from publisher.site.answers import render_answer
from scorer.mentions import Matcher, positions
from scorer.mentions.rules import RULES
from scorer.reading import Reading
from scorer.text.blocks import Outline
from scorer.text.markdown import read_visible

ROSTER = [
    {"name": "Quorva", "domain": "quorva.com"},
    {"name": "Quorva Mail"},
    {"name": "Brix.io"},
    {"name": "kith", "everyday": "yes"},
    {"name": "Tarn & Reed"},
    {"name": "Flux 2"},
    {"name": "Tarn Pilot", "aliases": "pilot", "not": "Acme Pilot"},
    {"name": "Zolto CRM", "brand": "Zolto"},
    {"name": "Velo Desk", "brand": "Velo"},
    {"name": "Velo Chat", "brand": "Velo"},
    {"name": "Murmix", "brand": "Ostra"},
    *({"name": name} for name in ["Close", "Front", "Away", "Nothing", "Monday", "Made In"]),
    *(
        {"name": name}
        for name in ["Help Scout", "GreenPan", "C", "ラク", "金蝶", "Straße", "Яндекс"]
    ),
    {"name": "Ledge", "everyday": "no"},
    {"name": "Sumbric", "everyday": "yes"},
]
PRODUCTS = {product.slug: product for product in map(Product.model_validate, ROSTER)}
MATCHER = Matcher(PRODUCTS.values())

# The text, the products that count, and the rule behind its first match.
CASES = [
    ("Quorva Mail beats Quorva, and Quorva Mail is cheap", ["Quorva Mail", "Quorva"], "name"),
    ("Quorva Mailer", ["Quorva"], "name"),
    ("Quorvan, aquorva and quorva_api", [], None),
    ("Quorva¹ and Ｑｕｏｒｖａ Mail", ["Quorva", "Quorva Mail"], "name"),
    ("Quorva – Mail is extra", ["Quorva"], "name"),
    ("Both Quorvas sync.", ["Quorva"], "plural"),
    ("Flux 2.5 and Flux 20", [], None),
    ("Write it in C++ or C#.", [], "longer_name"),
    ("Quorva+Brix.io", ["Quorva", "Brix.io"], "name"),
    ("OpenQuorva is a fork.", [], "longer_name"),
    ("Good value.Brix.io ProQuorva$19", ["Brix.io", "Quorva"], "name"),
    ("It is cheap.Top picks ProQuorva", ["Quorva"], "lost_line_break"),
    ("Quorva.com is quick.", ["Quorva"], "own_site"),
    ("Quorva.js is a library.", [], "longer_name"),
    ("Write to sales@quorva.example or see a.example/Quorva-review", [], "address"),
    ("brix.io/Quorva", ["Brix.io", "Quorva"], "name"),
    ("It is fast ([brix.io](https://brix.io/a), [Quorva](https://quorva.com)).", [], "citation"),
    ("Fast ([Why we chose Quorva this year](https://a.example)).", [], "citation"),
    ("Suosittelen Quorvaa pienelle yritykselle ja isolle.", ["Quorva"], "inflected"),
    ('![Quorva](a.png) <a title="Quorva">x</a> <!-- Quorva -->', [], None),
    ("| a |\n|---|\n| Velo<br>Desk |", [], "ambiguous_family"),
    ("Quorva는 좋다。金蝶很好。ラクスルとラクです", ["Quorva", "金蝶", "ラク"], "name"),
    ("STRASSE or яндекс", ["Straße", "Яндекс"], "name"),
    ("Use Pilot.", ["Tarn Pilot"], "capitalised"),
    ("Acme Pilot is something else.", [], "not_phrase"),
    ("Acme Pilot is not Tarn Pilot.", ["Tarn Pilot"], "not_phrase"),
    ("Zolto is cheap.", ["Zolto CRM"], "sole_product"),
    ("Zolto Books is separate, and it syncs with Zolto.", [], "bare_brand"),
    ("Velo is cheap.", [], "ambiguous_family"),
    ("Ostra is a big company.", [], "bare_brand"),
    ("Keep a green pan close, away from a way in.", [], "everyday_word"),
    ("Close is built for calls.", ["Close"], "subject"),
    ("Close's dialer is good.", ["Close"], "subject"),
    ("Close and Front both work.", ["Close", "Front"], "set_apart"),
    ("| Tool | Price |\n|---|---|\n| Front | $19 |", ["Front"], "set_apart"),
    ("Most stylish: Away.", ["Away"], "set_apart"),
    ("Nothing Phone (3a) looks unusual.", ["Nothing"], "with_model"),
    ("Away The Big Case is roomy.", ["Away"], "with_model"),
    ("Front, being shared, suits teams. I like Front.", ["Front"], "named_elsewhere"),
    ("Close deals faster with Quorva. Try Close too.", ["Quorva", "Close"], "maybe_a_word"),
    ("Nothing beats Quorva. Nothing is free.", ["Quorva"], "maybe_a_word"),
    ("## How to Close More Deals", [], "maybe_a_word"),
    ("- **Close More Deals**: reply fast", [], "maybe_a_word"),
    ("Close-knit teams like it. Front-end work is extra.", [], "maybe_a_word"),
    ("Close 20% more deals.", [], "maybe_a_word"),
    ("Then click Close.", [], "everyday_word"),
    ("Support opens on Monday.", [], "everyday_word"),
    ("I would use Monday for planning.", ["Monday"], "capitalised"),
    ("Made In USA", [], "everyday_word"),
    ("Help Scout suits small teams. Help scout talent.", ["Help Scout"], "subject"),
    ("おすすめはCloseです", ["Close"], "capitalised"),
    ("Monday is the best day to write. Hold a Monday meeting.", [], "everyday_word"),
    ("### Help-Scout Ideas", [], "maybe_a_word"),
    ("Close, Quorva is not.", ["Quorva"], "maybe_a_word"),
    ("Use a USB-C cable.", [], "longer_name"),
    ("Consider Quorva, kith, or Close.", ["Quorva", "kith", "Close"], "name"),
    ("kith is light, say kith and kin.", ["kith"], "subject"),
    ("Acme's Pilot is something else.", [], "not_phrase"),
    ("It is flexible. Quorva+2", [], "citation"),
    ("Tarn and Reed", ["Tarn & Reed"], "name"),
    ("Quorva mail campaigns", ["Quorva"], "name"),
    ("use ledge, not sumbric", ["Ledge"], "name"),
    ("a quick Tarn Pilot or pilot", ["Tarn Pilot"], "name"),
]


@pytest.mark.parametrize(("text", "expected", "rule"), CASES)
def test_a_spelling_is_decided_by_the_rule_for_its_kind(text, expected, rule):
    named = positions(Reading.of(text, MATCHER).mentions)
    assert [PRODUCTS[slug].name for slug in named] == expected
    assert next((m.rule for m in MATCHER.matches(Outline(read_visible(text)))), None) == rule


def test_the_words_of_a_scraped_page_are_not_the_answer():
    matcher = Matcher([Product(name="Google", aliases="gpix")])
    reading = Reading.of("A GPix. Your feedback helps Google improve.", matcher)
    assert [found.rule for found in reading.mentions + reading.rejected] == [
        "alias",
        "interface_text",
    ]


def test_every_rule_has_a_case():
    assert RULES.keys() - {rule for _, _, rule in CASES} == {"alias", "interface_text"}


pieces = st.one_of(
    st.text(max_size=6),
    st.sampled_from([*" \n\r\t\0*_`|>-#\\[]<İß\u200b\u0301😀", "\r\n", "&amp;", "&#81;", "    "]),
    st.sampled_from(["Quorva", "QUÓRVA", "Quorva Mail", "Brix.io", "金蝶", "STRASSE", "Close"]),
)


@hypothesis_settings(max_examples=600)
@given(st.lists(pieces, max_size=25).map("".join))
def test_every_span_indexes_the_words_it_claims(answer):
    mentions = Reading.of(answer, MATCHER).mentions
    for mention in mentions:
        assert answer[mention.start : mention.end] == mention.words
        name = fold(PRODUCTS[mention.product].name)
        # Markup may stand between its letters, but it begins and ends with the name's own.
        letters, has_ending = fold(mention.words), mention.rule in ("plural", "inflected")
        assert letters[0] in (name[0], "&") and (has_ending or letters[-1] in (name[-1], ";"))
    spans = [{"span_start": m.start, "span_end": m.end, "product_slug": ""} for m in mentions]
    assert render_answer(answer, spans).count("<mark") >= len(mentions)


def test_match_needs_no_workspace_and_explains_itself(tmp_path):
    space = Space(tmp_path)
    space.write("roster.csv", "name,aliases\nQuorva,\nBrixly,Brix\n")
    space.write("in.jsonl", '{"id": 1, "answer": "Brix is fine. I recommend Quorva."}\n{"id": 2}\n')
    result = space("match", "roster.csv", "in.jsonl", code=1)
    assert json.loads(result.stdout) == {"id": 1, "products": ["Brixly", "Quorva"]}
    assert "line 2" in result.stderr
    explained = json.loads(space("match", "roster.csv", "in.jsonl", "--explain", code=1).stdout)
    assert [(m["words"], m["rule"]) for m in explained["mentions"]] == [
        ("Brix", "alias"),
        ("Quorva", "name"),
    ]
    assert [pick["sentence"] for pick in explained["picks"]] == ["I recommend Quorva."]


def test_a_snapshot_keeps_unresolved_matches_picks_and_refusals_apart_from_mentions(space):
    space.append("prompt_packs/crm/v1.csv", "b1,Is Quorva good?\n")
    space.load(
        [
            *full_cohort("Zolto is cheap. Avoid Brixly. I recommend Quorva."),
            run_row("branded", "I recommend Quorva.", prompt_id="b1"),
            run_row("asks", "What is your budget?"),
            run_row("astray", "Paris is in France.", refusal="Off-topic"),
            run_row("german", "Ich empfehle Quorva, weil es für die meisten Teams am besten ist."),
        ]
    )
    space.publish()
    assert space.query("SELECT eligible_runs, unresolved, ambiguous_family FROM cohorts") == [
        (13, 10, 10)
    ]
    assert space.query("SELECT prompted, count(*) FROM picks GROUP BY 1") == [(0, 10), (1, 1)]
    assert space.query("SELECT DISTINCT product FROM negative_mentions") == [("Brixly",)]
    assert space.query(
        "SELECT source_id, refusal, in_english FROM runs "
        "WHERE refusal NOT NULL OR NOT in_english ORDER BY 1"
    ) == [("asks", "question_back", 1), ("astray", "off_topic", 1), ("german", None, 0)]


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("Best overall: Quorva\nBest budget: Murmix", ["quorva", "murmix"]),
        ("Migration path: Murmix → Quorva", []),
        ("Startups → Quorva", ["quorva"]),
    ],
)
def test_plain_lines_and_arrows_are_read_as_picks_only_where_they_are(text, picked):
    assert [stance.product for stance in Reading.of(text, MATCHER).stances] == picked


def test_spans_are_found_in_the_answer_in_any_order():
    answer = "😀 **Véloria** &amp; “*Quorva*” or `Zentrel`"
    visible = read_visible(answer)
    for name in ("Zentrel", "Véloria", "Quorva"):
        at = visible.text.index(name)
        start, end = visible.source_span(at, at + len(name))
        assert answer[start:end] == name


def test_no_character_hides_or_shifts_the_names_after_it():
    """Only a character that folding changes could, such as the wide apostrophe."""
    changed = [c for c in map(chr, range(0x80, 0x30000)) if c.isprintable() and fold(c) != c]
    text = f"{' '.join(changed)} Quorva"
    assert MATCHER.search.find(text)[-1] == ("quorva", len(text) - 6, len(text))
