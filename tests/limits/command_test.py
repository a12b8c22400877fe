"""Input past a limit is refused by name, and input below the limits costs in proportion.

Nothing here reads a clock. Each run is held to a peak of memory, and to a ration of processor time
that is many times what it needs, yet far less than the input would take if it were expanded, or if
its cost were quadratic.
"""

import json
import os
import resource
import subprocess
from pathlib import Path

from harness import ENTDEF, main, read, write

MOST_SECONDS = 60
MOST_MIB = 1536  # AddressSanitizer more than doubles what a run takes
TOO_LARGE = "limit of 1 GiB of memory"
SEEN = " @all_clients @persistent"


def each(text, count, between="\n"):
    """Copies of the text, in which % is the copy's number from one, and ^ the number before."""
    return between.join(text.replace("%", str(i + 1)).replace("^", str(i)) for i in range(count))


def ration():
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def bounded(*words, status=0, given=os.devnull):
    """Runs entdef, and returns its errors."""
    sanitizer = (f"hard_rss_limit_mb={2 * MOST_MIB}:malloc_context_size=0:quarantine_size_mb=1"
                 ":detect_stack_use_after_return=0")
    with open(given) as source, open("errors", "w") as errors:
        child = subprocess.Popen([ENTDEF, *words], stdin=source, stdout=subprocess.DEVNULL,
                                 stderr=errors, preexec_fn=ration,
                                 env={**os.environ, "ASAN_OPTIONS": sanitizer})
        _, ending, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(ending)
    assert child.returncode == status, f"{words} gave {child.returncode}: {read('errors')[:500]}"
    assert usage.ru_maxrss <= MOST_MIB << 10, f"{words} took {usage.ru_maxrss >> 10} MiB"
    return [line for line in read("errors").splitlines() if "error: " in line]


def refused(text, phrase):
    errors = bounded("check", write("game.def", text), status=1)
    assert len(errors) == 1 and phrase in errors[0], errors[:3]


def write_tree(entity, types=""):
    write("tree/entities.xml", "<root><Hero/></root>")
    write("tree/entity_defs/types.xml", f"<root>{types}</root>")
    write("tree/entity_defs/Hero.def", entity)
    return "import", "tree", "-o", "game.def", "--skip-missing"


# ---- A few lines that stand for a great deal ----

DOUBLED_STRUCT = "@struct S0 { a: u8 = 1 }\n" + each("@struct S% { a: S^, b: S^ }", 20)
DOUBLED_LIST = "@const C0 = 1 @alias L0 = u8\n" + each(
    "@const C% = [C^, C^] @alias L% = list<L^>", 20)


def test_one_type_or_value_that_expands():
    refused("@entity E { a: " + "array<" * 60 + "u8" + ", 16777216>" * 60 + " }", "(1 MiB)")
    refused(DOUBLED_STRUCT + each("@struct S2% { a: S2^, b: S2^ }", 9), "(1 MiB)")
    refused(DOUBLED_LIST + "@entity E { a: list<L20> = [C20, C20, C20] }", "4194304 values")


def test_a_large_default_that_is_used_many_times():
    refused(DOUBLED_STRUCT + each("@entity E% { a: S20 }", 100), TOO_LARGE)
    refused(f"@const C = '{'a' * 500000}' @entity E {{ {each('f%: str = C', 4000)} }}", TOO_LARGE)
    refused(f"@entity E {{ a: str = '{'a' * 500000}', b: u32 }}"
            + each("@entity P%(E) { b = % }", 4000), TOO_LARGE)
    refused(f"@component C {{\n## {'word ' * 100000}\na: u8 }}" + each("@entity E% { C }", 4000),
            TOO_LARGE)
    refused(f"@component C {{ @method m({each('a%: u8', 4000, ',')}) @client }}"
            + each("@entity E% { C }", 4000), TOO_LARGE)


