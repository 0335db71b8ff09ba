import csv
import sqlite3
from urllib.parse import urljoin

import pytest
from conftest import Space, full_cohort, run_row, shared
from selectolax.lexbor import LexborHTMLParser
from test_serving import serving

from publisher.exports.queries import QUERIES, leaderboard_sql
from publisher.snapshot.database import SnapshotDatabase, index_answers


def rows(client, path, **parameters):
    response = client.get(f"/data/{path}.json", params={"_shape": "array", **parameters})
    assert response.status_code == 200, response.text
    return response.json()


def test_questions_have_answers_and_scores_recompute_on_real_data(tmp_path):
    space = Space.copy_of(shared("real/coding-assistants"), tmp_path / "real")
    space("import", "answers.jsonl")
    space.publish()
    with serving(space) as client:
        found = {name: rows(client, f"index/{name}") for name in QUERIES}
        assert {name for name in found if not found[name]} <= {"warnings"}
        assert len(found["recompute"]) == len(found["leaderboard"])
        for row in found["recompute"]:
            assert row["recomputed"] == pytest.approx(row["published"], abs=1e-9)
        links = LexborHTMLParser(client.get("/data/index/citations").text).css("td.col-url a")
        assert {link.attributes["rel"] for link in links} == {"nofollow noopener"}


def test_a_reader_can_search_follow_links_and_export(space):
    space.load([*full_cohort(), run_row("odd", "=1+1 Quorva suits monday.com and C++ teams.")])
    space.publish()
    with serving(space) as client:
        for typed, count in {"monday.com C++": 1, '"suits': 1, '"': 0, "a AND (": 0}.items():
            assert len(rows(client, "index/runs", _search=typed)) == count
        assert len(rows(client, "index/answers", words='monday.com"')) == 1

        export = client.get("/data/index/runs.csv?_stream=on&_search=monday")
        assert next(csv.DictReader(export.text.splitlines()))["answer"].startswith("'=1+1")
        lines = client.get("/data/index.json?sql=select+1+a,+2+b&_shape=array&_nl=on")
        assert lines.json() == {"a": 1, "b": 2}
        cells = "select '-1+1' a, -2.5 b, '@x' || char(10) || '=\"y\"' c, null d"
        exported = client.get("/data/index.csv", params={"sql": cells, "_dl": 1}).text
        assert exported == 'a,b,c,d\r\n\'-1+1,-2.5,"\'@x\n=""y""",\r\n'
        signed = client.get("/data/index.csv", params={"sql": "select -5 number, '-5' text"})
        assert signed.text == "number,text\r\n-5,'-5\r\n"
        assert export.headers["access-control-allow-origin"] == "*"
        assert export.headers["x-content-type-options"] == "nosniff"

        result = client.get("/data/index/", params={"sql": leaderboard_sql("crm", "aster")})
        assert "Quorva" in result.text
        assert rows(client, "index", sql=leaderboard_sql("' OR ''='", "aster")) == []
        filtered = "/data/index/runs?_filter_column=outcome&_filter_op=exact&_filter_value=answered"
        assert client.get(filtered).headers["location"].startswith("/data/index/runs?")

        for page in ("/data", "/data/index/rankings?rank=1", "/data/index/spans?_size=1"):
            for link in LexborHTMLParser(client.get(page).text).css(".content a[href]"):
                address = urljoin(str(client.base_url.join(page)), link.attributes["href"])
                if address.startswith(str(client.base_url)) and "_sort" not in address:
                    assert client.get(address).status_code == 200, address


def test_earlier_snapshots_stay_queryable(live):
    with serving(live) as client:
        assert client.get("/data/2026-08-24_2").status_code == 404
        live.load([run_row("late")])
        live.publish()
        for name, id in {"2026-08-24": "2026-08-24", "2026-08-24_2": "2026-08-24.2"}.items():
            assert rows(client, f"{name}/snapshot")[0]["id"] == id
            assert f'href="/data/{name}"' in client.get("/data/").text


def test_every_page_of_a_simulation_says_so(live):
    live.query("UPDATE snapshot SET simulated = 1")
    with serving(live) as client:
        for page in ("", "index", "index/runs", "index/leaders", "index?sql=oops", "nowhere"):
            assert "Simulated data." in client.get(f"/data/{page}").text
        assert "Data license" in client.get("/data/index/leaders").text


def test_a_nulled_answer_leaves_no_word_in_the_file(space):
    space.load([*full_cohort(), run_row("odd", "Quorva. A xylophone.")])
    space.publish()
    file = space.root / "snapshots/current/index.db"
    with SnapshotDatabase(sqlite3.connect(file)) as index:
        index.connection.execute("UPDATE runs SET answer = NULL WHERE source_id = 'odd'")
        index_answers(index)
        assert len(index.column("SELECT rowid FROM runs_fts('quorva')")) == 10
    assert b"xylophone" not in file.read_bytes()


@pytest.mark.parametrize("table", ["runs", "mentions?_sort=position", "rankings"])
def test_paging_through_a_sorted_table_loses_no_row_whose_value_ties(live, table):
    name, _, sort = table.partition("?")
    found, address = [], f"/data/index/{name}.json?{sort}&_size=3"
    with serving(live) as client:
        while address:
            page = client.get(address).json()
            found += map(str, page["rows"])
            address = page["next"] and f"/data/index/{name}.json?" + page["next_url"].split("?")[1]
    assert [(len(found),)] == [(len(set(found)),)] == live.query(f"SELECT count(*) FROM {name}")


def test_a_mistake_in_an_address_is_named_and_is_no_fault_of_the_server(live, capfd):
    mistakes = {
        "index/runs.json?_sort=nope": "Cannot sort table by nope",
        "index/runs.json?_sort=id&_sort_desc=id": "Cannot use _sort and _sort_desc",
        "index/runs.json?_timelimit=x": "_timelimit must be a whole number.",
        f"index/runs.json?_timelimit={'x' * 300}": "_timelimit must be a whole number.",
        "index.json?sql=select+1&_timelimit=1.5": "_timelimit must be a whole number.",
        "index/history.json?_next=x": "_next must be a whole number.",
        "index/runs.json?_search=x&_timelimit=x": "_timelimit must be a whole number.",
        **{f"index/runs.json?_through={x}": "_through must be a JSON" for x in ("%7B", "{}", "1")},
        'index/runs.json?_through={"table":"x","column":"y","value":1}': "Invalid _through",
    }
    with serving(live) as client:
        for address, message in mistakes.items():
            response = client.get(f"/data/{address}")
            assert response.status_code == 400, address
            assert message in response.json()["error"]
        page = client.get("/data/index/runs", params={"_sort": "<b>nope</b>"})
        assert page.status_code == 400
        assert "&lt;b&gt;nope" in page.text
        cut = client.get("/data/index/rankings/crm,aster")
        assert cut.status_code == 404 and "cut short" in cut.text
        whole = client.get("/data/index.csv")
        assert whole.status_code == 400 and "Choose a table" in whole.text
    assert "Traceback" not in capfd.readouterr().err
