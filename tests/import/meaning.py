"""What imported schemas mean, read through `entdef describe`.

usage: meaning.py ENTDEF
"""
import random

from harness import Imported, equal, holds, prop, refused, run, write_tree


def column(entity, key, *names):
    values = {field["name"]: field.get(key) for field in entity["fields"]}
    return [values[name] for name in names]


def levels(entity):
    return [(level["name"], level["radius"], level["hysteresis"]) for level in entity["levels"]]


def methods(entity):
    return [(method["name"], method["side"], method["exposed"]) for method in entity["methods"]]


def test_kbengine_types_and_audiences(scratch):
    diver = Imported("kbengine", scratch).entities()["Diver"]
    names = [f"a{i}" for i in range(1, 9)]
    equal(column(diver, "type", *names), "i8 i16 i32 i64 u8 u16 u32 u64".split())
    equal(column(diver, "audience", *names),
          ["cell_private", "cell_public", "own_client", "cell_public_and_own", "other_clients",
           "all_clients", "base", "base_and_client"])
    equal(column(diver, "type", "login", "boat", "chart"), ["str", "ref", "list<list<i16>>"])
    equal(column(diver, "utype", "login", "Named.name"), [4100, 4001])
    equal(column(diver, "audience", "score", "DiverExtra.score"), ["base", "cell_private"])


def test_kbengine_structure(scratch):
    entities = Imported("kbengine", scratch).entities()
    diver = entities["Diver"]
    equal(sorted(entities), ["Diver", "Harbour", "Reef", "Shark", "Swimmer"])
    equal(diver["parent"], "Swimmer")
    equal(column(diver, "default", "speed", "Fighting.hp", "spareTank.air"), [1.5, 100, 200])
    equal(column(diver, "persistent", "mainTank.air", "mainTank.wear", "spareTank.air",
                 "spareTank.wear", "login", "rank"), [True, True, False, False, True, False])
    equal([method for method in methods(diver) if method[0] == "surface"],
          [("surface", "base", True), ("surface", "cell", False), ("surface", "client", False)])
    equal(column(diver, "audience", "Transform.position"), ["all_clients"])
    equal(column(entities["Reef"], "audience", "ServerTransform.position"), ["cell_public"])


def test_kbengine_radii_accumulate(scratch):
    entities = Imported("kbengine", scratch).entities()
    equal(levels(entities["Diver"]), [("NEAR", 25, 5), ("MEDIUM", 80, 7), ("FAR", 162, 10)])
    equal(column(entities["Diver"], "detail", "a3", "a5", "a6", "Named.name", "speed"),
          [None, "NEAR", "FAR", "MEDIUM", "FAR"])
    equal(levels(entities["Shark"])[0], ("NEAR", 1000000, 0))


def test_kbengine_defaults(scratch):
    harbour = Imported("kbengine", scratch).entities()["Harbour"]
    expected = {
        "blank": 0, "yes": 0, "no": 0, "hex": 0, "cut": 2, "wrapped": 255, "tide": 0.5,
        "commas": [1, 2.5, -3], "bare": [4, 5], "spaces": [0, 0, 0], "single": [0, 0, 0, 0],
        "title": "Port & 港 \\ ??/", "quoted": '"pier"', "nothing": "None",
        "berths": [], "zeroed": [], "braced": [],
        "best": {"kind": 3, "label": "coin", "wet": 1}, "plain": {"kind": 0, "label": "", "wet": 0},
    }
    equal(dict(zip(expected, column(harbour, "default", *expected))), expected)
    equal(int(*column(harbour, "default", "lowest")), -2 ** 63)
    equal(column(harbour, "type", "seal", "ledger", "guests", "fees", "berths"),
          ["bytes"] * 4 + ["list<i8>"])


