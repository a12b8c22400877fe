"""Trees as people save them, and trees that must be refused.

usage: input.py ENTDEF
"""
import re
import shutil

from harness import TREES, Imported, entdef, equal, holds, prop, refused, run, write_tree


def sample(words):
    return (f"<root>\n<Properties>\n<!-- {words} -->\n"
            + prop("name", "UNICODE", more=f"<Default>{words}</Default>")
            + "</Properties>\n</root>\n")


def imported(scratch, contents):
    return Imported(write_tree(scratch, ["A"], {"A.def": contents}), scratch)


def test_encodings_and_line_ends(scratch):
    for words, encodings in [("角色的名字", ["utf-8-sig", "utf-16", "utf-16-be", "gbk"]),
                             ("Имя героя для всех", ["cp1251"]), ("Müller café", ["cp1252"])]:
        text = sample(words)
        clean = imported(scratch, text.encode()).text
        holds(clean, f'  # {words}\n  name: str = "{words}" @base,\n')
        for encoding in encodings:
            equal(imported(scratch, text.replace("\n", "\r\n").encode(encoding)).text, clean)
    equal(imported(scratch, text.replace("\n", "\r").encode()).text, clean)


def test_a_guessed_encoding_is_reported(scratch):
    holds(imported(scratch, sample("名字").encode("gbk")).messages,
          "A.def:3:6: warning: the file is not UTF-8, and was read as GBK")


def test_a_file_in_no_known_encoding_is_refused(scratch):
    for contents, message in [
            (sample("??").encode().replace(b"??", b"\x81 \x98"), "A.def:3:6: error: this is not "
             "valid UTF-8, GBK, Windows-1251 or Windows-1252"),
            (sample("\ud83d").encode("utf-16", "surrogatepass"),
             "A.def:3:6: error: this is not valid UTF-16LE")]:
        holds(refused(write_tree(scratch, ["A"], {"A.def": contents}), scratch), message)


def test_declarations(scratch):
    text = sample("名前")
    clean = imported(scratch, text.encode()).text
    for start, encoding in [('<?xml version="1.0" charset="UTF-8"?>', "utf-8"),
                            ('\n<?xml version="1.0" encoding="GB2312"?>\n', "utf-8"),
                            ("<?xml version='1.0' encoding='Shift_JIS'?>", "shift_jis"),
                            ("<!DOCTYPE root>", "utf-8")]:
        equal(imported(scratch, (start + text).encode(encoding)).text, clean)


def test_what_the_engines_forgive(scratch):
    result = imported(scratch, (
        "<root note=bare other='a&b'>\n<Properties>\n<!--- one -- two \x01 <three> --->\n"
        + prop("a", "STRING", more="<Default>R&D > &nbsp; &#65;</Default><Odd/>")
        + prop("b", "\u3000STRING\xa0", more="<Default><![CDATA[<b>]]></Default>")
        + "<!- slip ->\n</Properties>\n</root>\n<second/>\x1a").encode())
    holds(result.text, "# - one -- two <three> -\n", 'a: str = "R&D > &nbsp; A" @base,',
          'b: str = "<b>" @base,')
    holds(result.messages, "A.def:4:80: warning: <Odd> has no equivalent",
          "A.def:6:1: warning: this is neither a comment nor a tag",
          "A.def:9:1: warning: what follows the root element is ignored",
          "A.def:1:2: warning: the attribute 'note' has no equivalent")


def test_any_folder_of_the_tree_in_any_case(scratch):
    clean = Imported("kbengine", scratch).text
    for folder in "kbengine/scripts", "kbengine/scripts/entity_defs/", TREES / "kbengine":
        equal(Imported(folder, scratch).text, clean)
    copy = shutil.copytree(TREES / "kbengine", scratch / "copy")
    for path in sorted(copy.rglob("*"), reverse=True):
        path.rename(path.with_name(path.name.upper()))
    equal(Imported(copy, scratch).text, clean)


def test_three_hundred_of_a_kind_are_one_message(scratch):
    tree = write_tree(scratch, ["A"], {"A.def": "<Properties>" + "".join(
        prop(f"p{i}", more="<Editable>true</Editable>") for i in range(300)) + "</Properties>",
        "../cell/Other.py": b""})
    messages = Imported(tree, scratch).messages
    equal(messages.count("warning:"), 1)
    holds(messages, "300 places; also at A.def:2, ", "A.def:12 and 288 more",
          "wrote 1 entity, 300 properties and 0 methods\n")
    holds(Imported(tree, scratch, "--all-warnings").messages, "A.def:299, A.def:300\n")


