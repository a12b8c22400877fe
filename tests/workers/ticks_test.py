"""Ticks on threads, under ThreadSanitizer. Takes the path of the program made from ticks.c."""

import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / name) for name in ("emit", "support")]
import harness  # noqa: E402
from tsan import FIXED  # noqa: E402

PROGRAM = str(Path(sys.argv[1]).resolve())


def test_no_race_and_the_same_bytes_on_any_number_of_workers():
    runs = [harness.run(*FIXED, PROGRAM, workers).stdout.split() for workers in (1, 2, 7)]
    assert len({(digest, size) for digest, size, _ in runs}) == 1, runs
    assert int(runs[0][1]) > 100_000, runs
    assert 0 == int(runs[0][2]) < int(runs[1][2]) < int(runs[2][2]), runs


harness.main(globals())
