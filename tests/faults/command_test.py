"""Every command without memory, without room on the disk, and without a standard output.

usage: command_test.py SCARCE_ENTDEF RECORD

Under AddressSanitizer each object of an arena is an allocation, and there are thousands, so only
a sample of them fails unless ENTDEF_EVERY_ALLOCATION is set.
"""

import json
import os
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

from harness import ENTDEF, ROOT, entdef, main, read, run, write

RECORD = os.path.abspath(sys.argv[2])
SCHEMA = """\
@import "parts.def"
@import "heroes.csv" as Hero
@entity Hero { Bag,   at: vec3 @all_clients @position
  hp: u16 = 100 @all_clients @persistent, @method cheer(times: u8) @client }
"""
PARTS = "@component Bag {  words: list<str> @all_clients }"
SCENE = '[{"entity": "/a/b", "type": "Hero", "serialized": {"hp": 5, "Bag": {"words": ["x"]}}}]'
XML = ("<root><Properties><!-- 角色的名字 --><a><Type>INT32</Type><Flags>BASE</Flags></a>"
       "</Properties></root>")

WRITERS = ["gen game.def -o out --depfile out/game.d --stamp out/stamp", "fmt game.def parts.def",
           "import tree -o link.def", "report game.def --capture game.cap -o out/game.html",
           "prefabs game.def -o out/game.prefabs", "gen game.def -o out --client --typescript",
           "gen game.def -o out --client --csharp"]
PRINTERS = ["check game.def --format json", "describe game.def", "report game.def", "fmt -",
            "diff old.json game.def", "scene game.def scene.json", "dump game.def game.cap",
            "simulate game.def --seed 1 --ticks 2", "lsp", "table game.def Hero"]


def session():
    document = {"uri": Path("parts.def").resolve().as_uri(), "text": PARTS}
    place = {"textDocument": document, "position": {"line": 0, "character": 19}}
    messages = [{"id": 1, "method": "initialize"},
                {"method": "textDocument/didOpen", "params": place},
                {"id": 2, "method": "textDocument/hover", "params": place},
                {"id": 3, "method": "shutdown"}]
    return "".join(f"Content-Length: {len(body)}\r\n\r\n{body}"
                   for body in map(json.dumps, messages))


def folder():
    return {path: path.readlink() if path.is_symlink() else path.read_bytes()
            for path in Path().rglob("*") if not path.is_dir() and path.name != "trace"}


def restore(files):
    for path in folder().keys() | files.keys():
        path.unlink(missing_ok=True)
    for path, held in files.items():
        (path.symlink_to if isinstance(held, Path) else path.write_bytes)(held)


def furnish():
    """Inputs for every command, and earlier outputs."""
    write("game.def", SCHEMA)
    write("parts.def", PARTS)
    write("heroes.csv", 'prefab,hp,words\nBard,7,"[""a""]"\n')
    write("scene.json", SCENE)
    write("session", session())
    write("old.json", entdef("describe", write("old.def", "@entity Hero {}")).stdout)
    run(RECORD, "game.def", "game.def", "game.cap", 1, 0)
    Path("game.cap").write_bytes(first_frames(Path("game.cap").read_bytes()))
    write("tree/entities.xml", "<root><A/></root>")
    Path(write("tree/entity_defs/A.def", "")).write_bytes(XML.encode("gbk"))
    entdef("gen", "old.def", "-o", "out", "--name", "game", "--depfile", "out/game.d")
    entdef("report", "old.def", "-o", "out/game.html")
    entdef("import", ROOT / "tests/import/trees/kbengine1", "-o", "out/imported.def")
    os.symlink("out/imported.def", "link.def")
    return folder()


def first_frames(capture):
    Path("game.cap").write_bytes(capture[:300])
    words = entdef("dump", "game.def", "game.cap", "--totals", status=1).stderr
    return capture[:int(re.search(r"at byte (\d+)", words)[1])]


def attempt(line, stdout=subprocess.PIPE, before=None, **variables):
    sanitizer = "detect_leaks=0:malloc_context_size=0:detect_stack_use_after_return=0"
    env = {**os.environ, "ASAN_OPTIONS": sanitizer, **variables}
    with open("session" if line == "lsp" else "parts.def") as given:
        done = subprocess.run([ENTDEF, *line.split()], stdin=given, stdout=stdout, env=env,
                              stderr=subprocess.PIPE, preexec_fn=before)
    return done.returncode, done.stdout, done.stderr.decode()


def chosen(trace):
    """The allocations to fail, from one: the last, in which files are written, and a spread."""
    numbers = range(1, len(trace) + 1)
    if os.environ.get("ENTDEF_EVERY_ALLOCATION"):
        return numbers
    arena, others = ([n for n in numbers if trace[n - 1] == letter] for letter in "cm")
    return sorted({*arena[::len(arena) // 4 + 1], *others[::len(others) // 30 + 1], *numbers[-12:]})


def test_without_memory_a_command_says_so_or_does_all_its_work():
    earlier, faults = furnish(), []
    for line in WRITERS + PRINTERS:
        whole = attempt(line, SCARCE_TRACE="trace"), folder()
        assert whole[0][0] == 0, (line, whole[0])
        restore(earlier)
        numbers, refusals = chosen(read("trace")), 0
        for number in numbers:
            outcome, files = attempt(line, SCARCE_FAIL_AT=str(number)), folder()
            status, _, words = outcome
            is_refusal = status == 1 and re.search("error: .*memory", words) and files == earlier
            refusals += bool(is_refusal)
            if not is_refusal and (outcome, files) != whole:
                changed = [str(path) for path in files if files[path] != earlier.get(path)]
                faults.append(f"{line}, allocation {number}: {status} {words[:200]!r} {changed}")
            if files != earlier:
                restore(earlier)
        print(f"# {line}: {refusals} refusals in {len(numbers)} runs")
        assert refusals, line
    assert not faults, "\n".join(faults)


def leave_room(size):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_disk_that_fills_leaves_every_earlier_file():
    earlier = furnish()
    for line in WRITERS:
        assert attempt(line)[0] == 0
        sizes = {len(held) for path, held in folder().items() if held != earlier.get(path)}
        restore(earlier)
        for room in {0, 1, *(size - 1 for size in sizes if size)}:
            status, _, words = attempt(line, before=lambda: leave_room(room))
            assert status == 1 and re.search("cannot write '.*': File too large", words), \
                (line, room, status, words)
            assert folder() == earlier, (line, room)


def test_standard_output_that_is_full_closed_or_unread():
    earlier = furnish()
    reader, unread = os.pipe()
    os.close(reader)
    for line in [*PRINTERS, "--help", "--version", "import tree -o link.def"]:
        with open("/dev/full", "wb") as full:
            for cause, outcome in [("No space", attempt(line, full)),
                                   ("Bad file", attempt(line, before=lambda: os.close(1)))]:
                assert outcome[0] == 1 and f"cannot write the output: {cause}" in outcome[2], \
                    (line, outcome)
        assert attempt(line, unread)[0] == -signal.SIGPIPE, line
    restore(earlier)


def test_no_message_lands_in_a_file_that_took_the_place_of_a_closed_stream():
    earlier = furnish()
    for line in WRITERS:
        attempt(line)
        whole = folder()
        for first, last in (1, 1), (2, 2), (0, 2):
            restore(earlier)
            attempt(line, before=lambda: os.closerange(first, last + 1))
            assert folder() == whole, (line, first, last)
        restore(earlier)


main(globals())