def defaults(scratch, cases, *options):
    """Checks (type, written, read) triples, and returns the import's messages."""
    properties = "".join(prop(f"p{index}", kind, more=f"<Default>{written}</Default>")
                         for index, (kind, written, _) in enumerate(cases))
    tree = write_tree(scratch, "A", {"A.def": f"<Properties>{properties}</Properties>"})
    imported = Imported(tree, scratch, *options)
    names = [f"p{index}" for index in range(len(cases))]
    equal(column(imported.entities()["A"], "default", *names), [read for _, _, read in cases])
    return imported.messages


def test_kbengine_stops_a_number_at_the_limit_of_what_it_reads_into(scratch):
    large, huge = 9999999999, 10 ** 30
    holds(defaults(scratch, [
        ("UINT32", large, 2 ** 32 - 1), ("UINT32", -large, 2 ** 32 - 1),
        ("INT32", large, 2 ** 31 - 1), ("INT32", 2 ** 31, 2 ** 31 - 1), ("INT32", -huge, -2 ** 31),
        ("UINT8", large + 1, 255), ("UINT16", large, 65535), ("INT8", large + 1, -1),
        ("INT16", -large, 0), ("UINT64", huge, 2 ** 64 - 1), ("INT64", 2 ** 63, 2 ** 63 - 1),
        ("INT64", -huge, -2 ** 63), ("FLOAT", "-1e39", -3.4028235e38),
    ]), "takes the limit", "13 places")
    assert "takes the limit" not in defaults(scratch, [
        ("UINT32", -2, 2 ** 32 - 2), ("UINT8", 300, 44), ("INT8", 200, -56),
        ("INT32", -2 ** 31, -2 ** 31), ("UINT32", 2 ** 32 - 1, 2 ** 32 - 1),
        ("INT64", -2 ** 63, -2 ** 63)])


def test_kbengine_condenses_white_space(scratch):
    words = "ARRAY<of>UNICODE</of>"
    holds(defaults(scratch, [
        ("UNICODE", " a  b\tc \r\n d ", "a b c d"), ("STRING", "a &amp;  b", "a & b"),
        (words, "['a   b', 'it\\'s  c']", ["a b", "it's c"]),
    ]), "as one space", "3 places")
    assert "as one space" not in defaults(scratch, [
        ("UNICODE", "a b", "a b"), ("UNICODE", "a&#10;&#32; b", "a\n  b"),
        ("UNICODE", "<![CDATA[a  b]]>", "a  b"), (words, "['a b',\n   'c']", ["a b", "c"])])
    defaults(scratch, [("STRING", "a  b", "a  b")], "--dialect", "bigworld")


def test_bigworld_types_and_defaults(scratch):
    airship = Imported("bigworld", scratch).entities()["Airship"]
    equal(column(airship, "type", "trim", "hold", "safe", "route", "mooring", "callSign"),
          ["array<f64, 2>", "list<CRATE>", "optional<SEALED_CRATE>", "bytes", "bytes", "str"])
    equal(column(airship, "default", "lift", "wind", "drift", "trim", "hold", "safe", "engine"),
          [9.5, [1, 0, -2.5], [0, 0], [0.25, 0],
           [{"mass": 3, "mark": "tea"}, {"mass": 10, "mark": ""}], None, {"rpm": 900}])


def test_bigworld_redefinitions_and_levels(scratch):
    entities = Imported("bigworld", scratch).entities()
    equal(column(entities["Airship"], "default", "Hull.armour"), [80])
    equal(column(entities["Freighter"], "default", "Hull.armour", "wind"), [120, [0, 0, 0]])
    equal(column(entities["Derelict"], "type", "height", "armour", "leaks"), ["f32", "u8", "u8"])
    equal(column(entities["Mast"], "default", "Beacon.period"), [2])
    equal(levels(entities["Airship"]), [("CLOSE", 40, 4), ("FAR", 200, 10)])
    equal(levels(entities["Freighter"]), [("CLOSE", 60, 10), ("FAR", 200, 10)])