def test_a_constant_that_is_built_for_many_types():
    refused(f"@struct S {{ {each('f%: u8', 4000)} }} @const C = [{'S(1), ' * 200}]"
            + each("@struct T% { a: optional<list<S, 1000%>> = C }", 999), TOO_LARGE)


def test_fields_behind_many_long_names():
    name = "x" * 200
    for kind in ["@entity", "@component"]:
        refused(f"{kind} {name}0 {{ {each('f%: u8', 4000)} }}"
                + each(f"{kind} {name}%({name}^) {{ a%: u8 }}", 60), TOO_LARGE)


def test_large_blocks_that_are_used_many_times():
    refused(each("@entity E% { a: str<1000000> }", 2000), TOO_LARGE)
    refused("@entity E { a: str<1000000>, b: u32 }" + each("@entity P%(E) { b = % }", 2000),
            TOO_LARGE)
    refused("@const C = [none, none, none, none]"
            f"@entity E {{ a: list<list<optional<str<1000000>>>> = [{'C, ' * 2000}] }}", TOO_LARGE)


def test_types_that_share_their_parts():
    write("game.def", "@alias V0 = u8 @alias S0 = u8 @alias D0 = u8"
          + each(" @variant V% { a: V^, b: V^, c: V^ } @struct D% { a: D^ }", 60)
          + each(" @struct S% { a: list<S^, 2>, b: list<S^, 2> }", 30)
          + f"@entity E {{ v: V60{SEEN}, s: S30{SEEN}, d: D60{SEEN} }}")
    for words in [["gen", "-o", "out"], ["report", "-o", "page.html"], ["diff", "game.def"]]:
        bounded(*words, "game.def")


def test_xml_that_expands():
    entities = "<!ENTITY e0 'ha'>" + each("<!ENTITY e% '&e^;&e^;&e^;'>", 40)
    words = write_tree(f"<!DOCTYPE root [{entities}]><root>&e40;</root>")
    assert "entity declarations are refused" in bounded(*words, status=1)[0]
    pair = "<Properties><a><Type>T^</Type></a><b><Type>T^</Type></b></Properties>"
    write_tree("<root/>", "<T0>UINT8</T0>" + each(f"<T%>FIXED_DICT{pair}</T%>", 60))
    assert "(1 MiB)" in bounded(*words, status=1)[0]

    def uses(number):
        names = "".join(f"<Interface>{side}{number}</Interface>" for side in "AB")
        return f"<root><Interfaces>{names}</Interfaces></root>"
    write_tree(uses(0))
    for last, status in [(60, 0), (70, 1)]:
        for number in range(last + 1):
            for side in "AB":
                write(f"tree/entity_defs/interfaces/{side}{number}.def",
                      uses(number + 1) if number < last else "<root/>")
        errors = bounded(*words, status=status)
    assert "limit of 64 levels" in errors[0]


def test_xml_that_is_inherited_many_times():
    fields = each("<a%><Type>UINT8</Type></a%>", 4000)
    words = write_tree("<root/>", f"<B>FIXED_DICT<Properties>{fields}</Properties></B>"
                       + each("<T%>FIXED_DICT<Parent>B</Parent></T%>", 20000))
    errors = bounded(*words, "--dialect", "bigworld", status=1)
    assert "524288 properties, methods and fields in all" in errors[0]
    slots = each("<s%><Type>C</Type></s%>", 4000)
    words = write_tree(f"<root><Components>{slots}</Components></root>")
    write("tree/entity_defs/components/C.def", "<root><Properties>"
          + each("<a%><Type>INT8</Type><Flags>BASE</Flags></a%>", 4000) + "</Properties></root>")
    assert "524288 properties, methods and fields in all" in bounded(*words, status=1)[0]


