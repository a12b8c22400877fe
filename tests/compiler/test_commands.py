"""The command line as a user meets it: usage, imports, encodings, colour and the descriptor."""
import json
import os
import pathlib
import pty
import re
import subprocess
import sys

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "support"))
from tap import main  # noqa: E402

ENTDEF = os.path.abspath(sys.argv[1])
LANGUAGE_PAGE = pathlib.Path(sys.argv[2]).resolve()

SCHEMA = """\
# Корабль, 船, سفينة
@enum Flag: u16 { white, black = 9 @was(red) }
@struct Crate { mass: f32 = 0.1 @range(0, 5), tag: optional<Flag> }
@variant Hold { bare, crate: Crate }
@levels Sea { close(radius=5, hysteresis=0.5) }

## Keeps the water out. 😀
##   "Mostly."
@component Hull @all_clients {
    planks: u64 = 18446744073709551615 @persistent @detail(close) @was(boards)
    name: str = "Größe \\\\ \\"7\\""
    @method turn(by: i8 @range(-1, 1)) @cell @exposed
}
@entity Ship @levels(Sea) {
    Hull
    hold: Hold = crate(tag=black) @base
    seal: bytes = "\\x00\\xff"
    drift: vec2 = (-inf, 1e30)
    crew: map<str, ref<Ship>> = {"mate": none}
    stores: map<Flag, bool> = {black: true}
}
@entity Wreck(Ship) { Hull.planks = 9007199254740993, hold = bare }
"""


def run(*words, status=0, **options):
    done = subprocess.run([ENTDEF, *words], capture_output=True, **options)
    assert done.returncode == status, (words, done.returncode, done.stderr)
    return done.stdout.decode(), done.stderr.decode()


def write(name, contents):
    path = pathlib.Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return name


def describe(*words):
    out, err = run("describe", *words)
    assert err == ""
    return json.loads(out)


def by_name(items):
    return {item["name"]: item for item in items}


def test_help_and_version():
    assert re.fullmatch(r"entdef \d+\.\d+\.\d+\n", run("--version")[0])
    commands = re.findall(r"^  (\w+)  ", run("--help")[0], re.MULTILINE)
    assert {"check", "describe"} <= set(commands)
    for command in commands:
        assert f"usage: entdef {command} " in run(command, "--help")[0]
        assert run("help", command) == run(command, "-h")


def test_wrong_usage_exits_with_2():
    for words, phrase in [
        ((), "usage: entdef COMMAND"),
        (("chekc", "a.def"), "did you mean 'check'?"),
        (("check",), "needs something to read"),
        (("check", "a.def", "-I"), "'-I' needs a value"),
        (("check", "a.def", "--import-pth=x"), "did you mean '--import-path'?"),
        (("-I", "x", "check"), "expected a command before '-I'"),
    ]:
        out, err = run(*words, status=2)
        assert out == "" and phrase in err, err


def test_unreadable_input_exits_with_1():
    assert "cannot read 'absent.def'" in run("check", "absent.def", status=1)[1]
    assert "is a directory" in run("check", ".", status=1)[1]
    assert run("describe", write("bad.def", "@entity E { Nothing }"), status=1)[0] == ""
    os.truncate(write("huge.def", ""), 64 * 2**20 + 1)
    for words in [["check"], ["fmt"], ["diff", "huge.def"]]:
        assert "limit of 64 MiB" in run(*words, "huge.def", status=1)[1]


def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [ENTDEF, "describe", write("a.def", SCHEMA)], stdout=full, stderr=subprocess.PIPE
        )
    assert done.returncode == 1 and b"cannot write the output" in done.stderr


def test_odd_but_valid_inputs():
    assert describe(write("empty.def", ""))["entities"] == []
    assert run("check", "--no-warn=unbounded", "--", write("-dash.def", SCHEMA)) == ("", "")
    assert "Wreck" in run("describe", "/dev/stdin", input=SCHEMA.encode())[0]


def test_imports_are_read_once_and_may_be_mutual():
    write("game/main.def", '@import "parts/b.def" @import "c.def" @entity A { b: ref<B>, C }')
    write("game/parts/b.def", '@import "../main.def" @import "c.def" @entity B { a: ref<A> }')
    write("lib/c.def", "@component C { x: u8 }")
    os.symlink("lib", "link")
    schema = describe("game/main.def", "-I", "nowhere", "-Ilib", "link/c.def", "./game/main.def")
    assert [entity["name"] for entity in schema["entities"]] == ["B", "A"]
    assert "cannot find 'c.def'" in run("check", "game/main.def", status=1)[1]


