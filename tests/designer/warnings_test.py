"""The warnings of `entdef check`, their switches, and diagnostics as JSON."""

import json

from tools import ROOT, entdef, equal, main, write

EVERY = """\
@levels Sight { near(radius=5) }
@struct Spare { a: u8 }
@entity Ship @levels(Sight) {
  motto: str @all_clients
  chart: bytes<2000> @other_clients
  gold: u32 @own_client @detail(near)
}
"""
NAMES = ["unused", "large-creation", "unbounded", "needless-detail"]


def diagnose(text, *options, status=0):
    done = entdef("check", write("a.def", text), "--format", "json", *options, status=status)
    equal(done.stderr, "")
    return json.loads(done.stdout)["diagnostics"]


def places(text, *options):
    return [(each["name"], each["line"]) for each in diagnose(text, *options)]


def test_each_warning_has_a_name_and_a_place():
    equal(places(EVERY), list(zip(NAMES, [2, 3, 4, 6])))
    done = entdef("check", "a.def")
    assert "a.def:2:9: warning: struct 'Spare' is never used [unused]\n" in done.stderr
    assert "a.def:5:3: note: 'chart' is the largest part, at 2002 bytes\n" in done.stderr


def test_each_can_be_switched_off():
    for name in NAMES:
        equal([found for found, _ in places(EVERY, "--no-warn", name)],
              [other for other in NAMES if other != name])
    equal(places(EVERY, "--werror", "--no-warn", ",".join(NAMES[1:]), "--no-warn=unused"), [])


def test_werror_fails():
    equal({each["severity"] for each in diagnose(EVERY, "--werror", status=1)}, {"error"})


def test_other_commands_are_quiet():
    equal(entdef("gen", write("a.def", EVERY), "-o", "out").stderr, "")


def test_wrong_usage():
    for option, value, words in [("--no-warn", "unsued", "the warnings are unbounded, "),
                                 ("--format", "xml", "'text' or 'json'"),
                                 ("--packet-bytes", "12k", "from 64 to 65535")]:
        assert words in entdef("check", "a.def", option, value, status=2).stderr


def test_a_quat_that_cannot_start_as_the_identity():
    equal(places("@struct Pose { a: quat @range(-0.5, 0.5), b: quat @range(0, 1) }\n"
                 "@component Tilt @range(0, 0.5) { c: quat, d: quat = (0, 0, 0, 0) }\n"
                 "@component Lean(Tilt) { pose: Pose }\n"
                 "@entity Ship { Lean }"), [("zero-quat", 1), ("zero-quat", 2)])


def test_unbounded_points_into_a_struct_and_comes_once():
    found, = diagnose("@struct Line { at: u8, words: str }\n"
                      "@component Chat { log: list<Line, 4> @all_clients, mine: str @own_client }\n"
                      "@component Loud(Chat) { log = [] }\n"
                      "@entity A { one: Chat, two: Loud }\n")
    equal([(each["kind"], each.get("column")) for each in found["remarks"]],
          [("help", None), ("note", 24)])


def test_large_creation_at_its_edge():
    # 11 bytes of bundle, at most 17 of record head, 1 of set, and the array's mode byte.
    def fits(count, *options):
        return not places(f"@entity A {{ a: array<u8, {count}> @other_clients }}", *options)
    equal([fits(1170), fits(1171), fits(1171, "--packet-bytes", "1201")], [True, False, True])


def test_an_owner_may_have_a_large_bag_and_children_are_not_blamed():
    equal(places("@entity A { bag: list<u64, 500> @own_client }"), [])
    equal(places("@entity A { a: array<u64, 500> @own_client }\n@entity B(A) { b: u8 }"),
          [("large-creation", 1)])


def test_every_kind_of_use_counts():
    equal(places("@const N = 2\n@const M = N\n@const R = 5\n@const V = 1\n@const LOW = 1\n"
                 "@enum E { e }\n@const K = E.e\n@alias T = E\n@struct S { t: T = K }\n"
                 "@variant W { s: S }\n@levels L { l(radius=R) }\n@component P { w: W }\n"
                 "@component C(P) { x: list<u8, M> = [V], y: i8 @range(-LOW, 9) }\n"
                 "@component D {}\n@entity A @levels(L) { C, slot: D }\n"), [])


def test_every_kind_of_declaration_can_be_unused_but_not_in_a_library():
    text = ("@const N = 2\n@alias T = u8\n@enum E { e }\n@struct S { t: u8 }\n@variant W { s }\n"
            "@levels L { l(radius=1) }\n@component P {}\n")
    equal(places(text), [])
    equal(places(text + "@entity A { N: u8 }"), [("unused", line) for line in range(1, 8)])


def test_a_detail_that_a_field_only_inherits_is_no_mistake():
    equal(places("@component A @detail(near) { a: u8 @all_clients, b: u8 @own_client }\n"
                 "@component B { a: u8 @all_clients @detail(near) }\n"
                 "@component C(B) { a @own_client }\n"), [])


def test_errors_as_json():
    equal(diagnose("@entity A { a: str = \"é\" @persistant }", status=1), [{
        "severity": "error", "name": None, "message": "unknown attribute '@persistant'",
        "file": "a.def", "line": 1, "column": 26, "end_line": 1, "end_column": 37,
        "fix": "@persistent",
        "remarks": [{"kind": "help", "message": "did you mean '@persistent'?", "file": None}]}])
    absent = json.loads(entdef("check", "\udcff.def", "--format=json", status=1).stdout)
    equal(absent["errors"], 1)
    assert "'\ufffd.def'" in absent["diagnostics"][0]["message"]


def test_the_example_schema_has_no_warning():
    entdef("check", "--werror", ROOT / "schemas/skirmish.def")


def test_rules_that_do_nothing():
    equal(places("@enum Side { red, blue }\n"
                 "@entity A { side: Side @cell_public, a: u8 @all_clients @group(side)\n"
                 "  b: u8 @own_client @group(side)\n"
                 "  c: u8 @rate(2) }\n"
                 "@entity B { side: Side @own_client }"),
          [("zero-key", 1), ("needless-rule", 3), ("needless-rule", 4), ("ignored-key", 5)])
    equal(places("@enum Side { nobody = 0, red }\n"
                 "@component C @group(side) { side: Side @all_clients, b: u8 @own_client }\n"
                 "@entity A { C }"), [])


def test_a_level_beyond_every_view():
    text = ("@levels Sight { near(radius=10), far(radius=200) }\n"
            "@entity A @levels(Sight) { at: vec3 @all_clients @position }\n"
            "@entity B(A) @view(100) {}\n@entity C(A) @view(200) {}\n@entity D(A) @global {}")
    equal(places(text), [("far-level", 3)])
    equal(places(text, "--radius", "199"), [("far-level", 2), ("far-level", 3)])
    equal(places(text, "--radius", "200"), [("far-level", 3)])


def test_positions_in_different_planes():
    equal(places("@entity A { at: vec3 @position(xy) }\n@entity B { at: vec2 @position }\n"
                 "@entity C { at: vec3 @position }"), [("mixed-planes", 3)])


main(globals())
