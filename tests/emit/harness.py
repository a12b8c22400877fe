"""What the scripts that test `entdef gen` share. Each takes the program's path and prints TAP."""

import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ENTDEF = str(Path(sys.argv[1]).resolve())
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror",
          f"-I{ROOT}/runtime/include"]


def run(*command, status=0):
    done = subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8")
    assert done.returncode == status, f"{command} gave {done.returncode}:\n" + \
        done.stderr[:3000] + done.stdout[-3000:]
    return done


def entdef(*words, status=0):
    return run(ENTDEF, *words, status=status)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return path


def read(path):
    return Path(path).read_text(encoding="utf-8")


def generate(text, *options):
    """The header and the source that a schema named `game` gives."""
    entdef("gen", write("game.def", text), "-o", "out", *options)
    return read("out/game.h"), read("out/game.c")


def main(tests):
    """Runs each function whose name starts with test_, in an empty directory."""
    cases = [test for name, test in tests.items() if name.startswith("test_")]
    print(f"1..{len(cases)}")
    for number, test in enumerate(cases, 1):
        with tempfile.TemporaryDirectory() as directory:
            os.chdir(directory)
            try:
                test()
                print(f"ok {number} - {test.__name__}")
            except Exception:
                print(f"not ok {number} - {test.__name__}")
                traceback.print_exc()
            os.chdir(ROOT)
