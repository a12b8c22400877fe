"""`entdef report`: its tables, and its page as Chromium shows it."""

import json
import re

from tools import ROOT, entdef, equal, main, read, write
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
CROWDED = """
@struct Inner { deep: u8 }
@struct Outer { inner: list<Inner, 2> }
@entity CaptainsMate { orders_from_the_captain_with_a_name_that_is_wider_than_a_phone: u8 }
@entity Captain {
""" + "".join(f"@method do{n}(why{n}: Outer) @cell\n" for n in range(500)) + "}\n"
HOSTILE = "</script><img src=x onerror=window.bad=1><!--<script>${data} &lt; ]]> \u2028"


def open_page(text, name="game.def"):
    entdef("report", write(name, text), "-o", "page.html")
    BROWSER.open("page.html")


def rows(section):
    return BROWSER.each(f"#{section} tbody tr", "[...node.cells].map(cell => cell.textContent)")


def press(key):
    """Returns once the page has dealt with it, and with any link that it follows."""
    code = {"Enter": 13, "Tab": 9, "ArrowDown": 40, "ArrowUp": 38, "/": 191}[key]
    text = {"Enter": "\r", "/": "/"}.get(key, "")
    for kind in "keyDown", "keyUp":
        BROWSER.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code,
                     text=text if kind == "keyDown" else "")
    BROWSER.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")


def has_focus(selector):
    return any(BROWSER.each(selector, "node === document.activeElement"))


def is_on_screen(selector):
    (box,) = BROWSER.each(selector, "node.getBoundingClientRect().toJSON()")
    width, height = BROWSER.evaluate("[innerWidth, innerHeight]")
    return 0 <= box["left"] < box["right"] <= width and 0 <= box["top"] < box["bottom"] <= height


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
    equal(rows("fields")[3][3], "all clients in its team every 5 ticks")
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
        "Hull.planksKeeps the water out.", "60", "u32", "all clients within near", "cell, ghosts",
        "4", "DinghyShip has 900Hull has 400"])
    equal(rows("fields")[4][1], "{1: haul(count=3), 2: wait(0.1), 3: idle}")
    equal([line[1:] for line in rows("levels")[1:]],
          [["within 10, until beyond 12", "Hull.planks", "13 to 33"],
           ["within 50", "name", "9 to 29"], ["the rest of the view", "", "–"]])
    equal(BROWSER.each("#legend dt")[:3], ["base", "cell", "ghosts"])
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
    press("Enter")
    equal(BROWSER.each("tr.matched td:first-child code"), ["Hull.planks"])


def test_search_finds_every_kind_of_name_and_shows_it():
    open_page(SCHEMA + CROWDED)
    for words, heading, marked in [
        ("do499", "Captain", "do499"),
        ("why250", "Captain", "do250"),
        ("Hull", "Hull", None),
        ("count", "Crate", "count"),
        ("wait", "Order", "wait"),
        ("deep", "Inner", "deep"),
        ("小船", "Dinghy", "name"),
        ("Captain", "Captain", None),  # not CaptainsMate, which comes first
        ("raft", "Raft", None),  # and not its ancestor
    ]:
        BROWSER.search(words)
        press("Enter")
        equal(BROWSER.each("h1"), [heading])
        equal(BROWSER.each("tr.matched td:first-child code"), [marked] if marked else [])
        assert is_on_screen("tr.matched" if marked else "h1"), words
        assert has_focus("tr.matched" if marked else "h1"), words


def test_the_keyboard_and_back():
    open_page(SCHEMA + CROWDED)
    press("/")
    BROWSER.call("Input.insertText", text="do30")
    equal(BROWSER.each("#found"), ["11 found"])
    for key in "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter":
        press(key)
    equal(BROWSER.each("tr.matched td:first-child code"), ["do300"])
    press("Tab")
    scroll = BROWSER.evaluate("scrollY")
    press("Enter")
    assert scroll > 5000 and has_focus("h1") and is_on_screen("h1")
    equal(BROWSER.each("h1"), ["Outer"])
    BROWSER.evaluate("new Promise(done => { onhashchange = () => done(); history.back() })")
    equal(BROWSER.evaluate("scrollY"), scroll)
    assert has_focus("tr.matched a")


