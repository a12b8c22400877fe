"""Each tree gives the schema and the messages in expected/, and C that compiles cleanly.

usage: expected.py ENTDEF INCLUDE_DIR COMPILER...
"""
import os
import subprocess
import sys

from harness import HERE, Imported, entdef, equal, run

STRICT = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", "-c"]


def compare(name, actual):
    path = HERE / "expected" / name
    if os.environ.get("ENTDEF_REFRESH") == "1":
        path.write_text(actual, encoding="utf-8")
    equal(actual, path.read_text(encoding="utf-8"))


def check(tree, scratch, *options):
    imported = Imported(tree, scratch, *options)
    compare(f"{tree}.def", imported.text)
    compare(f"{tree}.txt", imported.messages)
    for side in [], ["--client"]:
        entdef("gen", imported.path, "-o", scratch, *side)
        subprocess.run([*sys.argv[3:], *STRICT, "-I", os.path.abspath(sys.argv[2]), "game.c"],
                       cwd=scratch, check=True)


def test_kbengine(scratch):
    check("kbengine", scratch)


def test_early_kbengine(scratch):
    check("kbengine1", scratch)


def test_bigworld(scratch):
    check("bigworld", scratch)


def test_awkward_names(scratch):
    check("names", scratch)


def test_skip_missing(scratch):
    check("missing", scratch, "--skip-missing")


run(globals())
