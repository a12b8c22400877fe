"""`entdef lsp`: with Neovim as the client, and then message by message."""

import json
import os
import re
import subprocess
from pathlib import Path

from tools import ENTDEF, ROOT, entdef, equal, main, read, write

MAIN = """\
@import "parts/boats.def"
@const SIZE = 4
@enum Goods { grain, spice }
@alias Cargo = list<Crate, SIZE>
@struct Crate { goods: Goods, count: u8 }
@variant Order { idle, haul: Crate }
@levels Sight { near(radius=10), far(radius=50) }
@component Hull @all_clients {
  mark: str<8> = "😀é", planks: u16 = 400 @detail(near) ## Keeps <b>water</b> out.
  leaking: bool
}
@entity Ship @levels(Sight) { Hull, spare: Hull, hold: Cargo, order: Order }
"""
BOATS = "@entity Dinghy(Ship) {\n      Hull(mark='😀é', planks=60)\n}\n"
CAPABILITIES = {"textDocument": {
    "hover": {"contentFormat": ["markdown"]},
    "completion": {"completionItemKind": {"valueSet": []}},
    "documentSymbol": {"hierarchicalDocumentSymbolSupport": True, "symbolKind": {"valueSet": []}},
    "publishDiagnostics": {"relatedInformation": True}}}