def test_every_missing_thing_is_named(scratch):
    errors = refused("missing", scratch)
    holds(errors, "entities.xml:3:4: error: missing entity 'Horse'",
          "Cart.def:2:12: error: missing entity 'Vehicle'",
          "Cart.def:3:28: error: missing interface 'Wheeled'",
          "Cart.def:4:30: error: missing component 'Lamp'",
          "types.xml:2:21: error: unknown type 'SACK'",
          "Cart.def:7:21: error: unknown type 'BOOL'", "also at Cart.def:13",
          "Cart.def:8:43: error: unknown flag 'EVERYONE'",
          "Cart.def:9:6: error: the property has no <Flags>", "--skip-missing")
    equal(errors.count("error:"), 8)


def test_a_missing_entity_list(scratch):
    tree = write_tree(scratch, [], {"A.def": "", "B.def": ""})
    (tree / "entities.xml").unlink()
    holds(refused(tree, scratch), "missing entity list")
    equal(sorted(Imported(tree, scratch, "--skip-missing").entities()), ["A", "B"])


def test_broken_xml_in_every_file(scratch):
    tree = write_tree(scratch, "ABCDE", {
        "A.def": b"<root>\n<Properties>\n</root>", "B.def": b"<root>\n<Properties>\n",
        "C.def": b"", "D.def": b"<root>\n<!-- open\n</root>", "E.def": b"\x45\x4e\xa1\x62\x00"})
    holds(refused(tree, scratch, "--skip-missing"),
          "A.def:3:3: error: broken XML: mismatched tag; <Properties> of line 2 is still open",
          "B.def:2:2: error: broken XML: the file ends before <Properties> is closed",
          "C.def:1:1: error: broken XML: no element found",
          "D.def:2:1: error: broken XML: unclosed token", "E.def' is BigWorld's packed XML")


def test_entity_expansion_is_refused(scratch):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    text = f'<!DOCTYPE root [<!ENTITY e0 "x">{entities}]><root>&e12;</root>'
    holds(refused(write_tree(scratch, ["A"], {"A.def": text.encode()}), scratch),
          "error: XML entity declarations are refused")


def test_a_dtd_gives_no_defaults(scratch):
    text = b'<!DOCTYPE root [<!ELEMENT root ANY>%s]><root/>'
    holds(imported(scratch, text % b"").text, "@entity A {}")
    errors = refused(write_tree(scratch, ["A"], {
        "A.def": text % b'<!ATTLIST root hasClient CDATA "true" b CDATA "c">'}), scratch)
    equal(errors.count("error: XML attribute declarations are refused"), 1)


def test_text_that_expat_gives_in_pieces(scratch):
    default = "\r\n \u3000<![CDATA[ ]]>é&amp;]]>\r\n]]]&#32;é\xa0 \r\n"
    result = imported(scratch, "<Properties><!--\0 é\r\n\0b\u3000-->"
                      + prop("a", "UNICODE", more=f"<Default>{default}</Default><Odd/>")
                      + "</Properties>")
    holds(result.text, '  # é\n  # b\n', '  # ]]] é\n  a: str = "é&]]> ]]] é" @base,')
    holds(result.messages, "A.def:5:12: warning: <Odd>")


def test_depth_is_limited(scratch):
    chain = {f"E{i}.def": f"<Parent>E{i + 1}</Parent>" for i in range(100)} | {"E100.def": ""}
    aliases = [f"<T{i}>ARRAY<of>T{i + 1}</of></T{i}>" for i in range(5000)]
    aliases.append("<T5000>INT8</T5000>")
    for listed, files, what in [
        (["A"], {"A.def": "<a>" * 100000}, "XML nesting"),
        (["E0"], chain, "inheritance"),
        ([f"E{100 - i}" for i in range(101)], chain, "inheritance"),
        ([], {"types.xml": "".join(aliases)}, "type nesting"),
        ([], {"types.xml": "".join(reversed(aliases))}, "type nesting"),
    ]:
        holds(refused(write_tree(scratch, listed, files), scratch),
              f"error: {what} is over the limit of 64 levels")


def test_a_deep_default_is_left_out(scratch):
    deep = prop("a", "ARRAY<of>INT8</of>", more=f"<Default>{'[' * 100000}</Default>")
    holds(imported(scratch, f"<Properties>{deep}</Properties>").messages,
          "the default is not a plain Python literal")


def test_python_literals(scratch):
    cases = [("UNICODE", r"['a\n\\\'', u'\xe9\u540d\x01']", r""" = ["a\n\\'", "é名\x01"]"""),
             ("BLOB", r"[b'\xff\x41', 'é']", r' = ["\xffA", "é"]'),
             ("UNICODE", r"[b'\xff']", ' = [""]'), ("UNICODE", r"['\ud800']", ""),
             ("BLOB", r"[b'\u0041']", ""), ("UNICODE", r"['\x4']", ""), ("UNICODE", "['a\\", ""),
             ("VECTOR2", "[(1, 2.5)]", " = [(1, 2.5)]")]
    result = imported(scratch, "<Properties>" + "".join(
        prop(f"p{i}", f"ARRAY<of>{item}</of>", more=f"<Default>{written}</Default>")
        for i, (item, written, _) in enumerate(cases)) + "</Properties>")
    equal(re.findall(r"p\d: list<\w+>(.*) @base", result.text), [case[2] for case in cases])


