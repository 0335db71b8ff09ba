"""A run is read once for each roster and extraction version, then taken from the store."""

import multiprocessing
import os
import signal
from collections.abc import Collection, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from threading import Thread

from evidence.rosters import Product, Roster
from evidence.runs import COUNTED, Run
from evidence.store import Store
from evidence.times import Window
from scorer.mentions import Matcher
from scorer.reading import EXTRACTION_VERSION, Reading

WORTH_SHARING = 5000
"""Fewer answers than this are read before other processes would have paid for their start."""
MOST_WORKERS = 4
SHARE = 200


class Reader:
    def __init__(self, store: Store, roster: Roster) -> None:
        self.matcher = Matcher(roster.products)
        self._store = store
        self._name = _reader_name(roster)
        self._fresh: dict[str, str] = {}

    def read(self, run: Run) -> Reading:
        if run.outcome not in COUNTED:
            return Reading()
        if kept := self._store.reading(run.id, self._name):
            return Reading.model_validate_json(kept)
        reading = Reading.of(run.answer, self.matcher)
        self._fresh[run.id] = reading.model_dump_json()
        return reading

    def save(self) -> None:
        self._store.keep_readings(self._name, self._fresh)
        self._fresh = {}


def read_ahead(store: Store, rosters: Collection[Roster], window: Window) -> None:
    """Read a large backlog on several cores. A small one is left to `Reader`."""
    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    unread = [store.unread(r.category, window, _reader_name(r)) for r in rosters]
    if workers < 2 or sum(map(len, unread)) < WORTH_SHARING:
        return
    # A forked worker would inherit the workspace's lock, and hold it after a kill.
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent) as pool:
        for roster, numbers in zip(rosters, unread, strict=True):
            for first in range(0, len(numbers), 6 * workers * SHARE):
                batch = numbers[first : first + 6 * workers * SHARE]
                shares = [store.answers(batch[n : n + SHARE]) for n in range(0, len(batch), SHARE)]
                for readings in pool.map(partial(_read_all, roster.products), shares):
                    store.keep_readings(_reader_name(roster), readings)


def _reader_name(roster: Roster) -> str:
    return f"{EXTRACTION_VERSION}/{roster.digest}"


def _read_all(products: Sequence[Product], answers: dict[str, str]) -> dict[str, str]:
    matcher = Matcher(products)
    return {key: Reading.of(answer, matcher).model_dump_json() for key, answer in answers.items()}


def _follow_parent() -> None:
    """The parent answers Ctrl-C, and a worker ends when it does, even by a kill."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()
