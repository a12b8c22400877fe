"""Recorded games give the same values and events in C, TypeScript and C#.

usage: recordings_test.py ENTDEF RECORDER
"""

import collections
import re
import shutil
import sys
from pathlib import Path

from harness import ROOT, main, read, run, write
from kits import HERE, build_csharp, build_typescript

RECORDER = Path(sys.argv[2]).resolve()
NEWCOMER = "\n@entity Newcomer { at: vec3 @all_clients @position, age: u8 @all_clients }\n"


def tidy(transcript):
    """Each language has its own order for an entity's fields, and for the entities in a dump."""
    blocks = [block.split("\n  ") for block in re.split(r"\n(?! )", transcript.strip())]
    tidied, held = [], []
    for head, *fields in blocks + [["end"]]:
        if not head.startswith("holds"):
            tidied += [line for block in sorted(held) for line in block]
            held = []
        (held.append if head.startswith("holds") else tidied.extend)([head, *sorted(fields)])
    return tidied


def compare(schema, newer):
    """Returns how often each kind of line came."""
    build_typescript(schema)
    shutil.copy(HERE / "player.js", ".")
    players = [
        ["node", "player.js", "./game.js"],
        ["mono", build_csharp(schema, HERE / "Player.cs")],
    ]
    seen = collections.Counter()
    for seed, (server, loss) in enumerate(
        [(schema, 0), (schema, 25), (write("newer.def", newer), 25)], 1
    ):
        write("steps", run(RECORDER, server, schema, seed, loss, "expected").stdout)
        expected = tidy(read("expected"))
        seen.update(line.split()[0] for line in expected)
        for player in players:
            for number, pair in enumerate(zip(expected, tidy(run(*player, "steps").stdout))):
                assert pair[0] == pair[1], (
                    f"{player[0]}, seed {seed}, line {number}:\n{pair[0][:400]}\n{pair[1][:400]}"
                )
    assert all(
        seen[kind] for kind in ("enter", "leave", "change", "space", "value", "holds", "send")
    ), seen
    return seen


def compare_simulated(name):
    schema = ROOT / "tests/simulation" / name
    return compare(schema, read(schema) + NEWCOMER)


def test_every_type_and_attribute():
    seen = compare_simulated("everything.def")
    assert seen["call"] and seen["level"]


def test_nested_containers():
    seen = compare_simulated("containers.def")
    assert seen["inserted"] and seen["removed"] and seen["changed"]


def test_samples_and_predictions():
    compare_simulated("time.def")


def test_groups():
    compare_simulated("visibility.def")


def test_arguments_replies_and_awkward_names():
    newer = read(HERE / "kinds.def") + NEWCOMER
    for old, new in [
        ("  spare: u8 = 42 @all_clients,", "  fresh: list<u8> @all_clients,"),
        ("calm = 3, wild }", "calm = 3, wild, feral @fallback(wild) }"),
        (' tag: str = "raw",', ""),
        ("  is_alive: bool", "  lives: bool @was(is_alive)"),
    ]:
        assert old in newer
        newer = newer.replace(old, new)
    seen = compare(HERE / "kinds.def", newer)
    assert seen["echo"] > 50 and seen["reply"] > 20


main(globals())