def test_xml_defaults_that_expand():
    def errors(types, properties=""):
        words = write_tree(f"<root><Properties>{properties}</Properties></root>", types)
        return bounded(*words, "--dialect", "bigworld", status=1)
    long = f"<T>STRING<Default>{'x' * 1000000}</Default></T>"
    assert "bytes of defaults" in errors(long + "<U>ARRAY<of>T</of><size>9999</size></U>")[0]
    assert "bytes of defaults" in errors(
        long + "<U>ARRAY<of>T</of><size>9</size></U>"
        f"<V>ARRAY<of>U</of><Default>{'<i/>' * 9999}</Default></V>")[0]
    assert "limit of 64 MiB" in errors(
        long, each("<a%><Type>T</Type><Flags>BASE</Flags></a%>", 4000))[0]


# ---- Long files, which must be refused before all of their tree is built ----

def test_a_file_far_past_a_limit():
    refused("@entity E {}" * 5000000, "limit of 65535 entity types")
    refused("@entity E {" + "a: u8," * 10000000 + "}", "limit of 4096 properties")
    refused("@enum E {" + "a," * 30000000 + "}", "limit of 65535 members")
    refused("@entity E { a: list<u8> = [" + "1," * 30000000 + "] }", "limit of 2097152 written")
    refused("@const C = " + "[" * 60000000, "limit of 64 levels")
    os.truncate(write("game.def", ""), (64 << 20) + 1)
    assert "limit of 64 MiB" in bounded("check", "game.def", status=1)[0]
    for body in "<a/>" * 15000000, "<!--a-->" * 600000, "&" * 600000, f"<a {'b=c ' * 600000}/>":
        errors = bounded(*write_tree(f"<root>{body}</root>"), status=1)
        assert len(errors) == 1 and "524288 XML elements" in errors[0], errors[:3]


def test_many_parts_that_are_each_within_their_limits():
    refused(each("@const C% = [" + "1," * 1000000 + "]", 30), "limit of 2097152 written")
    refused(("@enum E {" + "a," * 60000 + "}") * 500, "limit of 524288 fields")
    refused("@const C = 1\n" * 4000000, "limit of 131072 declarations")
    refused(each("@alias A% = " + "list<" * 60 + "str<%>" + ">" * 60, 2200), "131072 types")


def test_the_totals_run_over_all_files():
    write("more.def", each("@const D% = 1", 70000))
    refused("@import 'more.def'\n" + each("@const C% = 1", 70000), "limit of 131072 declarations")


def test_many_errors_before_a_long_gap():
    text = "@entity E {\n" + "a: u8 = [\n:\n" * 450 + "#\n" * 10000000 + "}"
    assert bounded("check", write("game.def", text), status=1)


# ---- Below the limits ----

def test_the_memory_limit_is_what_the_manual_says():
    """Each entity takes a block of 1,000,001 bytes and one value, so 1,073 fit in 1 GiB."""
    bounded("check", write("game.def", each("@entity E% { a: str<1000000> }", 1073)))
    refused(each("@entity E% { a: str<1000000> }", 1074), TOO_LARGE)


def test_prefabs_share_what_is_their_parents():
    name = "x" * 200
    bounded("check", write("game.def", f"@entity E {{ {each(f'{name}%: u8{SEEN}', 4000)} }}"
                           + each("@entity P%(E) {}", 2000)))


def test_a_prefab_costs_only_what_it_sets():
    """With this many parents to ask, a pass over every field of every prefab takes minutes."""
    write("game.def", f"@entity P0 {{ {each(f'f%: u8{SEEN}', 4096)} }}"
          + each("@entity P%(P^) { f1 = % }", 63) + each("@entity Q%(P63) { f2 = 1 }", 24000))
    bounded("check", "game.def")


def test_documentation_after_each_of_many_attributes():
    bounded("check", write("game.def", "@entity E" + each(" @was(A%) ## Words.", 40000) + "\n{}"))