def frame(method, params, number=None):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    body = json.dumps(message if number is None else {**message, "id": number}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Session:
    """Gathers messages, then plays them all to one server."""

    def __init__(self, *options, capabilities=CAPABILITIES):
        write("main.def", MAIN)
        write("parts/boats.def", BOATS)
        self.options, self.opened = options, set()
        self.frames = [frame("initialize", {"capabilities": capabilities}, 0)]

    def type(self, path, text):
        document = {"uri": uri(path)}
        if path in self.opened:
            self.frames.append(frame("textDocument/didChange", {
                "textDocument": document, "contentChanges": [{"text": text}]}))
        else:
            self.frames.append(frame("textDocument/didOpen",
                                     {"textDocument": {**document, "text": text}}))
        self.opened.add(path)

    def ask(self, method, path, text):
        """At the | in the text."""
        self.type(path, text.replace("|", ""))
        lines = text.split("|")[0].split("\n")
        position = {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}
        self.frames.append(frame(f"textDocument/{method}", {
            "textDocument": {"uri": uri(path)}, "position": position}, len(self.frames)))

    def tell(self, method, name, number=None, **document):
        self.frames.append(frame(f"textDocument/{method}",
                                 {"textDocument": {"uri": name, **document}}, number))

    def play(self):
        ending = [frame("shutdown", None, -1), frame("exit", None)]
        done = subprocess.run([ENTDEF, "lsp", *self.options], capture_output=True,
                              input=b"".join(self.frames + ending))
        equal((done.returncode, done.stderr), (0, b""))
        bodies = re.split(rb"Content-Length: \d+\r\n\r\n", done.stdout)[1:]
        self.messages = [json.loads(body) for body in bodies]
        self.diagnostics = {each["params"]["uri"]: each["params"]["diagnostics"]
                            for each in self.messages if "method" in each}
        return [each.get("result", each.get("error")) for each in self.messages
                if "id" in each][1:-1]

    def faults(self, path):
        return [each["message"].split("\n")[0] for each in self.diagnostics[uri(path)]]


def uri(path):
    return Path(path).resolve().as_uri()


def test_with_neovim():
    write("my game é/main.def", MAIN)
    write("my game é/parts/boats.def", BOATS.replace("planks", "plank"))
    os.chdir("my game é")
    home = {f"XDG_{name}_HOME": os.getcwd() for name in ["CACHE", "CONFIG", "DATA", "STATE"]}
    path = os.path.dirname(ENTDEF) + os.pathsep + os.environ["PATH"]
    subprocess.run(["nvim", "--headless", "--clean", "-n", "-S", ROOT / "editors/neovim/entdef.lua",
                    "-S", ROOT / "tests/designer/neovim_session.lua"], timeout=500, check=True,
                   env={**os.environ, **home, "PATH": path}, stdin=subprocess.DEVNULL,
                   capture_output=True)
    seen = json.loads(read("seen.json"))
    equal(seen, {
        "opened": [["plank", "'Hull' has no field 'plank'\ndid you mean 'planks'?"]],
        "colour": "Keyword",
        "hover": "```entdef\nplanks: u16 = 400 @detail(near)\n```\n\n"
                 "Keeps \\<b\\>water\\</b\\> out.\n\n"
                 "- Seen by: owner, others within near (`@all_clients`)\n- Wire bytes: 2\n"
                 "- Size 2 in `Dinghy`, cell offset 0, client offset 0\n"
                 "- Default: 60, from `Dinghy`\n",
        "completion": "mark",
        "outline": "Dinghy",
        "formatted": ["@entity Dinghy(Ship) {", '  Hull(mark="😀é", planks=60),', "}"],
        "definition": "planks: u16 = 400 @detail(near) ## Keeps <b>water</b> out.",
    })


def test_completion_on_half_typed_lines():
    values, fields = ["SIZE", "true", "false", "none"], ["mark", "planks", "leaking"]
    cases = {
        "@entity A(|": ["Ship"],
        "@entity A(Ship) {\n  H|\n}": ["spare", "hold", "order", "Hull"],
        "@entity A(Ship) { spare.|": fields,
        "@entity A(Ship) { spare(pl|": fields + values,
        "@entity A(Ship) { order = |": ["idle", "haul"] + values,
        "@entity A(Ship) { order = haul(goods=|": ["grain", "spice"] + values,
        "@entity A(Ship) { hold = [Crate(grain, 1), |": ["Crate"] + values,
        "@entity A @levels(|": ["Sight"],
        "@entity A @|": ["@group", "@hidden", "@shown_to", "@view", "@global", "@priority",
                         "@id", "@was", "@levels"],
        "@component A(Hull) { |": fields,
        "@component A { a: u8 @detail(|": ["near", "far"],
        "@component A { a: Goods = Goods.|": ["grain", "spice"],
        "@component A { a: map<u8, u8, |": ["SIZE"],
        "@component A { a: ref<|": ["Ship"],
        "@component A { @method a(b: u8 @|": ["@range"],
        "@component A { @|": ["@method"],
        "@enum A { a, b @|": ["@was", "@fallback"],
        "@variant A { a, b: u8 @fallback(|) }": ["a", "b"],
        "@component A { b: u8, a: u8 @group(|) }": ["b", "a"],
        "@entity A @hidden(|) { Hull }": fields,
        "@component A { a: vec3 @position(|": ["xz", "xy", "xyz"],
        "@component A { @method a() @cell @exposed(|": ["viewers"],
        "@levels A { a(radius=1) @|": ["@rate"],
        "@component A { # a: |": [],
        "@component A { a: str = 'a: |": [],
    }
    session = Session()
    for text in cases:
        session.ask("completion", "parts/boats.def", text)
    equal(dict(zip(cases, ([item["label"] for item in items] for items in session.play()))), cases)


def test_every_word_that_is_offered_is_known_to_the_compiler_and_the_grammar():
    session = Session()
    session.ask("completion", "a.def", "@entity A { a: |")
    session.ask("completion", "a.def", "@entity A { a: u8 @|")
    session.ask("completion", "a.def", "@entity A { @method a() @|")
    session.ask("completion", "a.def", "@entity A @|")
    types, attributes, sides, heads = ([item["label"] for item in each] for each in session.play())
    grammar = json.loads(read(ROOT / "editors/vscode/syntaxes/entdef.tmLanguage.json"))
    rule, = (each for each in grammar["patterns"] if each.get("name") == "support.type.entdef")
    equal([name for name in types if not re.fullmatch(rule["match"], name)], [])
    members = ([f"a: {name}" for name in types] + [f"a: u8 {name}" for name in attributes]
               + [f"@method a() {name}" for name in sides])
    text = "".join(f"@entity A{at} {{ {member} }}\n" for at, member in enumerate(members))
    assert "unknown" not in entdef("check", write("a.def", text), status=1).stderr
    documented = re.findall(r"^\| `(@\w+)", read(ROOT / "docs/language.md"), re.MULTILINE)
    equal(set(documented) - {*attributes, *heads}, {"@fallback"})


def test_definitions_across_files():
    cases = {"@entity A(Sh|ip) {}": (11, 8), "@entity A(Ship) { spare.|planks = 1 }": (8, 24),
             "@entity A(Ship) { hold = [Crate(spi|ce": (2, 21), '@import "../ma|in.def"': (0, 0),
             "@struct A { a: list<u8, SIZE|> }": (1, 7), "@entity A { a: u8 @detail(f|ar)": (6, 33)}
    session = Session()
    for text in cases:
        session.ask("definition", "parts/boats.def", text)
    equal([(each["uri"], *each["range"]["start"].values()) for each in session.play()],
          [(uri("main.def"), *place) for place in cases.values()])


def test_hover_says_when_its_figures_are_old():
    session = Session()
    for text in ["@entity A(Sh|ip) {}", "@entity A(Sh|ip) { a: ", "@entity A { a: u|8 }"]:
        session.ask("hover", "parts/boats.def", text)
    valid, broken, built_in = (each["contents"]["value"] for each in session.play())
    assert "Bytes to create for others nearby: 16 to 43\n" in valid, valid
    equal(broken, valid + "\nThese figures are from before the present errors.\n")
    assert "0 to 255" in built_in


def test_unsaved_text_reaches_other_files_and_closing_clears_it():
    for closes in [False, True]:
        session = Session()
        session.ask("hover", "main.def", MAIN.replace("planks", "boards") + "|")
        if closes:
            session.tell("didClose", uri("main.def"))
        session.play()
        equal(session.faults("parts/boats.def"), [] if closes else ["'Hull' has no field 'planks'"])


def test_files_and_warnings_from_the_command_line():
    text = "@entity Tug(Ship) { a: str @all_clients }"
    write("tug.def", text)
    for options, wanted in [((), ["unknown entity 'Ship'"]),
                            (("main.def", "tug.def", "--no-warn", "unbounded"), []),
                            (("main.def", "tug.def"),
                             ["'a' goes to every client in view, and its size has no bound"])]:
        session = Session(*options)
        session.type("tug.def", text)
        session.play()
        equal(session.faults("tug.def"), wanted)


def test_every_prefix_of_a_file_and_cycles():
    text = MAIN.split("\n", 1)[1] + "@alias L = list<L>\n@entity B(B) { l: L = [x], l = B(("
    session = Session()
    methods = ["completion", "hover", "definition", "documentSymbol", "formatting"]
    for end in range(len(text) + 1):
        session.ask(methods[end % 5], "a.def", text[:end] + "|")
        session.ask("completion", "a.def", text[:end] + "|" + text[end:])
    equal([each for each in session.play() if each and "code" in each], [])


def test_an_editor_gets_only_what_it_says_it_can_show():
    text = "## a <b>\n@struct Cr|ate { n: u8, n: u8 }\n@enum E { a }\n@struct B { c: "
    answers = []
    for capabilities in {}, CAPABILITIES:
        session = Session(capabilities=capabilities)
        session.ask("hover", "a.def", text)
        session.ask("completion", "a.def", text.replace("|", "") + "|")
        session.ask("documentSymbol", "a.def", text.replace("c: ", "}"))
        answers.append((*session.play(), session.diagnostics[uri("a.def")][0]))
    (hover, items, symbols, fault), (_, rich_items, rich_symbols, rich_fault) = answers
    equal(hover["contents"], {"kind": "plaintext", "value": "@struct Crate\n\na <b>\n\n"})
    assert max(each["kind"] for each in items + symbols) <= 18
    assert min(max(each["kind"] for each in rich) for rich in (rich_items, rich_symbols)) > 18
    equal([(each["name"], each.get("containerName"), each["location"]["uri"])
           for each in symbols[:2]], [("Crate", None, uri("a.def")), ("n", "Crate", uri("a.def"))])
    equal([len(each["children"]) for each in rich_symbols], [2, 1, 0])
    assert "\na.def:2: " in fault["message"] and not fault["relatedInformation"], fault
    assert "a.def" not in rich_fault["message"] and rich_fault["relatedInformation"], rich_fault


def test_a_nul_or_half_a_pair_loses_no_edit_and_moves_no_place():
    for odd in "\0", "\ud83d", "\ude00", "\ude00\ud83d":
        session = Session()
        session.type("a.def", "@entity   Stale {}")
        session.type("a.def", f"@entity A {{ a: str = '\\\\u0000{odd}', b: Nope }}")
        session.tell("formatting", uri("a.def"), 1)
        session.type("b.def", f"{odd}@entity B {{}} ?")
        equal(session.play(), [None])
        assert session.faults("a.def")
        equal(session.diagnostics[uri("b.def")][-1]["range"]["start"],
              {"line": 0, "character": len(odd) + 13})


def test_a_byte_order_mark_is_a_character_and_is_kept():
    session = Session()
    session.ask("formatting", "a.def", "\ufeff@const A = 1\n|")
    session.ask("formatting", "a.def", "\ufeff@const  A = B|")
    clean, (edit,) = session.play()
    equal((clean, edit["newText"]), ([], "@const A = B\n"))
    equal([edit["range"][end]["character"] for end in ("start", "end")], [1, 14])
    equal(session.diagnostics[uri("a.def")][0]["range"]["start"]["character"], 13)


def test_a_uri_may_name_this_machine_or_another():
    for start, is_here in ("FILE://", True), ("file://localhost", True), ("file://far", False):
        session = Session()
        name = uri("parts/boats.def").replace("file://", start)
        session.tell("didOpen", name, text=BOATS)
        session.play()
        equal(not session.diagnostics[name], is_here)


def test_every_spelling_of_a_uri_is_one_document():
    session = Session()
    name = uri(write("é #1?.def", "@const Saved = 1"))
    session.tell("didOpen", name, text="@const Typed = 1")
    for other in name.replace("%C3%A9", "%c3%a9"), name.replace("///", "/"), name + "?a#b":
        session.tell("documentSymbol", other, 1)
    session.tell("documentSymbol", name + "%00", 1)
    *found, missing = session.play()
    equal(([each["name"] for each, in found], missing["code"]), (["Typed"] * 3, -32602))


def test_opening_a_file_under_another_spelling_keeps_its_diagnostics():
    session = Session()
    name = uri(write("é.def", "?"))
    session.ask("hover", "main.def", '@import "é.def"|')
    session.tell("didOpen", name.replace("%C3%A9", "%c3%a9"), text="?")
    session.play()
    equal([len(each["params"]["diagnostics"]) for each in session.messages
           if "method" in each and each["params"]["uri"].lower() == name.lower()], [1, 0, 1])


def test_a_file_that_is_open_by_two_paths_is_formatted_from_the_right_text():
    session = Session()
    os.symlink(write("a.def", ""), "link.def")
    names = [Path(path).absolute().as_uri() for path in ("a.def", "link.def")]
    for name, text in zip(names, ["@const  A = 1", "@const  B = 2"]):
        session.tell("didOpen", name, text=text)
    for name in names:
        session.tell("formatting", name, 1)
    equal([edit["newText"] for edit, in session.play()], ["@const A = 1\n", "@const B = 2\n"])


def test_a_file_that_is_not_open_is_read_from_the_disk():
    session = Session()
    Path("a.def").write_text("@entity Saved { a: Gone }", encoding="utf-16")
    os.mkfifo("pipe.def")
    for name in uri("a.def"), uri("pipe.def"), "a.def":
        session.tell("documentSymbol", name, 1)
    (symbol,), *refused = session.play()
    equal((symbol["name"], [each["code"] for each in refused]), ("Saved", [-32602] * 2))
    equal(session.diagnostics, {})


def test_an_unsaved_import_joins_a_file_to_its_schema():
    session = Session()
    text = "@entity Tug(Ship) {}"
    write("tug.def", text)
    session.type("main.def", MAIN + '@import "tug.def"')
    session.type("tug.def", text)
    session.play()
    equal(session.faults("tug.def"), [])


def test_an_edit_reaches_each_schema_that_has_the_file():
    session = Session()
    write("parts/shared.def", "")
    for path in "a.def", "b.def":
        session.type(path, '@import "parts/shared.def" @entity A { a: u8 = N }')
    session.ask("hover", "parts/shared.def", "@const N = 1|")
    session.ask("hover", "parts/shared.def", "@const M = 1|")
    session.play()
    equal([len(session.faults(path)) for path in ("a.def", "b.def")], [1, 1])


def test_hover_is_in_the_format_that_the_editor_prefers():
    for kinds in ["plaintext", "markdown"], ["other", "markdown", "plaintext"]:
        session = Session(capabilities={"textDocument": {"hover": {"contentFormat": kinds}}})
        session.ask("hover", "a.def", "@const |A = 1")
        equal(session.play()[0]["contents"]["kind"], kinds[-2])


def test_the_order_of_a_session():
    session = Session()
    session.frames[:0] = [frame("shutdown", None, "early"), frame("textDocument/didOpen", {
        "textDocument": {"uri": uri("a.def"), "text": "?"}})]
    session.frames += [frame("initialize", {}, 2 ** 31 - 1), frame("$/cancelRequest", {"id": 2}),
                       frame("$/other", {}, 2), frame("shutdown", None, [3]),
                       frame("shutdown", None, 4)]
    session.play()
    equal([(each["id"], each.get("error", {}).get("code")) for each in session.messages],
          [("early", -32002), (0, None), (2 ** 31 - 1, -32600), (2, -32601), (None, -32600),
           (4, None), (-1, -32600)])


def test_bad_messages_get_errors_and_the_session_goes_on():
    session = Session()
    session.frames += [b"Content-Length: 3\r\n\r\n{no", b"content-length: 2\n\n[]",
                       frame("no/such", {}, 1), frame("textDocument/hover", [], 2),
                       frame("textDocument/didOpen", {"textDocument": {"uri": 7}})]
    equal([each["code"] for each in session.play()], [-32700, -32600, -32601, -32602])
    for data, words in [(b"hello\n\n", b"Content-Length"), (b"Content-Length: 9\n\n{", b"middle"),
                        (b"Content-Length: -1\n\n", b"256 MiB"), (frame("exit", None), b"")]:
        done = subprocess.run([ENTDEF, "lsp"], input=data, capture_output=True)
        assert done.returncode == 1 and words in done.stderr, done


main(globals())
