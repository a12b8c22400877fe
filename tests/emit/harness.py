"""What the scripts that test `entdef gen` share. Each takes the program's path and prints TAP."""

import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
from tap import main  # noqa: E402,F401

ROOT = Path(__file__).resolve().parents[2]
ENTDEF = str(Path(sys.argv[1]).resolve())
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror",
          f"-I{ROOT}/runtime/include"]


def run(*command, status=0, timeout=None):
    done = subprocess.run([str(word) for word in command], capture_output=True, encoding="utf-8",
                          timeout=timeout)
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
