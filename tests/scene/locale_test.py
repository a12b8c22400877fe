"""Runs the JSON tests again in a locale whose decimal point is a comma, which it builds."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "emit"))
import harness  # noqa: E402

PROGRAM = Path(sys.argv[1]).resolve()


def test_numbers_are_the_same_in_german():
    harness.run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE")
    os.environ.update(LOCPATH=os.getcwd(), TEST_LOCALE="de_DE", CK_RUN_CASE="forms",
                      LSAN_OPTIONS="detect_leaks=0")  # glibc keeps what it makes of LOCPATH
    assert harness.run(PROGRAM).stdout.count("100%") == 1


harness.main(globals())
