"""`entdef dump`: it agrees with the server's own count and the client's own state."""

import json
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tools import ENTDEF, ROOT, entdef, equal, main, run, write

RECORD = os.path.abspath(sys.argv[2])
SCHEMA = """\
@levels Sight { near(radius=10), far(radius=50) }
@struct Item { id: u8, count: u8 }
@entity Hero @levels(Sight) {
  bag: list<Item> @all_clients @detail(near)
  at: vec3 @all_clients @position @quantize(0.5)
  hp: u16 = 100 @all_clients
  motto: str = "LONGER THAN A PACKET" @own_client
  secret: u64
  @method cheer(times: u8) @client
}
@entity Villain(Hero) { hp = 5 }
""".replace("LONGER THAN A PACKET", "x" * 500)


def record(seed=1, loss=0, client=SCHEMA):
    lines = run(RECORD, write("game.def", SCHEMA), write("client.def", client), "game.cap", seed,
                loss).stdout.split("\n")[:-1]
    facts = [json.loads(line) for line in lines]
    traffic = Counter()
    for each in facts:
        if each[0] == "traffic" and each[3]:
            traffic["Hero", each[2]] += each[3]  # a prefab's bytes go to the type with the field
    return traffic, {each[1]: each[2] for each in facts if each[0] == "entity"}


def dump(*options, status=0):
    done = entdef("dump", "game.def", "game.cap", "--format", "json", *options, status=status)
    return json.loads(done.stdout)


def records_of(shown):
    return [each for packet in shown["packets"] for each in packet["records"]]


def last_values(shown):
    entities = {}
    for each in records_of(shown):
        if each["kind"] == "leave":
            del entities[each["id"]]
        elif each["kind"] != "call":
            entities.setdefault(each["id"], {}).update(
                {value["name"]: value["value"] for value in each["values"]})
    return entities


def assert_same_state(shown, entities):
    """A field that only a lost packet brought, while it was in range, is in the dump alone."""
    found = last_values(shown)
    equal(set(found), set(entities))
    for number, values in found.items():
        equal((values["at"], values["hp"]), (entities[number]["at"], entities[number]["hp"]))
    equal(found[1], entities[1])


def test_bytes_and_values_on_a_reliable_stream():
    traffic, entities = record()
    shown = dump()
    assert_same_state(shown, entities)
    totals = shown["totals"]
    equal({(each["type"], each["name"]): each["bytes"] for each in totals["properties"]}, traffic)
    equal([each["bytes"] for each in totals["properties"]], sorted(traffic.values())[::-1])
    for packet in shown["packets"]:
        if packet["kind"] == "bundle":
            equal(sum(each["bytes"] for each in packet["records"]) + 4 + (packet["tick"] > 127),
                  packet["bytes"])
    equal({each["kind"] for each in records_of(shown)}, {"enter", "update", "leave", "call"})
    assert "fragment" in {packet["kind"] for packet in shown["packets"]}
    equal(records_of(shown)[-1], {"kind": "call", "type": "Hero", "id": 1, "method": "cheer",
                                  "arguments": {"times": 3}})
    equal(dump("--totals"), {**shown, "packets": []})


def test_a_connection_that_loses_packets():
    for seed in range(1, 13):
        _, entities = record(seed, loss=seed * 5)
        assert_same_state(dump(), entities)


def test_a_client_with_an_older_schema():
    traffic, _ = record(client=SCHEMA.replace("motto:", "# motto:"))
    equal({(each["type"], each["name"]): each["bytes"] for each in dump()["totals"]["properties"]},
          traffic)


def capture_of(*frames):
    record()
    header = Path("game.cap").read_bytes()[:16]
    packets = [(kind, tick, bytes.fromhex(text)) for kind, tick, text in frames]
    Path("game.cap").write_bytes(header + b"".join(
        bytes([kind, tick, len(packet)]) + packet for kind, tick, packet in packets))


