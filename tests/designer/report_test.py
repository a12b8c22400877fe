"""`entdef report`: its tables, and its page as Chromium shows it."""

import json
import re

from tools import entdef, equal, main, read, write
from browser import Browser  # tools finds its folder

SCHEMA = """\
@levels Sight { near(radius=10, hysteresis=2), far(radius=50) }
@struct Crate { count: u8 = 1 }
@variant Order { idle, haul: Crate, wait: f32 }
@component Hull @all_clients {
  ## Keeps the water out.
  planks: u32 = 400 @detail(near)
  leaking: bool @own_client
}
@entity Ship @levels(Sight) {
  Hull(900)
  name: str<9> @other_clients @detail(far)
  hold: list<Crate, 40> = [Crate(2)] @base_and_client
  orders: map<u8, Order> = {1: haul(3), 2: wait(0.1), 3: idle}
}
@entity Dinghy(Ship) { Hull(60), name = "小船" }
@entity Raft(Dinghy) { Hull.leaking = true }
@entity Rock { chart: array<u8, 100000>, x: u64 }
"""
HOSTILE = "</script><img src=x onerror=window.bad=1><!--<script>${data} &lt; ]]> \u2028"


def open_page(text, name="game.def"):
    entdef("report", write(name, text), "-o", "page.html")
    BROWSER.open("page.html")


def rows(section):
    return BROWSER.each(f"#{section} tbody tr", "[...node.cells].map(cell => cell.textContent)")


def visible_entities():
    return [name for name in BROWSER.each("#tree a", "node.offsetParent && node.textContent")
            if name]


def test_methods_are_listed_with_their_callers_and_cost():
    text = """\
@component Rope { @method pull(word: str, hard: bool) @cell @exposed @unreliable }
@entity Bell { Rope, @method toll(times: u16) @client }
@entity Alarm(Bell) { @method reset() @base }
"""
    wanted = [
        ["Rope.pull", "word: str, hard: bool", "cell", "owner, server", "unreliable",
         "2 to unbounded"],
        ["toll", "times: u16", "client", "server", "reliable", "2"],
    ]
    printed = entdef("report", write("game.def", text)).stdout.partition("Alarm(Bell)")[2]
    equal([re.split(r"  +", line.strip()) for line in printed.splitlines() if "reliable" in line],
          [*wanted, ["reset", "-", "base", "server", "reliable", "0"]])
    open_page(text)
    BROWSER.follow("Alarm")
    equal(rows("methods"), [*wanted, ["reset", "", "base", "server", "reliable", "–"]])


def test_who_sees_what_is_put_in_words():
    text = """\
@levels Sight { near(radius=10), far(radius=50) @rate(3) }
@entity Spy @levels(Sight) @view(60) @hidden(shy) @shown_to(team) @priority(2) {
  at: vec3 @all_clients @position, team: u8 @cell_public, shy: bool @cell_public
  plan: u8 @all_clients @group(team) @rate(5)
  @method bribe() @cell @exposed(viewers)
}
"""
    seen_by = "other clients within 60 unless shy is true; always those in its team; priority 2"
    printed = entdef("report", write("game.def", text)).stdout
    for words in [seen_by, "others in its team every 5 ticks", "every 3 ticks", "viewers, server"]:
        assert words in printed, (words, printed)
    open_page(text)
    BROWSER.follow("Spy")
    equal(BROWSER.each("#levels p"), [f"Seen by {seen_by}."])
    equal(rows("fields")[3][2], "all clients in its team every 5 ticks")
    equal(rows("levels")[2][0], "far every 3 ticks")


def test_the_terminal():
    text = entdef("report", write("game.def", SCHEMA)).stdout
    lines = [re.split(r"  +", line.strip()) for line in text.splitlines()]
    for wanted in [
        ["bytes in memory: base 16 (0 padding), cell 40 (9 padding), client 40 (9 padding)"],
        ["bytes to create for its owner: 14 to 65"],
        ["bytes to create for others within far (radius 50): 9 to 29"],
        ["Hull.planks", "u32", "owner, others within near", "cell+0", "4", "4", "900", "Ship"],
        ["Raft(Dinghy), a prefab of Ship"],
        ["name", '"小船"', "from Dinghy"],
    ]:
        assert wanted in lines, (wanted, text)
    ranking = lines[lines.index(["The most expensive fields"]) + 2:]
    equal([(line[0], line[-1]) for line in ranking],
          [("hold", "2 to 42"), ("name", "1 to 10"), ("Hull.planks", "4"), ("Hull.leaking", "1")])


