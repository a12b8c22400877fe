"""Random schemas, through the compiler, the C compilers and the runtime.

SEEDS=100-5000 in the environment runs those seeds in place of the usual few.
"""

import os
import subprocess
import sys
from pathlib import Path

from harness import ENTDEF, STRICT, entdef, main, run, write
from random_schemas import random_schema

PROPERTIES = Path(sys.argv[2]).resolve()


def for_each_schema(first, last, check):
    first, last = map(int, os.environ.get("SEEDS", f"{first}-{last}").split("-"))
    clashes = 0
    for seed in range(first, last + 1):
        text = random_schema(seed)
        errors = subprocess.run([ENTDEF, "check", write("game.def", text)], capture_output=True,
                                encoding="utf-8").stderr.splitlines()
        errors = [line for line in errors if ": error: " in line]
        try:
            assert all("need the C name" in line for line in errors), errors
            clashes += bool(errors)
            if not errors:
                check(seed)
        except AssertionError as fault:
            raise AssertionError(f"seed {seed}:\n{text}") from fault
    assert clashes <= (last - first) / 4 + 1


def test_values_survive_bytes_json_saves_and_sync():
    for_each_schema(1, 40, lambda seed: run(PROPERTIES, "game.def"))


def test_generated_code_compiles_and_agrees():
    def check(seed):
        cc, cxx = [("gcc", "clang++-22"), ("clang-22", "g++")][seed % 2]
        entdef("gen", "game.def", "-o", "server")
        entdef("gen", "game.def", "-o", "client", "--client")
        run(cc, "-std=c11", *STRICT, "-fPIC", "-shared", "server/game.c", "-o", "game.so")
        run(cc, "-std=c11", *STRICT, "-fsyntax-only", "client/game.c")
        run(cxx, "-std=c++17", *STRICT, "-fsyntax-only",
            write("game.cpp", '#include "server/game.h"\n'))
        run(PROPERTIES, "game.def", "./game.so")
    for_each_schema(41, 52, check)


main(globals())
