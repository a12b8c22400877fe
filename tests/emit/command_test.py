"""`entdef gen` as a build step: its files, its depfile, its names and its errors."""

import os
import signal
from pathlib import Path

from harness import ENTDEF, STRICT, entdef, generate, main, read, run, write

HERO = "@entity Hero { hp: i32 @all_clients }\n"
MANY = "".join(HERO.replace("Hero", f"Hero{number}") for number in range(200))


def stamps():
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns)
            for path in Path("out").iterdir()}


def test_only_changed_files_are_written():
    generate(HERO, "--depfile", "out/game.d")
    before = stamps()
    assert sorted(before) == ["game.c", "game.d", "game.h"]
    generate("# a remark\n\n" + HERO, "--depfile", "out/game.d")
    assert stamps() == before
    generate(HERO.replace("i32", "i32 = 4"), "--depfile", "out/game.d")
    assert [name for name, stamp in stamps().items() if stamp != before[name]] == ["game.c"]


def test_output_does_not_depend_on_the_path_or_the_encoding():
    text = "## Héros\n## 英雄\n" + HERO
    expected = generate(text)
    Path("far away").mkdir()
    for encoding in ["utf-8-sig", "utf-16"]:
        Path("far away/game.def").write_bytes(text.replace("\n", "\r\n").encode(encoding))
        entdef("gen", Path("far away/game.def").resolve(), "-o", "a/b/c")
        assert (read("a/b/c/game.h"), read("a/b/c/game.c")) == expected


def test_a_failed_run_changes_nothing():
    generate(HERO)
    before = stamps()
    for text in ["@entity Hero { hp: what }", HERO + "@entity hero_create {}"]:
        entdef("gen", write("game.def", text), "-o", "out", status=1)
    write("game.def", HERO + "@entity Other {}")
    for depfile in ["game.def/x.d", "out", "game.def"]:
        done = entdef("gen", "game.def", "-o", "out", "--depfile", depfile, status=1)
        assert f"cannot write '{depfile}'" in done.stderr
    entdef("gen", "game.def", "-o", "out", "--depfile", "out/game.h", status=2)
    assert stamps() == before and "Other" in read("game.def")


def test_a_clash_makes_no_directory():
    entdef("gen", write("game.def", MANY + "@entity hero9_create {}"), "-o", "a/b", status=1)
    assert os.listdir() == ["game.def"]


def test_a_large_output_replaces_whatever_differs_from_it():
    header = generate(MANY)[0]
    assert len(header) > 600000 and max(map(len, header.splitlines())) <= 100
    before = stamps()
    assert generate(MANY)[0] == header and stamps() == before
    for old in ["", header[:-1], header + " ", "?" + header[1:], header[:-1] + "?"]:
        write("out/game.h", old)
        assert generate(MANY, "--force")[0] == header
        assert sorted(stamps()) == ["game.c", "game.h"] and stamps()["game.c"] == before["game.c"]


def test_a_run_that_is_killed_while_writing_leaves_nothing():
    generate(HERO)
    before = stamps()
    run("sh", "-c", 'ulimit -c 0; ulimit -f 100; exec "$@"', "sh", ENTDEF, "gen",
        write("game.def", MANY), "-o", "out", status=-signal.SIGXFSZ)
    assert stamps() == before
    done = run("sh", "-c", 'trap "" XFSZ; ulimit -f 100; exec "$@"', "sh", ENTDEF, "gen",
               "game.def", "-o", "out", status=1)
    assert "cannot write 'out/game.h'" in done.stderr and stamps() == before


def test_a_depfile_can_be_a_pipe():
    done = entdef("gen", write("game.def", HERO), "-o", "out", "--depfile", "/dev/stdout")
    assert done.stdout.startswith("out/game.h out/game.c:")


def test_the_depfile_escapes_paths():
    write("my lib/a#1 $é.def", HERO)
    write("game.def", '@import "a#1 $é.def"')
    entdef("gen", "game.def", "-I", "my lib", "-o", "out dir", "--depfile", "game.d")
    rule, *empty_rules = read("game.d").replace(" \\\n  ", "|").splitlines()
    target, *sources = rule.split("|")
    assert target == r"out\ dir/game.h out\ dir/game.c:"
    assert sorted(sources) == ["game.def", r"my\ lib/a\#1\ $$é.def"]
    assert empty_rules == [source + ":" for source in sources]


def test_a_stamp_is_renewed_by_every_run_that_succeeds():
    words = ["gen", write("game.def", HERO), "-o", "out", "--depfile", "game.d", "--stamp", "done"]
    entdef(*words)
    assert read("game.d").startswith("done:") and read("done") == ""
    for text, status in [(HERO + "# a comment", 0), ("@entity", 1)]:
        for path in ["done", "out/game.h"]:
            os.utime(path, (1, 1))
        write("game.def", text)
        entdef(*words, status=status)
        assert os.stat("out/game.h").st_mtime == 1
        assert (os.stat("done").st_mtime == 1) == bool(status)


