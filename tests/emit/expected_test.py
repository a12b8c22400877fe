"""generated/ and tests/golden/ hold what `entdef gen` writes today."""

import difflib
import os
from pathlib import Path

from harness import ROOT, entdef, main, read, write


def compare(schemas, committed, *options, endings=(".h", ".c")):
    def files_in(folder):
        return [path for ending in endings for path in folder.glob("*" + ending)]

    for schema in schemas:
        entdef("gen", schema, "-o", "out", *options)
    made = {path.name: read(path) for path in files_in(Path("out"))}
    assert len(made) == 2 * len(schemas) > 0
    if os.environ.get("ENTDEF_REFRESH") == "1":
        for path in files_in(committed):
            path.unlink()
        for name, text in made.items():
            write(committed / name, text)
    kept = {path.name: read(path) for path in files_in(committed)}
    for name in sorted(made.keys() | kept.keys()):
        lines = difflib.unified_diff(kept.get(name, "").splitlines(),
                                     made.get(name, "").splitlines(), lineterm="")
        change = "\n".join(list(lines)[:40])
        assert kept.get(name) == made.get(name), \
            f"{committed / name} is stale; ./run refresh rewrites it\n" + change


def test_generated_is_fresh():
    compare(list((ROOT / "schemas").glob("*.def")), ROOT / "generated")


def test_generated_client_is_fresh():
    compare(list((ROOT / "schemas").glob("*.def")), ROOT / "generated/client", "--client")


def test_golden_output():
    compare(list((ROOT / "tests/golden").glob("*.def")), ROOT / "tests/golden")


def test_golden_annotations():
    compare([ROOT / "tests/script/menagerie.def"], ROOT / "tests/golden", "--lua", "--python",
            endings=(".d.lua", ".pyi"))


main(globals())