def test_no_control_character_reaches_the_terminal():
    text = entdef("report", write("a.def", r'@entity A { a: str = "\x1b[2J\n\u{202e}" }')).stdout
    assert r'"\x1b[2J\n\u{202e}"' in text


def test_a_failed_run_keeps_the_page_and_the_schema():
    write("page.html", "old")
    entdef("report", write("a.def", "@entity {"), "-o", "page.html", status=1)
    entdef("report", write("a.def", SCHEMA), "-o", "./a.def", status=1)
    equal([read("page.html"), read("a.def")], ["old", SCHEMA])


def test_the_overview_and_the_tree():
    open_page(SCHEMA)
    equal(rows("ranked")[0], ["hold", "Ship", "list<Crate, 40>", "owner", "2 to 42"])
    equal(BROWSER.each("#tree li li li a"), ["Raft"])
    equal(len(BROWSER.seen("Network.requestWillBeSent")), 1)


def test_an_entity():
    open_page(SCHEMA)
    BROWSER.follow("Raft")
    equal(rows("fields")[0], [
        "Hull.planksKeeps the water out.", "u32", "all clients within near", "cell, ghosts",
        "4", "60", "DinghyShip has 900Hull has 400"])
    equal(rows("fields")[4][5], "{1: haul(count=3), 2: wait(0.1), 3: idle}")
    equal([line[1:] for line in rows("levels")[1:]],
          [["Hull.planks", "13 to 33"], ["name", "9 to 29"], ["", "–"]])
    equal(BROWSER.each("#levels text"), ["near 10", "far 50", "in view"])
    equal(rows("prefabs"), [["Ship", "900", "false", '""'], ["Dinghy", "60", "false", '"小船"'],
                            ["Raft", "60", "true", '"小船"']])


def test_the_byte_maps_agree_with_the_descriptor():
    open_page(SCHEMA)
    for entity in json.loads(entdef("describe", "game.def").stdout)["entities"]:
        BROWSER.follow(entity["name"])
        maps = BROWSER.each("#memory .bytes", "[...node.querySelectorAll('[title]')]"
                                              ".map(cell => cell.title)")
        equal(len(maps), len(entity["blocks"]))
        for titles, (block, size) in zip(maps, entity["blocks"].items()):
            assert len(titles) < 20
            equal(sum(int(title.split()[-1]) for title in set(titles)), size)
            equal({title for title in titles if not title.startswith("padding")},
                  {f"{field['name']}: offset {field['offsets'][block]}, size {field['size']}"
                   for field in entity["fields"] if block in field["offsets"]})


def test_search():
    open_page(SCHEMA)
    BROWSER.follow("Ship")
    for words, wanted in [("dinghy", ["Ship", "Dinghy"]), ("CHART", ["Rock"]), ("(.*", []),
                          ("water", ["Ship", "Dinghy", "Raft"])]:
        BROWSER.search(words)
        equal(visible_entities(), wanted)
    equal(BROWSER.each("tr.matched td:first-child code"), ["Hull.planks"])


def test_text_stays_text():
    name = "<img src=x onerror=window.bad=1>"
    open_page(f'## {HOSTILE}\n@entity __proto__ {{\n## {HOSTILE}\nmain: str = "{HOSTILE}" }}\n'
              f'@entity constructor(__proto__) {{ main = "!{HOSTILE}" }}', name + ".def")
    equal(BROWSER.each("h1"), [name])
    BROWSER.follow("__proto__")
    equal(BROWSER.each("main > div > .doc, #fields .doc"), [HOSTILE, HOSTILE])
    equal(rows("prefabs")[1][1], f'"!{HOSTILE}"'.replace("\u2028", "\\u{2028}"))
    equal(BROWSER.evaluate("[window.bad, document.images.length, document.scripts.length]"),
          [None, 0, 2])


def test_a_thousand_types_draw_only_what_is_open():
    fields = ", ".join(f"f{number}: u16 @all_clients" for number in range(30))
    open_page(f"@component Big {{ {fields} }}\n" + "".join(
        f"@entity E{number} {{ Big, own{number}: u8 }}\n"
        f"@entity P{number}(E0) {{ Big({number}) }}\n" for number in range(500)))
    BROWSER.follow("P499")
    equal([len(rows("prefabs")), rows("prefabs")[-1]], [501, ["P499", "499"]])
    BROWSER.follow("E499")
    assert BROWSER.evaluate("document.querySelectorAll('*').length") < 5000
    BROWSER.search("own321")
    equal(visible_entities(), ["E321"])


with Browser() as BROWSER:
    main(globals())