def test_names_are_kept(scratch):
    hero = Imported("names", scratch).entities()["Hero"]
    equal(sorted(field["name"].split(".")[-1] for field in hero["fields"]),
          sorted("position direction hp mood default register min _timer timer _X mana Mana maxMana"
                 " max_mana health_hp State items items_count rest".split()))
    equal(sorted(name.split(".")[-1] for name, _, _ in methods(hero)),
          ["create", "register", "rest", "useItem", "use_item"])


def test_dialect_option_changes_the_reading(scratch):
    tree = write_tree(scratch, ["A"], {"A.def": "<Properties>" + prop(
        "v", "VECTOR2", more="<Default>1 2</Default>") + "</Properties>"})
    for options, said, value in [([], "KBEngine (assumed", [0, 0]),
                                 (["--dialect", "bigworld"], "BigWorld\n", [1, 2])]:
        imported = Imported(tree, scratch, *options)
        holds(imported.messages, f"dialect: {said}")
        equal(column(imported.entities()["A"], "default", "v"), [value])


def transforms(entities):
    return {name: [field["name"].split(".")[0] for field in entity["fields"]
                   if field["name"].endswith(".position")] for name, entity in entities.items()}


def test_a_hidden_parent_holds_the_position_that_its_child_needs(scratch):
    moving = "<ServerOnly/><Volatile><position/></Volatile>"
    tree = write_tree(scratch, "ABC", {"A.def": moving, "B.def": "<Parent>A</Parent>",
                                       "C.def": moving})
    imported = Imported(tree, scratch)
    equal(transforms(imported.entities()),
          {"A": ["Transform"], "B": ["Transform"], "C": ["ServerTransform"]})
    equal(imported.messages.count("the engine keeps this entity from clients"), 1)


def test_kbengine_scripts_decide_the_parts(scratch):
    tree = write_tree(scratch, "ABC", {
        "A.def": "", "B.def": "", "C.def": "",
        "../cell/A.py": b"", "../cell/B.py": b"", "../client/A.py": b""})
    imported = Imported(tree, scratch)
    equal(transforms(imported.entities()), {"A": ["Transform"], "B": ["ServerTransform"], "C": []})
    assert "folder of scripts" not in imported.messages


def test_a_position_that_depends_on_absent_scripts_is_reported(scratch):
    def messages(flags, listing="<A/>"):
        properties = f"<Properties>{prop('a', flags=flags)}</Properties>"
        tree = write_tree(scratch, "A", {"A.def": properties})
        (tree / "entities.xml").write_text(f"<root>{listing}</root>")
        return Imported(tree, scratch).messages

    holds(messages("BASE"), "entities.xml:1:8: warning: there is no 'cell' folder", "no position")
    holds(messages("CELL_PRIVATE"), "no 'client' folder", "its position is sent to them")
    for settled in [messages("ALL_CLIENTS"), messages("BASE", '<A hasCell="false"/>'),
                    messages("CELL_PRIVATE", '<A hasClient="false"/>')]:
        assert "folder of scripts" not in settled, settled