def test_slips_are_reported_and_the_rest_is_imported(scratch):
    fields = "<a><Type>INT8</Type></a><a><Type>INT16</Type></a><b/>"
    slot = "<s><Type>C</Type></s>"
    result = Imported(write_tree(scratch, "AA", {
        "types.xml": f"<D>FIXED_DICT<Properties>{fields}</Properties></D><L>ARRAY</L>",
        "components/C.def": "",
        "A.def": f"<Components>{slot}{slot}</Components><Properties><bare/>"
        + prop("名", more="<Utype>65536</Utype><Index>YES</Index>")
        + prop("d", "D", more="<Persistent>true</Persistent><Index>INDEX</Index>"
               "<Default>{'a': 2, 'z': 1}</Default>")
        + prop("f", "FLOAT", more="<Default>1.5x</Default>") + "</Properties>"}),
        scratch, "--skip-missing")
    holds(result.text, "@struct D {\n  a: i8,\n}", "  s: C,\n\n", "u540d: i32 @base,",
          "d: D = D(a=2) @base @persistent,", "f: f32 = 1.5 @base,")
    holds(result.messages, "entity is listed twice", "field is defined twice", "ARRAY needs <of>",
          "field has no <Type>", "slot is defined twice", "property has no <Type>",
          "<Utype> is not 1 to 65535", "<Index> is not UNIQUE or INDEX", "cannot have an index",
          "unknown or repeated field", "leading number of a float")


def test_cycles_are_errors(scratch):
    uses = "<Interfaces><Interface>{}</Interface></Interfaces>".format
    tree = write_tree(scratch, ["A"], {
        "A.def": "<Parent>B</Parent>" + uses("I"), "B.def": "<Parent>A</Parent>",
        "interfaces/I.def": uses("J"), "interfaces/J.def": uses("I"),
        "types.xml": "<T>ARRAY<of>U</of></T><U>T</U>"})
    holds(refused(tree, scratch, "--skip-missing"),
          "B.def:1:15: error: cycle: entity 'A' leads back to itself through 'B'",
          "error: cycle: interface 'I' leads back to itself through 'J'",
          "error: cycle: type 'T' holds itself")


def test_what_no_schema_can_hold_is_blamed_on_the_xml(scratch):
    many = "".join(prop(f"p{i}") for i in range(4096))
    errors = refused(write_tree(scratch, ["A"], {
        "A.def": f"<Parent>B</Parent><Properties>{prop('last')}</Properties>",
        "B.def": f"<Properties>{many}</Properties>"}), scratch)
    holds(errors, "A.def:", "error: a schema cannot hold this: ", "4096")


def test_a_list_or_a_name_past_its_limit_is_refused_where_it_is(scratch):
    many = "<Properties>" + "".join(prop(f"p{i}") for i in range(4097)) + "</Properties>"
    holds(refused(write_tree(scratch, ["A"], {"A.def": many}), scratch),
          "A.def:4097:2: error: <Properties> passes the limit of 4096 members")
    holds(refused(write_tree(scratch, [], {"types.xml": f"<T>FIXED_DICT{many}</T>"}), scratch),
          "types.xml:1:8: error: the dict passes the limit of 4096 fields")
    holds(refused(write_tree(scratch, ["A"] * 65536, {"A.def": ""}), scratch),
          "entities.xml:1:2: error: the list passes the limit of 65535 entity types")
    holds(imported(scratch, f"<Properties>{prop('n' * 255)}</Properties>").text, "n" * 255)
    for kind, name in ("INT8", "n" * 256), ("FIXED_DICT", "n" * 254):
        holds(refused(write_tree(scratch, ["A"], {
            "A.def": f"<Properties>{prop(name, kind)}</Properties>"}), scratch),
            "error: this makes a name that is longer than the limit of 255 bytes")


def test_an_input_is_never_overwritten(scratch):
    tree = write_tree(scratch, ["A"], {"A.def": ""})
    own = tree / "entity_defs" / "A.def"
    holds(entdef("import", tree, "-o", own, status=1).stderr, "is one of the files to import")
    equal(own.read_text(), "<root></root>")


def test_wrong_folders_and_usage(scratch):
    holds(refused(scratch / "absent", scratch), "cannot open the folder")
    holds(refused(TREES, scratch), "holds several trees")
    (scratch / "empty").mkdir()
    holds(refused(scratch / "empty", scratch), "found no entities.xml and no .def files")
    holds(entdef("import", "names", "-o", scratch / "x.def", "--dialect", "unity", status=2).stderr,
          "--dialect is kbengine or bigworld")


def test_xml_given_to_the_compiler_points_to_import(scratch):
    file = "kbengine/scripts/entity_defs/Diver.def"
    holds(entdef("check", file, status=1).stderr, "entdef import")
    holds(entdef("gen", file, "-o", scratch, status=1).stderr, "entdef import")


run(globals())
