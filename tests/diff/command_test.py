"""`entdef diff` as a user runs it. Takes the program's path, and prints TAP."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "emit"))
from harness import ENTDEF, ROOT, entdef, main, read, write  # noqa: E402

BEFORE, AFTER = HERE / "before.def", HERE / "after.def"


def describe(schema, path):
    return write(path, entdef("describe", schema).stdout)


def test_the_report_is_the_expected_one():
    report = entdef("diff", BEFORE, AFTER, status=1).stdout
    if os.environ.get("ENTDEF_REFRESH"):
        write(HERE / "expected.txt", report)
    assert report == read(HERE / "expected.txt")


def test_a_descriptor_is_judged_as_its_schema_is():
    expected = entdef("diff", BEFORE, AFTER, status=1).stdout
    before, after = describe(BEFORE, "before.json"), describe(AFTER, "after.json")
    for pair in [(before, AFTER), (BEFORE, after), (before, after)]:
        assert entdef("diff", *pair, status=1).stdout == expected


def test_a_descriptor_may_be_saved_in_any_way():
    schema = ROOT / "tests/store/kinds.def"
    text = json.dumps(json.loads(entdef("describe", schema).stdout), indent=1, sort_keys=True)
    for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
        Path("saved").write_bytes(("\n" + text).replace("\n", "\r\n").encode(encoding))
        assert entdef("diff", "saved", schema).stdout == "no changes\n"


def test_the_documentation_of_a_level_is_no_change():
    text = "@levels Sight {{\n{}\nnear({}) }}\n@entity A @levels(Sight) {{ x: u8 @all_clients }}"
    old = write("old.def", text.format("", 5))
    for doc, radius, said in [("## Close by.", 5, "no changes"), ("", 6, "its levels changed")]:
        assert said in entdef("diff", old, write("new.def", text.format(doc, radius))).stdout


def test_a_side_may_be_a_pipe():
    done = subprocess.run([ENTDEF, "diff", "/dev/stdin", str(BEFORE)], input=read(BEFORE),
                          capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (0, "no changes\n")


def test_a_warning_or_a_safe_change_exits_with_zero():
    write("old.def", "@entity A { x: u8 @persistent, y: u8 @all_clients }")
    write("new.def", "@entity A { z: u8 = 1, w: u16 @persistent @was(x) @all_clients }")
    report = entdef("diff", "old.def", "new.def").stdout
    assert "warning: it is now visible to other clients" in report
    assert report.endswith("3 changes, 0 breaking\n")


def test_replies_and_the_attributes_of_time():
    text = "@entity A {{ x: f32 @all_clients @range(0, 9) {}\n@method m() {} @cell @exposed }}"
    old = write("old.def", text.format("", "-> u8"))
    for attribute, reply, said, status in [
        ("@clamp", "-> u8", "0 to 9 @clamp", 0), ("@history(3)", "-> u8", "history", 0),
        ("@predicted", "-> u8", "predicted", 0), ("", "", "ask for a reply fail", 0),
        ("", "-> str", "reply type u8 -> str", 1),
    ]:
        new = write("new.def", text.format(attribute, reply))
        assert said in entdef("diff", old, new, status=status).stdout, said


def test_following_a_hint_mends_the_change():
    write("old.def", "@component C { x: u8 @persistent }\n@entity A { C, y: str @persistent }")
    new = "@component C {{ y: str @persistent {} }}\n@entity A {{ C, x: u8 @persistent {} }}"
    report = entdef("diff", "old.def", write("new.def", new.format("", "")), status=1).stdout
    assert "if C.y is a rename, give it @was(A.y)" in report
    assert "if x is a rename, give it @was(C.x)" in report
    entdef("diff", "old.def", write("new.def", new.format("@was(A.y)", "@was(C.x)")))


def test_changes_to_types_and_methods_are_put_in_words():
    field = "@entity A { x: T @all_clients }"
    saved = "@entity A { @method m() @cell @persistent }"
    for old, new, said in [
        ("@enum T: u8 { a }" + field, "@enum T: u16 { a }" + field, "T has another integer type"),
        ("@enum T { a }" + field, "@variant T { a }" + field, "T is another kind of type"),
        ("@enum T { a }" + field, "@enum T { a, " + ", ".join("bcdefghijklmno") + "}" + field,
         "T.m added; and more\n"),
        ("@entity A { @method m() @cell }", "@entity A { @method m() @cell @exposed @unreliable }",
         "exposed false -> true; unreliable false -> true"),
        ("@entity A { @method m() @cell }", saved, "persistent false -> true"),
        (saved, "@entity A { }", "a call to it waits"),
        (saved, saved.replace("()", "(x: u8)"), "a call waits whose arguments do not fit"),
        (saved, saved.replace("@cell", "@cell @exposed"), "its calls that wait still run"),
    ]:
        done = subprocess.run([ENTDEF, "diff", write("old.def", old), write("new.def", new)],
                              capture_output=True, encoding="utf-8")
        assert said in done.stdout, done.stdout


def test_a_descriptor_has_the_identity_as_a_quats_default():
    schema = write("new.def", "@entity A { turn: quat @persistent @all_clients }")
    described = json.loads(entdef("describe", schema).stdout)
    field, = described["entities"][0]["fields"]
    assert field["default"] == [0, 0, 0, 1]
    field["default"] = [0, 0, 0, 0]
    report = entdef("diff", write("old.json", json.dumps(described)), schema).stdout
    assert "A.turn: default [0,0,0,0] -> [0,0,0,1]" in report, report


def test_a_new_member_needs_a_fallback():
    text = "@enum Result {{ ok, no_gold{} }}\n@entity Shop {{ @method done(r: Result) @client }}"
    old = write("old.def", text.format(""))
    report = entdef("diff", old, write("new.def", text.format(", sold_out")), status=1).stdout
    assert "REFUSED: .r: sold_out is unknown, and has no @fallback;" in report, report
    assert "that they know, as in sold_out @fallback(no_gold)\n" in report, report
    mended = describe(write("mended.def", text.format(", sold_out @fallback(no_gold)")), "a.json")
    assert json.loads(read(mended))["types"][0]["members"][2]["fallback"] == "no_gold"
    entdef("diff", old, mended)
    assert "Result.sold_out fallback none -> no_gold" in entdef("diff", "new.def", mended).stdout
    write("bad.json", read(mended).replace('"fallback":"no_gold"', '"fallback":"gone"'))
    assert "'gone' is not one of its members" in entdef("diff", old, "bad.json", status=1).stderr


def test_the_deepest_types_that_a_schema_can_have():
    for holder, depth in ("list<{}>", 64), ("map<u8, {}>", 32):
        aliases = "".join(f"@alias A{i + 1} = {holder.format(f'A{i}')}\n" for i in range(depth))
        write("deep.def", f"@alias A0 = str<5>\n{aliases}@entity E {{ a: A{depth} @persistent }}")
        entdef("diff", "deep.def", "deep.def")


def test_a_bad_side_is_named():
    good = entdef("describe", BEFORE).stdout
    for text, words in [
        (good.replace('"format": 1,', '"format": 1'), "bad:3:3: error: this is not valid JSON"),
        (good.replace('"format": 1', '"format": 2'), "its format is 2"),
        ("\n", "'bad' is empty"),
        ("{}", "'format' is missing"),
        (good.replace("list<Stack, 24>", "list<Stock, 24>"), "Player.pack: 'list<Stock, 24>'"),
        (good.replace("list<Stack, 24>", "list<" * 9999), "is not a type"),
        (good.replace("list<Stack, 24>", "map<f32, Stack>"), "'map<f32, Stack>' is not a type"),
        (good.replace("list<Stack, 24>", "array<u64, 999999>"), "is not a type"),
        (good.replace("list<Stack, 24>", "u8 @alias B = u8"), "is not a type"),
        (good.replace('"own_client"', '"mine"'), "Player.coins: 'mine' is no audience"),
        (good.replace('"parent": "Fighter"', '"parent": "Player"'), "does not come before it"),
        (good.replace('"side":"cell"', '"side":"far"'), "'far' is no side"),
        (good.replace('"kind": "enum"', '"kind": "set"'), "'set' is no kind of type"),
        ("@entity A { x: u9 }", "bad:1:16: error"),
    ]:
        done = entdef("diff", write("bad", text), BEFORE, status=1)
        assert words in done.stderr and not done.stdout, done.stderr[:300]
    assert "cannot read 'none'" in entdef("diff", BEFORE, "none", status=1).stderr
    entdef("diff", BEFORE, status=2)


def test_it_warns_just_when_more_clients_can_see_something():
    text = ("@entity A {} {{ at: vec3 @all_clients @position, team: u8 @cell_public,"
            " party: u8 @cell_public, shy: bool @cell_public, mana: u8 @all_clients {},"
            " @method use() @cell {} }}")
    narrow_and_wide = [
        (0, "@group(team)", "", "outside its former group"),
        (0, "@hidden(shy)", "", "while its former flag is true"),
        (0, "", "@shown_to(party)", "another group"),
        (0, "@view(10)", "@view(11)", "from farther away"),
        (0, "@view(10)", "@global", "every client in its space"),
        (1, "@group(team)", "", "outside its former group"),
        (2, "@exposed", "@exposed(viewers)", "sees"),
    ]
    for place, *rules, words in narrow_and_wide:
        narrow, wide = (write(f"{nth}.def", text.format(*[rule * (i == place) for i in range(3)]))
                        for nth, rule in enumerate(rules))
        report = entdef("diff", describe(narrow, "narrow.json"), wide).stdout
        assert words in report.partition("warning: ")[2], report
        report = entdef("diff", wide, narrow).stdout
        assert "warning" not in report and "1 change" in report, report


main(globals())
