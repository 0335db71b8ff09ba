import csv
import json

import feedparser
from conftest import full_cohort, run_row
from selectolax.lexbor import LexborHTMLParser


def test_every_permanent_address_exists(live):
    for address in [
        *("", "methodology/", "corrections/", "categories/crm/", "categories/crm/aster/"),
        *("prompts/crm/q1/aster/", "products/nimbo-desk/", "brands/zolto/", "platforms/aster/"),
        *("sources/crm/", "snapshots/2026-08-24/crm/aster/"),
    ]:
        assert LexborHTMLParser(live.page(address)).css_first("h1").text()
    feed = feedparser.parse(live.read("public/feed.xml"))
    assert not feed.bozo and feed.entries[0].link == "https://index.example/snapshots/2026-08-24/"


def test_a_leaderboard_and_its_downloads_agree(live):
    row = LexborHTMLParser(live.page("categories/crm/aster/")).css("tbody tr")[1]
    assert "Brixly 92.7" in " ".join(row.text().split())
    folder = "public/categories/crm/aster"
    as_csv = list(csv.DictReader(live.read(f"{folder}/rankings.csv").splitlines()))
    as_json = json.loads(live.read(f"{folder}/rankings.json"))
    assert float(as_csv[1]["score"]) == as_json[1]["score"] == 92.67767


def test_the_words_that_counted_are_highlighted_through_markup(space):
    space.load(full_cohort("Café: **Nimbo** Desk &amp; `Brixly`, not https://a.example/quorva"))
    space.publish()
    answer = LexborHTMLParser(space.page("prompts/crm/q1/aster/")).css_first("blockquote")
    assert [mark.text() for mark in answer.css("mark")] == ["Nimbo", " Desk", "Brixly"]


def test_what_an_assistant_wrote_stays_text(space):
    hostile = (
        "<script>alert(1)</script>\n\n[a](javascript:alert(1)) ![b](https://a.example/i.png) "
        '<img src=x onerror=alert(1)> [c](https://a.example/"onclick="x) List<String>'
    )
    cited = [{"url": "javascript:void(0)", "title": "<b>t</b>"}, {"url": "https://a.example/"}]
    space.load([*full_cohort(), run_row("x", hostile, citations=cited, model="<i>m</i>")])
    space.publish()
    page = LexborHTMLParser(space.page("prompts/crm/q1/aster/")).css_first("main")
    assert page.css("script, img, b, i, [onclick], [href^=javascript]") == []
    assert all(text in page.text() for text in ("<script>", "List<String>", "javascript:void(0)"))
    assert {link.attrs["rel"] for link in page.css("a[href^=http]")} == {"nofollow noopener"}


def test_what_is_private_reaches_no_public_file(space):
    failed = run_row("x", "Bad key: for-our-eyes", outcome="error", error_code="org for-our-eyes")
    space.load([*full_cohort(operator_note="for-our-eyes"), failed])
    space.publish()
    assert not any(b"for-our-eyes" in content for content in space.public_bytes().values())