def test_a_phone_needs_no_scrolling_sideways():
    BROWSER.call("Emulation.setDeviceMetricsOverride", width=390, height=700, deviceScaleFactor=1,
                 mobile=True)
    try:
        open_page(SCHEMA + CROWDED)
        for name in "Captain", "Raft", "Rock":
            BROWSER.evaluate("scrollTo(5000, 50000)")
            BROWSER.follow(name)
            assert is_on_screen("h1"), name
            equal(BROWSER.evaluate("document.documentElement.scrollWidth"), 390)
            assert not any(BROWSER.each(".scroller", "node.scrollWidth > node.clientWidth"))
        BROWSER.search("orders")
        press("Enter")
        assert is_on_screen(".matched [data-head=Field]")
        assert is_on_screen(".matched [data-head=Default]")
    finally:
        BROWSER.call("Emulation.clearDeviceMetricsOverride")


def test_what_clients_may_call():
    text = """\
@component Rope { @method pull(times: u8 @range(1, 3)) @cell @exposed(viewers) }
@entity Bell { Rope, @method toll() @client, @method buy() -> u32 @base @exposed }
@entity Alarm(Bell) { @method reset() @base }
"""
    open_page(text)
    BROWSER.evaluate("new Promise(done => { onhashchange = () => done(); location = '#:calls' })")
    equal([line[:4] for line in rows("calls")],
          [["Rope.pull", "Bell", "times: u8 @range(1, 3)", "viewers"],
           ["buy", "Bell", "-> u32", "owner"]])
    printed = entdef("report", "game.def").stdout.partition("What clients may call\n")[2]
    equal([line.split()[0] for line in printed.split("\n\n")[0].splitlines()],
          ["method", "Rope.pull", "buy"])


def test_prefabs_show_where_they_differ():
    same = ", ".join(map(str, range(300)))
    open_page(f"""
@levels Near {{ near(5) }}
@levels Far {{ near(50) }}
@entity Map @levels(Near) {{ at: vec2 @position @all_clients, cells: list<u16> = [{same}] }}
@entity A(Map) @levels(Far) {{ cells = [7, {same}, 111, {same}] }}
@entity B(Map) @global {{ cells = [7, {same}, 222, {same}] }}
""")
    BROWSER.follow("A")
    _, a, b = rows("prefabs")
    assert ", 299, 111, 0" in a[1] and ", 299, 222, 0" in b[1] and len(a[1]) < 100
    equal([a[2], b[2]], ["Far: near 50", "Near: near 5"])
    equal([a[3], b[3]], ["other clients in range", "other clients anywhere in its space"])


def test_a_capture_is_charted():
    schema, capture = (ROOT / "tests/designer/captures" / name
                       for name in ["version1.def", "version1.cap"])
    totals = json.loads(entdef("dump", schema, capture, "--totals", "--format", "json").stdout)
    entdef("report", schema, "--capture", capture, "-o", "page.html")
    BROWSER.open("page.html")
    charted = BROWSER.evaluate("JSON.parse(data.textContent).summary.traffic")
    listed = totals["totals"]["properties"]
    assert len(listed) > 2 and len(charted["all"]["bits"]) > 10
    equal([sum(each["bits"]) / 8 for each in charted["fields"]], [each["bytes"] for each in listed])
    equal([line[0] for line in rows("traffic")[:-1]], [each["name"] for each in listed])
    assert abs(sum(float(line[5].rstrip("%")) for line in rows("traffic")) - 100) < 1
    assert all(BROWSER.each("#traffic svg", "node.getBBox().height > 0"))
    printed = entdef("report", schema, "--capture", capture).stdout.partition("cost most")[2]
    equal(printed.splitlines()[2].split()[0], listed[0]["name"])
    assert "another schema" in entdef("report", write("a.def", SCHEMA), "--capture", capture,
                                      status=1).stderr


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