class RandomTree:
    """Files that redefine a few names at random, and what BigWorld's merge makes of them."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.units, self.files = {}, {}
        interfaces, self.entities = [f"I{i}" for i in range(5)], [f"E{i}" for i in range(5)]
        for i, name in enumerate(interfaces):
            self.add(name, "interfaces/", None, interfaces[:i])
        for i, name in enumerate(self.entities):
            self.add(name, "", self.dice.choice([None, *self.entities[:i]]), interfaces)

    def add(self, name, folder, parent, interfaces):
        dice = self.dice
        named = dice.sample(interfaces, min(len(interfaces), dice.randrange(3)))
        fields = [(f"p{dice.randrange(9)}", dice.choice([8, 8, 8, 16]),
                   dice.choice(["BASE", "BASE", "BASE", "ALL_CLIENTS"]), dice.randrange(3))
                  for _ in range(dice.randrange(3))]
        calls = [f"m{dice.randrange(9)}" for _ in range(dice.randrange(2))]
        self.units[name] = parent, named, fields, calls
        self.files[f"{folder}{name}.def"] = "".join([
            f"<Parent>{parent or ''}</Parent><Implements>",
            *(f"<Interface>{each}</Interface>" for each in named), "</Implements><Properties>",
            *(prop(field, f"INT{bits}", flags, f"<Default>{value}</Default>")
              for field, bits, flags, value in fields),
            "</Properties><BaseMethods>", *(f"<{call}/>" for call in calls), "</BaseMethods>"])

    def merge(self, name, seen, merged):
        parent, interfaces, fields, calls = self.units[name]
        seen.add(name)
        for earlier in [parent, *interfaces]:
            if earlier and earlier not in seen:
                self.merge(earlier, seen, merged)
        merged.update({field: (f"i{bits}", flags.lower(), value)
                       for field, bits, flags, value in fields})
        merged.update(dict.fromkeys(calls, ()))
        return merged


def test_random_trees_merge_as_in_the_engine(scratch):
    for seed in range(40):
        tree = RandomTree(seed)
        folder = write_tree(scratch, tree.entities, tree.files)
        for name, entity in Imported(folder, scratch, "--dialect=bigworld").entities().items():
            held = [(field["name"].split(".")[-1],
                     (field["type"], field["audience"], field["default"]))
                    for field in entity["fields"] if "Transform." not in field["name"]]
            held += [(method["name"].split(".")[-1], ()) for method in entity["methods"]]
            equal((seed, name, sorted(held)),
                  (seed, name, sorted(tree.merge(name, set(), {}).items())))


def test_entities_named_like_generated_code_keep_their_names(scratch):
    endings = ["Base", "Create", "Decode", "Destroy", "Dispatch", "Encode", "EntityType", "Find",
               "From", "Handle", "Handlers", "Next"]
    names = ["Room", "ClientRoom", "Schema", "ClientSchema"] + ["Room" + end for end in endings]
    body = (f"<Properties>{prop('hp', flags='ALL_CLIENTS')}{prop('gold')}</Properties>"
            "<ClientMethods><hit/></ClientMethods><BaseMethods><pay/></BaseMethods>")
    tree = write_tree(scratch, names, {f"{name}.def": body for name in names})
    equal(sorted(Imported(tree, scratch).entities()), sorted(names))


def test_the_older_flags_of_bigworld(scratch):
    audiences = {"PRIVATE": "cell_private", "GHOSTED": "cell_public", "ALL_CLIENT": "all_clients",
                 "OTHER_CLIENT": "other_clients", "CELL_AND_OWN": "cell_public_and_own",
                 "GHOSTED_AND_OWN": "cell_public_and_own"}
    body = "".join(prop(flag, flags=flag) for flag in audiences)
    tree = write_tree(scratch, ["Crate"], {"Crate.def": f"<Properties>{body}</Properties>"})
    fields = Imported(tree, scratch).entities()["Crate"]["fields"]
    equal({each["name"]: each["audience"] for each in fields if "." not in each["name"]}, audiences)
    holds(refused(tree, scratch, "--dialect", "kbengine"), "unknown flag 'GHOSTED'")


def test_bigworld_says_who_sees_an_entity_and_who_may_call_it(scratch):
    calls = ("<CellMethods><use><Exposed/></use><sit><Exposed>OWN_CLIENT</Exposed></sit>"
             "</CellMethods><BaseMethods><buy><Exposed/></buy></BaseMethods>")
    tree = write_tree(scratch, ["Tower", "Fort", "Hut"], {
        "Tower.def": "<AppealRadius>300</AppealRadius><Volatile><position/></Volatile>" + calls,
        "Fort.def": "<Parent>Tower</Parent>",
        "Hut.def": "<Parent>Tower</Parent><AppealRadius>0</AppealRadius>"})
    entities = Imported(tree, scratch, "--dialect", "bigworld").entities()
    equal([entities[name].get("view") for name in ["Tower", "Fort", "Hut"]], [800, 800, None])
    equal({each["name"]: each.get("viewers", False) for each in entities["Tower"]["methods"]},
          {"use": True, "sit": False, "buy": False})


run(globals())