def test_a_stamp_replaces_no_other_file_of_the_run():
    words = ["gen", write("game.def", HERO), "-o", "out", "--depfile", "game.d", "--stamp"]
    for path in ["out/game.c", "game.d"]:
        assert f"'{path}' cannot be the stamp" in entdef(*words, path, status=2).stderr
    assert "part of the schema" in entdef(*words, "game.def", status=1).stderr
    assert os.listdir() == ["game.def"] and read("game.def") == HERO


def test_ninja_follows_imports():
    part = write("my lib/a#1 $é.def", HERO)
    write("game.def", '@import "my lib/a#1 $é.def"')
    write("build.ninja", f"rule gen\n  command = '{ENTDEF}' gen $in -o out --depfile game.d\n"
          "  depfile = game.d\n  restat = 1\nbuild out/game.h out/game.c: gen game.def\n")
    run("ninja")
    assert "no work to do" in run("ninja").stdout
    write(part, HERO + "@entity Added {}")
    later = os.stat("out/game.c").st_mtime + 5
    os.utime(part, (later, later))
    run("ninja")
    assert "game_added_create" in read("out/game.h")


def test_any_stem_gives_a_prefix():
    prefixes = {"my-game": "my_game", "2d": "def_2d", "ent": "def_ent", "pthread": "def_pthread",
                "My Game.v2": "My_Game_v2", "игра": "def", "_x_": "x", "int": "int", "$`": "def"}
    for stem, prefix in prefixes.items():
        entdef("gen", write(f"{stem}.def", HERO + "@entity World {}"), "-o", "out")
        assert f" {prefix}_hero_create(" in read(f"out/{stem}.h").replace("*", " "), stem
    run("gcc", "-std=c11", *STRICT, "-fsyntax-only", *Path("out").glob("*.c"))


def test_name_option():
    entdef("gen", write("game.def", HERO), "-o", "out", "--name", "realm")
    assert "realm_hero_create" in read("out/realm.h") and '"realm.h"' in read("out/realm.c")
    assert "--name" in entdef("gen", "game.def", "-o", "out", "--name", "a/b", status=2).stderr
    assert "--name" in entdef("gen", write('a"b.def', HERO), "-o", "out", status=2).stderr
    assert "hides" in entdef("gen", "game.def", "-o", "out", "--name", "string").stderr


def check_errors(text, name="game"):
    lines = entdef("check", write(f"{name}.def", text), status=1).stderr.splitlines()
    return [line for line in lines if line.startswith(f"{name}.def:")]


def test_a_clash_is_one_error_with_a_note():
    assert check_errors("@component Health { hp: i32 }\n"
                        "@entity Hero {\n  Health\n  health_hp: u8\n}\n"
                        "@entity Child(Hero) { more: u8 }\n") == [
        "game.def:4:3: error: 'health_hp' clashes with 'Health.hp': "
        "both need the C name 'GAME_HERO_BIT_HEALTH_HP'",
        "game.def:1:21: note: 'Health.hp' is declared here",
    ]


def test_clashes_between_declarations():
    assert check_errors(HERO + "@entity hero_create { hp: i32 }\n@struct schema { a: u8 }\n"
                        "@enum Team { red }\n@const TEAM_RED = 1\n") == [
        "game.def:2:9: error: 'hero_create' clashes with 'Hero': "
        "both need the C name 'game_hero_create'",
        "game.def:1:9: note: 'Hero' is declared here",
        "game.def:3:9: error: 'schema' needs the C name 'game_schema', "
        "which is one that every schema has",
        "game.def:5:8: error: 'TEAM_RED' clashes with 'Team.red': "
        "both need the C name 'GAME_TEAM_RED'",
        "game.def:4:14: note: 'Team.red' is declared here",
    ]


def test_a_clash_between_fields_of_entities_far_apart():
    others = "".join(f"@entity Other{n} {{ hp: u8 }}\n" for n in range(300))
    assert check_errors("@entity First { hp: u8 }\n@entity Hero { a_get_b: u8 }\n" + others +
                        "@entity HeroGetA { b: u8 }\n") == [
        "game.def:303:20: error: 'b' clashes with 'a_get_b': "
        "both need the C name 'game_hero_get_a_get_b'",
        "game.def:2:16: note: 'a_get_b' is declared here",
    ]


def test_a_clash_with_the_c_library():
    assert check_errors("@const MAX = 1", "size") == [
        "size.def:1:8: error: 'MAX' needs the C name 'SIZE_MAX', "
        "which is a keyword or a name in the C library"]


main(globals())
