"""Adds up the TAP cases in Meson's test logs and prints `N passed, N failed`."""

import json
import re
import sys
from pathlib import Path


def main(logs: list[str]) -> int:
    passed = failed = skipped = 0
    for log in logs:
        for line in Path(log).read_text(encoding="utf-8").splitlines():
            test = json.loads(line)
            cases = re.findall(r"^(ok|not ok)\b(.*)", test["stdout"], re.MULTILINE)
            bad = sum(verdict == "not ok" for verdict, _ in cases)
            skips = sum(verdict == "ok" and "# SKIP" in rest for verdict, rest in cases)
            passed += len(cases) - bad - skips
            skipped += skips
            # A program that crashes or hangs may do so before it reports a failing case.
            failed += bad or test["result"] not in ("OK", "SKIP")
    print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
