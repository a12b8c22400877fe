"""examples/hello prints what its comments say that it does."""

import os
import shlex
import subprocess
import sys

emulator = shlex.split(os.environ.get("MESON_EXE_WRAPPER", ""))
done = subprocess.run([*emulator, sys.argv[1]], stdout=subprocess.PIPE, text=True)
passed = (done.returncode, done.stdout) == (0, "Ada has 100 hp\nAda has 75 hp\nAda has 10 hp\n")
print("1..1")
print("ok 1 - hello" if passed else f"not ok 1 - hello gave {done.returncode}: {done.stdout!r}")