def edit(texts):
    """Opens each file in the language server, and asks for the last one's outline."""
    documents = [{"uri": Path(path).resolve().as_uri(), "text": texts[path]} for path in texts]
    messages = [{"id": 1, "method": "initialize"},
                *({"method": "textDocument/didOpen", "params": {"textDocument": document}}
                  for document in documents),
                {"id": 2, "method": "textDocument/documentSymbol",
                 "params": {"textDocument": {"uri": documents[-1]["uri"]}}},
                {"id": 3, "method": "shutdown"}]
    bounded("lsp", given=write("session", "".join(
        f"Content-Length: {len(body)}\r\n\r\n{body}" for body in map(json.dumps, messages))))


def test_an_editor_on_one_long_line():
    edit({"game.def": each("@entity E% { a: Gone% }", 10000, " " * 100)})


def test_an_editor_with_many_files_open():
    write("world.def", each('@import "part%.def"', 2000))
    edit({write(f"part{i + 1}.def", ""): f"@entity E{i} {{}}" for i in range(2000)})


def test_a_diff_of_long_schemas():
    entries = each("'k%': 1", 50000, ",")
    shared = f"@enum N {{ {each('m%', 5000)} }} @entity M {{ a: map<str, u8> = {{ {entries} }} }}"
    write("old.def", shared + each(f"@entity A% {{ a: N{SEEN} }}", 5000))
    write("new.def", shared + each(f"@entity B% @was(A%) {{ a: N{SEEN} }}", 5000))
    bounded("diff", "old.def", "new.def")


def test_a_diff_of_many_renames():
    def schema(members, fields):
        return (f"@enum N {{ {each(members, 30000)} }} @entity E {{ {each(fields + SEEN, 4096)} }}"
                + each("@struct S% { a: N }", 2000) + f"@entity U {{ {each('u%: S%', 2000)} }}")
    bounded("diff", write("old.def", schema("m%", "f%: N")),
            write("new.def", schema("n% @was(m%)", "g%: N @was(f%)")))


def test_a_diff_of_too_many_fields():
    write("game.def", f"@entity E {{ {each('f%: u8', 4096)} }}" + each("@entity P%(E) {}", 1024))
    errors = bounded("diff", "game.def", "game.def", status=1)
    assert len(errors) == 1 and "diff's limit of 4194304" in errors[0]


def test_an_import_that_leaves_much_out():
    members = each("<a%><Type>Gone%</Type><Flags>BASE</Flags></a%>", 20000)
    bounded(*write_tree(f"<root><Properties>{members}</Properties></root>"))


def test_an_import_with_many_sections():
    bounded(*write_tree(f"<root>{'<a/>' * 100000}{'<BaseMethods/>' * 100000}</root>"))


def test_a_scene_with_many_misspelt_types():
    name = "AnEntityWithAFairlyLongName"
    write("scene.json", "[" + each(f'{{"entity": "/%", "type": "{name}%x"}}', 1000, ",") + "]")
    errors = bounded("scene", write("game.def", each(f"@entity {name}% {{}}", 20000)),
                     "scene.json", status=1)
    assert len(errors) >= 1000


def scene_of(values):
    return write("scene.json", f'[{{"entity": "/a", "type": "E", "serialized": {values}}}]')


def test_a_scene_with_too_many_values():
    for kind, value in [("list<u8>", "[" + "0," * 20000000 + "0]"),
                        ("map<u32, u8>", "{" + '"0":0,' * 1100000 + '"0":0}')]:
        errors = bounded("scene", write("game.def", f"@entity E {{ v: {kind} }}"),
                         scene_of(f'{{"v": {value}}}'), status=1)
        assert "more than 2097152 keys and values" in errors[0]


def test_a_scene_that_uses_long_lists_of_names():
    write("game.def", f"@enum N: u16 {{ {each('n% @was(m%)', 65535)} }} @entity E {{ v: list<N> }}")
    bounded("scene", "game.def", scene_of('{"v": [' + each('"m%"', 65535, ",") + "]}"))
    write("scene.json", "[" + each(
        '{"entity": "/%", "type": "E", "serialized": {"v": ["no%"]}}', 1000, ",") + "]")
    assert len(bounded("scene", "game.def", "scene.json", status=1)) >= 1000


main(globals())