def test_text():
    capture_of((0, 1, "05 02 01"),
               (1, 1, "02 01 00 01 ff 01 00 01 00 21 03 64 00 51 01 01 00 ff 00"),
               (2, 1, "11 01 00 05 01 00 00 00 00"),
               (1, 2, "02 02 00 02 00 32 00 00 00 01 07 01 26 fe 01"
                      "ff 02 01 02 01 20 01 02 1b 7f ff 00"),
               (1, 3, "02 03 00 03 ff 03 00 ff 00"))
    equal(entdef("dump", "game.def", "game.cap").stdout, """\
tick 1
       3  server: welcome
      19  server: numbered bundle
      13    enter Hero #1, beyond every level
       2      hp = 100
       3      at = [20,0,0]
       9  client: acknowledgement

tick 2
      27  server: numbered bundle
      11    update Hero #1, within near
       4      bag = [{"id":7,"count":1}]
       2      at = [19,0,-1]
      10    enter Villain #2, its own
       3      motto = "\\u001b\ufffd"

tick 3
       9  server: numbered bundle
       3    leave Hero #1

Bytes in all: 58 from the server and 9 from the client, in 5 packets and 3 ticks
  field                of    times  bytes  share
  at                   Hero      2      5   8.6%
  bag                  Hero      1      4   6.9%
  motto                Hero      1      3   5.2%
  hp                   Hero      1      2   3.4%
  (headers and calls)                  44  75.9%
""")


def test_a_capture_of_wire_version_1():
    stem = ROOT / "tests/designer/captures/version1"
    equal(stem.with_suffix(".cap").read_bytes()[:8], b"ENTCAP\1\1")
    shown = json.loads(entdef("dump", f"{stem}.def", f"{stem}.cap", "--format", "json").stdout)
    found = [f"{packet['tick']} #{each['id']} {value['name']} {value['bytes']} "
             + json.dumps(value["value"], separators=(",", ":"))
             for packet in shown["packets"] for each in packet["records"]
             if each["kind"] == "update" for value in each["values"]]
    equal(found, stem.with_suffix(".txt").read_text().splitlines())


def test_a_capture_of_wire_version_1_that_spells_out_former_names():
    stem = ROOT / "tests/designer/captures/version1-renamed"
    captured = stem.with_suffix(".cap").read_bytes()
    assert captured.startswith(b"ENTCAP\1\1") and b"health" in captured
    shown = json.loads(entdef("dump", f"{stem}.def", f"{stem}.cap", "--format", "json").stdout)
    equal({str(number): values for number, values in last_values(shown).items()},
          json.loads(stem.with_suffix(".json").read_text()))


def test_what_is_refused():
    record()
    whole = Path("game.cap").read_bytes()
    for data, words in [(b"", "is not a capture"), (SCHEMA.encode(), "is not a capture"),
                        (whole[:6] + b"\2" + whole[7:], "another version of entdef"),
                        (whole[:7] + b"\3" + whole[8:], "another version of entdef"),
                        (whole[:16] + b"\0\1\1\77", "the packet at byte 16")]:
        Path("bad.cap").write_bytes(data)
        assert words in entdef("dump", "game.def", "bad.cap", status=1).stderr
    other = write("other.def", SCHEMA.replace("u16", "u32"))
    assert "another schema" in entdef("dump", other, "game.cap", status=1).stderr
    entdef("dump", write("other.def", SCHEMA.replace("u64", "u32")), "game.cap")


def test_a_capture_that_is_cut_short_shows_the_rest():
    record()
    packets = dump()["packets"]
    os.truncate("game.cap", os.path.getsize("game.cap") - 1)
    equal(dump(status=1)["packets"], packets[:-1])


def test_damage_is_an_error_at_worst():
    record(loss=10, client=SCHEMA + "@entity Extra { a: u8 @all_clients }")
    whole, chance = Path("game.cap").read_bytes(), random.Random(1)
    for _ in range(40):
        data = bytearray(whole[:1500])
        data[chance.randrange(16, 600)] = chance.randrange(256)
        Path("game.cap").write_bytes(data)
        done = subprocess.run([ENTDEF, "dump", "game.def", "game.cap", "--format=json"],
                              capture_output=True)
        assert not done.stderr or done.stderr.startswith(b"entdef: error: "), done.stderr
        json.loads(done.stdout)


main(globals())
