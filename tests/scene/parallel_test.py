"""Systems on threads, under ThreadSanitizer. Takes the path of the program made from parallel.c."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "emit"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import harness  # noqa: E402
from tsan import FIXED  # noqa: E402

PROGRAM = str(Path(sys.argv[1]).resolve())


def test_no_race_and_the_same_changes_on_any_number_of_workers():
    runs = [harness.run(*FIXED, PROGRAM, workers).stdout.split() for workers in (1, 2, 7)]
    assert len({digest for digest, _ in runs}) == 1, runs
    threads = [int(count) for _, count in runs]
    assert 0 == threads[0] < threads[1] < threads[2], runs


def test_undeclared_writes_do_race():
    assert "data race" in harness.run(*FIXED, PROGRAM, 2, "undeclared", status=66).stderr


harness.main(globals())