def test_imports_nest_to_a_limit():
    for i in range(65):
        write(f"{i}.def", f'@import "{i + 1}.def"')
    write("65.def", "")
    run("check", "1.def")
    assert "limit of 64 levels" in run("check", "0.def", status=1)[1]


def test_every_way_of_saving_gives_the_same_descriptor():
    wanted = run("describe", write("a.def", SCHEMA))
    forms = [SCHEMA.replace("\n", ending) for ending in ("\r\n", "\r", " \t\n")]
    forms += [SCHEMA.replace("    ", "\t"), SCHEMA.rstrip(), "\ufeff\ufeff" + SCHEMA]
    forms += [SCHEMA.replace(" = ", f"{space}={space}") for space in "\u00a0\u3000\u200b"]
    for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        forms += [(mark + SCHEMA.replace("\n", "\r\n")).encode(encoding) for mark in ("", "\ufeff")]
    for comment, encoding in (("船舱乗", "gbk"), ("café", "latin-1"), ("表", "shift_jis")):
        forms.append(f"# {comment}\n".encode(encoding) + SCHEMA.encode())
    for form in forms:
        assert run("describe", write("a.def", form)) == wanted, form[:60]


def test_errors_have_the_same_place_in_utf16():
    text = "# 船\r\n@struct S { a: str = '船', b: flaot }"
    wanted = run("check", write("a.def", text), status=1)
    assert wanted[1].startswith("a.def:2:30: error: unknown type")
    assert run("check", write("a.def", text.encode("utf-16")), status=1) == wanted


def on_terminal(**environment):
    ours, theirs = pty.openpty()
    subprocess.run([ENTDEF, "check", "a.def"], stderr=theirs, env=environment)
    printed = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"unknown type" in printed
    return printed


def test_colour_only_on_a_willing_terminal():
    write("a.def", "@alias A = B")
    assert b"\033[1;31m" in on_terminal(TERM="xterm")
    assert b"\033" not in on_terminal(TERM="xterm", NO_COLOR="1")
    assert b"\033" not in on_terminal(TERM="dumb")
    assert "\033" not in run("check", "a.def", status=1)[1]


def test_descriptor_of_a_prefab():
    schema = describe(write("a.def", SCHEMA))
    wreck = by_name(schema["entities"])["Wreck"]
    assert schema["format"] == 1
    assert (wreck["parent"], wreck["prefab"], wreck["id"]) == ("Ship", True, 2)
    assert wreck["levels"] == [{"name": "close", "radius": 5, "hysteresis": 0.5}]
    assert wreck["fields"][0] == {
        "name": "Hull.planks", "type": "u64", "size": 8, "align": 8,
        "default": 9007199254740993, "default_from": "Wreck", "audience": "all_clients",
        "persistent": True, "index": False, "unique": False, "position": False, "detail": "close",
        "utype": 1, "alias": 0, "bit": 0, "offsets": {"cell": 0, "client": 0},
        "was": ["Hull.boards"],
    }
    assert wreck["methods"] == [{
        "name": "Hull.turn", "side": "cell", "exposed": True, "unreliable": False,
        "arguments": [
            {"name": "by", "type": "i8", "size": 1, "align": 1, "range": [-1, 1], "offset": 0}
        ],
        "utype": 8, "alias": 0,
    }]
    assert by_name(wreck["fields"])["hold"]["default"] == {"bare": 0}


def test_descriptor_values_are_exact():
    schema = describe(write("a.def", SCHEMA))
    assert {field["name"]: field["default"] for field in schema["entities"][0]["fields"]} == {
        "Hull.planks": 2**64 - 1,
        "Hull.name": 'Größe \\ "7"',
        "hold": {"mass": 0.1, "tag": "black", "crate": 0},
        "seal": "AP8=",
        "drift": ["-inf", 1e30],
        "crew": {"mate": None},
        "stores": {"black": True},
    }
    flag = by_name(schema["types"])["Flag"]
    assert flag["integer"] == "u16"
    assert flag["members"][1] == {"name": "black", "value": 9, "was": ["red"]}
    assert schema["components"][0]["doc"] == 'Keeps the water out. 😀\n  "Mostly."'


def test_the_language_pages_examples_are_one_valid_schema():
    examples = re.findall(r"```entdef\n(.*?)```", LANGUAGE_PAGE.read_bytes().decode(), re.DOTALL)
    assert len(examples) >= 5
    assert run("check", "--no-warn=unused", write("page.def", "".join(examples))) == ("", "")


main(globals())
