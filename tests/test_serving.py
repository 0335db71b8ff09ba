import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
from conftest import run_row

from publisher.database import tables


@contextmanager
def serving(space):
    command = [sys.executable, "-m", "answerboard", "-C", space.root, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stderr.readline().split()[2]
            with httpx.Client(base_url=address, trust_env=False, timeout=30) as client:
                yield client
        finally:
            server.terminate()


def test_serve_needs_a_promoted_snapshot(space):
    assert "answerboard publish" in space("serve", code=1).stderr


def test_the_site_and_a_read_only_database_are_served_and_nothing_else(live):
    with serving(live) as client:
        assert "Test index" in client.get("/").text
        assert client.get("/categories/crm").headers["location"] == "/categories/crm/"
        rows = client.get("/data/index/rankings.json?_shape=array&rank=1").json()
        assert [row["product"] for row in rows] == ["Quorva"]
        for table in tables():
            page = client.get(f"/data/index/{table}")
            assert page.status_code == 200 and "/data/data/" not in page.text
        assert client.get("/data/index.db").content.startswith(b"SQLite")
        assert client.get("/data/index.json", params={"sql": "DELETE FROM runs"}).status_code == 400
        for private in (
            "/evidence.db",
            "/%2e%2e/%2e%2e/%2e%2e/evidence.db",
            "/data/evidence",
            "/data/-/databases.json",
            "/%00",
        ):
            assert client.get(private).status_code == 404


def test_a_running_server_follows_promotions_with_no_failed_request(live):
    done = threading.Event()

    def read_until_done(client, path):
        statuses = set()
        while not done.is_set():
            statuses.add(client.get(path).status_code)
        return statuses

    with serving(live) as client, ThreadPoolExecutor() as pool:
        paths = ["/categories/crm/aster/", "/data/index/rankings.json"]
        readers = [pool.submit(read_until_done, client, path) for path in paths]
        try:
            for day in range(25, 29):
                live.load([run_row(day)])
                live.publish(as_of=f"2026-08-{day}")
                assert f"2026-08-{day}" in client.get("/").text
                snapshot = client.get("/data/index/snapshot.json?_shape=array").json()
                assert snapshot[0]["id"] == f"2026-08-{day}"
        finally:
            done.set()
        assert [reader.result() for reader in readers] == [{200}, {200}]


def test_limiting_answer_text_takes_earlier_snapshots_off_the_server(live):
    live.replace("answerboard.toml", "[site]", '[site]\nanswer_text = "none"')
    live.publish(as_of="2026-08-25")
    with serving(live) as client:
        assert [client.get(f"/data/2026-08-{day}").status_code for day in (24, 25)] == [404, 200]
