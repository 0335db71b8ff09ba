from collections import Counter
from types import SimpleNamespace

from answerboard.printing import ProgressLines


def tally(platform, done, owed):
    return SimpleNamespace(platform=platform, outcomes=Counter(answered=done), owed=owed)


def test_a_terminal_gets_one_bar_a_platform_redrawn_in_place(capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    show = ProgressLines()
    show(tally("aster", 1, 2))
    show(tally("birch", 1, 3))
    capsys.readouterr()
    show(tally("aster", 2, 2))
    assert capsys.readouterr().err == (
        f"\x1b[F\x1b[F\x1b[?7l{'aster':20} [{'#' * 30}] 2 of 2\x1b[K\n"
        f"{'birch':20} [{'#' * 10:30}] 1 of 3\x1b[K\x1b[?7h\n"
    )


def test_a_log_gets_a_plain_line_for_each_tenth(capsys):
    show = ProgressLines()
    for done in range(1, 101):
        show(tally("aster", done, 100))
    lines = capsys.readouterr().err.splitlines()
    assert lines == [f"aster: {done} of 100" for done in range(10, 101, 10)]
