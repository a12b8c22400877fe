"""`entdef scene`, and examples/dungeon. Takes the paths of the two programs."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "emit"))
from harness import ROOT, entdef, main, read, run, write  # noqa: E402

DUNGEON = Path(sys.argv[2]).resolve()
SCHEMA = ROOT / "examples/dungeon/dungeon.def"
SCENE = ROOT / "examples/dungeon/dungeon.json"


def normal(data, *options):
    Path("in.json").write_bytes(data if isinstance(data, bytes) else data.encode())
    done = entdef("scene", SCHEMA, "in.json", *options)
    assert done.stderr == "", done.stderr
    return done.stdout


def by_record(text):
    return {(each["entity"], each["type"]): each["serialized"] for each in json.loads(text)}


def test_the_same_records_come_out_with_every_value():
    text = normal(read(SCENE))
    records = by_record(text)
    assert [(path, kind.lower()) for path, kind in records] == sorted(by_record(read(SCENE)))
    assert records["/guards/bram", "Guard"] == {"Body": {"position": [0, 0]}, "name": "Bram"}
    assert records["/guards/bram", "Patrol"] == {"speed": 1, "toward": "/route/vault"}
    assert records["/guards/ada", "Captain"]["Patrol"]["speed"] == 2
    assert records["/route/vault", "Light"] == {"reach": 4, "angle": 30, "spot": 0}
    assert normal(text) == text


def test_a_quat_that_is_left_out_is_the_identity():
    write("poses.def", "@struct Bone { turn: quat }\n@variant Aim { fixed: quat }\n"
          "@component Pose { turn: quat, bones: list<Bone> }\n@entity Doll { turn: quat }")
    write("poses.json", json.dumps([
        {"entity": "/a", "type": "doll"}, {"entity": "/a", "type": "aim"},
        {"entity": "/a", "type": "pose", "serialized": {"bones": [{}]}},
        {"entity": "/b", "type": "doll", "serialized": {"turn": [0, 0, 0, 0]}}]))
    identity, zero = [0, 0, 0, 1], [0, 0, 0, 0]
    assert by_record(entdef("scene", "poses.def", "poses.json").stdout) == {
        ("/a", "Doll"): {"turn": identity}, ("/a", "Aim"): {"fixed": identity},
        ("/a", "Pose"): {"bones": [{"turn": identity}], "turn": identity},
        ("/b", "Doll"): {"turn": zero}}
    lean = by_record(entdef("scene", "poses.def", "poses.json", "--omit-defaults").stdout)
    assert (lean["/a", "Doll"], lean["/b", "Doll"]) == ({}, {"turn": zero})


def test_defaults_can_be_left_out():
    lean = normal(read(SCENE), "--omit-defaults")
    assert by_record(lean)["/guards/bram", "Guard"] == {"name": "Bram"}
    assert normal(lean) == normal(read(SCENE))


def test_a_file_as_people_save_it_loads_alike():
    text = read(SCENE)
    backwards = json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs)))[::-1]
    forms = {
        "byte order mark": text.encode("utf-8-sig"),
        "UTF-16": text.encode("utf-16"),
        "CRLF": text.replace("\n", "\r\n"),
        "reordered keys and records": json.dumps(backwards, indent="\t"),
        "1.0 for 1": json.dumps(json.loads(text, parse_int=float), separators=(",", ":")),
    }
    expected = normal(text)
    for name, form in forms.items():
        assert normal(form) == expected, name


def test_each_record_reports_its_fault_and_nothing_is_printed():
    write("in.json", '[{"entity": "/é", "type": "patrol", "serialized": {"sped": 2}},\r\n'
                     ' {"entity": "/b", "type": "light", "serialized": {"angle": 0}}]')
    done = entdef("scene", SCHEMA, "in.json", status=1)
    lines = [line.strip() for line in done.stderr.splitlines() if " |" not in line]
    assert done.stdout == "" and lines[:4] == [
        "in.json:1:52: error: /é: Patrol: Patrol has no field 'sped'",
        "= help: did you mean 'speed'?",
        "in.json:2:60: error: /b: Light.angle: 0 is out of range",
        "= help: use 1 to 180",
    ], done.stderr


def test_an_undefined_path_is_a_note():
    write("in.json", '[{"entity": "/a", "type": "patrol", "serialized": {"toward": "/b"}}]')
    done = entdef("scene", SCHEMA, "in.json")
    assert done.stderr.startswith("in.json:1:62: note: /a: Patrol: no record defines '/b'")
    assert by_record(done.stdout) == {("/a", "Patrol"): {"speed": 1, "toward": "/b"}}


def test_the_descriptor_spells_a_default_as_a_scene_does():
    write("all.def", """
        @enum Side { left, right }
        @struct Beam { angle: f32 = -0.0, far: f64 = 1e30, near: f32 = 1e-7 }
        @variant Light { off, spot: Beam, level: u8 }
        @entity Lamp {
          lights: list<Light> = [off, spot(far=nan), level(7)]
          seal: bytes<4> = "\\x00\\xff"
          sides: map<Side, optional<ref>> = {right: none}
          counts: map<i64, u64> = {-1: 18446744073709551615}
        }""")
    exact = {"parse_float": str, "parse_int": str}
    fields = json.loads(entdef("describe", "all.def").stdout, **exact)["entities"][0]["fields"]
    write("in.json", '[{"entity": "/a", "type": "lamp"}]')
    saved = json.loads(entdef("scene", "all.def", "in.json").stdout, **exact)[0]["serialized"]
    assert len(saved) == 4 and saved == {field["name"]: field["default"] for field in fields}


def test_a_schema_may_be_several_files():
    write("in.json", '[{"entity": "/a", "type": "rat"}]')
    done = entdef("scene", SCHEMA, write("rat.def", "@entity Rat { Body }"), "in.json")
    assert by_record(done.stdout) == {("/a", "Rat"): {"Body": {"position": [0, 0]}}}


def test_missing_files_and_operands():
    assert "cannot read 'none.json'" in entdef("scene", SCHEMA, "none.json", status=1).stderr
    assert "there is no JSON" in entdef("scene", SCHEMA, write("in.json", ""), status=1).stderr
    entdef("scene", SCHEMA, status=2)


def test_the_dungeon_example_plays_its_scene():
    story, bracket, saved = run(DUNGEON, SCENE).stdout.partition("[")
    assert story.splitlines() == [
        "the vault has a spotlight of 30 degrees",
        "tick 0: /doors/hall is shut",
        "tick 0: /doors/vault is shut",
        "tick 1: /doors/hall is open",
        "tick 2: /doors/vault is open",
    ], story
    records = by_record(normal(bracket + saved))
    assert records["/guards/bram", "Guard"]["Body"] == {"position": [0, 3]}
    assert records["/guards/bram", "Patrol"]["toward"] == "/route/hall"


main(globals())
