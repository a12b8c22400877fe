"""Prefabs from CSV, as spreadsheets save it, and `entdef table`."""

import csv
import io
import json
from pathlib import Path

from tools import ROOT, entdef, equal, main, read, write

TYPES = """
@const GREETING = "Grr"
@const MANY = 12
@enum Goods: u8 { herb, gem }
@struct Stack { goods: Goods, count: u16 = 1 }
@levels Sight { near(10) }
@component Health @all_clients { hp: i32 = 100 @range(0, 5000), max_hp: i32 = 100 }
@component Gear { power: u8 }
@entity Monster {
  Health, left: Gear, right: Gear
  name: str<40>, speed: f32 = 1, flies: bool @cell_public, loot: list<Stack, 4>
  title: optional<str>, at: vec3 @position @all_clients, big: i64, parent: ref
}
@entity Tree { age: u8 }
"""
IMPORT = '@import "monsters.csv" as Monster\n'
ROWS = [
    ["prefab", "parent", "Health.hp", "max_hp", "name", "speed", "flies", "loot"],
    ["Wolf", "", "40", "1200", "Loup, gris é", "1.5", "", "[Stack(gem, 2), Stack(herb)]"],
    ["Bat", "Wolf", "MANY", "", 'The "Bat"', "-0.125", "true", ""],
]
SAME_IN_THE_LANGUAGE = """
@entity Wolf(Monster) {
  Health(40, 1200), name = "Loup, gris é", speed = 1.5, loot = [Stack(gem, 2), Stack(herb)]
}
@entity Bat(Wolf) { Health(12), name = 'The "Bat"', speed = -0.125, flies = true }
"""


def text_of(rows, **options):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **options}).writerows(rows)
    return out.getvalue()


def run_on(sheet, *command, status=0):
    Path("monsters.csv").write_bytes(sheet if isinstance(sheet, bytes) else sheet.encode())
    return entdef(command[0], write("game.def", TYPES + IMPORT), *command[1:], status=status)


def described(text):
    return json.loads(entdef("describe", write("game.def", text)).stdout)


def changed(rows, changes):
    return [[changes.get(cell, cell) for cell in row] for row in rows]


def value_of(heading, cell, separator=",", other=""):
    sheet = text_of([["prefab", heading, "left.power", "# x"], ["A", cell], ["B", other]],
                    delimiter=separator)
    return list(csv.reader(io.StringIO(run_on(sheet, "table", "Monster").stdout)))[1][2]


def test_files_as_spreadsheets_save_them():
    expected = described(TYPES + SAME_IN_THE_LANGUAGE)
    german = changed(ROWS, {"1.5": "1,5", "-0.125": "-0,125", "1200": "1.200", "true": "WAHR"})
    blank = [""] * len(ROWS[0])
    sheets = [
        text_of(ROWS),
        text_of(ROWS).rstrip(),
        text_of(ROWS, lineterminator="\r\n").encode("utf-8-sig"),
        text_of(ROWS, lineterminator="\r"),
        text_of(ROWS, quoting=csv.QUOTE_ALL),
        text_of(ROWS, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
        text_of(german, delimiter=";"),
        text_of(german, delimiter="\t"),
        text_of(german),
        "sep=;\n" + text_of(german, delimiter=";"),
        text_of(changed(ROWS, {"1200": "1\u202f200", "1.5": "1,50", "-0.125": "\u22120,125"})),
        text_of(changed(ROWS, {"1200": "1,200.00", "40": "40.0", "true": "TRUE",
                               "1.5": "1.5E+00"})),
        text_of(changed(ROWS, {"Health.hp": " HP ", "max_hp": "Max HP", "parent": "Parent\xa0",
                               "prefab": "Name", "Bat": " Bat "})),
        text_of(changed(ROWS, {"prefab": ""})),
        text_of([["Monsters, and their speed; v2"], ["by", "Ann"], blank, *ROWS]),
        text_of([blank, ROWS[0], blank, ROWS[1], [], ["# bats", "soon"], ROWS[2], blank]),
        text_of([["", *row[:3], "", *row[3:], "", ""] for row in ROWS]),
        text_of([[*row, note] for row, note in zip(ROWS, ["# notes", "two\r\nlines", "#REF!"])]),
    ]
    for sheet in sheets:
        assert json.loads(run_on(sheet, "describe").stdout) == expected, sheet


def test_what_a_cell_means():
    for heading, cell, meant in [
        ("name", "12", '"12"'),
        ("name", "MANY", '"MANY"'),
        ("name", "GREETING", "Grr"),
        ("name", '"GREETING"', '"GREETING"'),
        ("name", "'Tis", '"\'Tis"'),
        ("name", '" a\\tb"', '" a\\tb"'),
        ("name", "two\r\nlines", '"two\\nlines"'),
        ("name", "none", '"none"'),
        ("title", "none", "none"),
        ("title", "Sir", "Sir"),
        ("at", "(1, 2.5, -MANY)", "(1, 2.5, -12)"),
        ("speed", "1.125", "1.125"),
        ("speed", "1'250.5", "1250.5"),
        ("big", "1,000", "1000"),
        ("big", "1 000 000", "1000000"),
        ("flies", "no", "false"),
        ("Monster.parent", "none", "none"),
    ]:
        equal(value_of(heading, cell), meant)
    equal(value_of("speed", "1,125", ";"), "1.125")
    equal(value_of("speed", "1.125", ";", other="0.5"), "1.125")
    equal(value_of("speed", "1.125", ";", other="0,5"), "1125")
    equal(value_of("speed", "1,125", ",", other="0,5"), "1.125")


def test_a_message_gives_the_row_and_the_heading():
    for sheet, words in [
        ('T\n\np,name,hp\nA,"x\ny",1\nB,,9000', "6:4: error: row 5, column 'hp': 9000 is outside"),
        ("p,loot\nA,[Stack(gme)]", "2:10: error: row 2, column 'loot': 'Goods' has no member"),
        ("p,at\nA,(1;", "column 'at': unexpected ';'"),
        ('p,at\nA,"1, 2, 3"', "a vector is written (1, 2, 3)"),
        ("p,hp,sped\nA,1,2", "row 1, column C: 'Monster' has no field 'sped'"),
        ("p,hp,sped\n", "did you mean 'speed'?"),
        ("p,power\nA,1", "'power' may be 'left.power' or 'right.power'"),
        ("p,hp,Health.hp\nA,1,\nB,,2", "two columns are for 'Health.hp'"),
        ("p,hp\nA,1,5", "row 2, column C: this column has no heading"),
        ("p,hp\n,1", "row 2, column 'hp': this row has no name in column A"),
        ("p,hp\nDire Wolf,1", "'Dire Wolf' cannot be the name of an entity"),
        ("p,hp\nA,1\nA,2", "row 3, column 'p': duplicate name 'A'"),
        ("p,parent\nA,Tree", "'Tree' does not inherit from 'Monster'"),
        ("p,parent\nA,B\nB,A", "inherits from itself"),
        ('p,name\nA,"Wolf\nB,"Bat"', "row 2, column B: this cell starts with a quote"),
        ('p,name\nA,"Wolf', "this cell starts with a quote"),
        ("p,name\nA,#REF!", "the formula here failed with #REF!"),
        ("p,hp\nA,1\nTotal,1", "row 3, column 'p': this row looks like a sum"),
        ("p,hp\nA,N/A", "leave the cell empty"),
        ("p,hp\nA,=B1*2", "this is a formula"),
        ("p,speed\nA,50%", "write 50 if the field counts percent"),
        ("p,hp\nA,1.000", "'1.000' is ambiguous"),
        ('p,speed\nA,"1,250"', "'1,250' is ambiguous"),
        ("p;speed\nA;1.250", "'1.250' is ambiguous"),
        ("p,big\nA,1.23457E+18", "expected a whole number"),
        ("p,name\nA,Loup é".encode("cp1252"), "2:8: error: this sheet is not Unicode"),
        ("p,name\nA,狼".encode("gbk"), "save it as 'CSV UTF-8'"),
        (b"PK\3\4\24\0\6\0", "is a workbook or another binary file"),
        (",,\n", "this sheet is empty"),
    ]:
        said = run_on(sheet, "check", status=1).stderr
        assert words in said and said.count("error:") == 1, f"{sheet!r}\n{said}"


def test_a_sheet_needs_its_entity():
    write("monsters.csv", "p,hp\nA,1\n")
    for line, words in [
        ('@import "monsters.csv"', 'write @import "monsters.csv" as Entity'),
        ('@import "monsters.csv" as Monstre', "did you mean 'Monster'?"),
        ('@import "monsters.csv" as Health', "'Health' is a component, not an entity"),
        (IMPORT + IMPORT, "is imported already"),
        ('@import "game.def" as Monster', "only a sheet is imported 'as' an entity"),
    ]:
        said = entdef("check", write("game.def", TYPES + line), status=1).stderr
        assert words in said and said.count("error:") == 1, said
    text = write("game.def", '@import  "monsters.csv"   as  Monster\n@entity as { as: u8 }\n')
    entdef("fmt", text)
    equal(read(text), IMPORT + "@entity as { as: u8 }\n")


AWKWARD = r"""
## Two lines,
## and = signs.
@entity A(Monster) @view(1.125) @priority(2) @levels(Sight) @id(70) @was(Old, Aged) @hidden(flies) {
  name = "=HYPERLINK(\"x\")", speed = -inf, big = -9007199254740993, title = "none", parent = none
}
@entity B(A) @hidden(false) @view(false) @global { name = "+1", speed = 1.125, title = none }
@entity C(B) { name = "@a", title = "-b", left.power = 0, at = (1.5, 2, 3), Health(hp=1000) }
@entity D(Monster) { name = "", title = "GREETING", loot = [] }
@entity E(Monster) { name = " TRUE", title = "007" }
@entity F(Monster) { name = "a;b,\"c\"|\t\r\n", title = "狼\u{a0}" }
@entity G(Monster) { name = "#N/A", title = "'q'" }
@entity Total(Monster) {}
"""


def test_a_table_reads_back_as_the_same_prefabs_and_holds_no_formula():
    expected = described(TYPES + AWKWARD)
    for separator, options in (",", []), (";", ["--semicolons"]):
        table = entdef("table", write("all.def", TYPES + AWKWARD), "Monster", *options).stdout
        equal(json.loads(run_on(table, "describe").stdout), expected)
        equal(run_on(table, "table", "Monster", *options).stdout, table)
        rows = csv.reader(io.StringIO(table), delimiter=separator)
        cells = [cell for row in rows for cell in row]
        assert len(cells) > 100 and not [cell for cell in cells if cell[:1] and cell[0] in "=+-@\t"]
        assert table.startswith("\ufeffprefab")


def test_table_names_its_entity():
    game = write("game.def", TYPES)
    equal(entdef("table", game, "Tree").stdout, "prefab,parent,age\n")
    assert "did you mean 'Tree'?" in entdef("table", game, "tree", status=1).stderr
    assert "must be an entity" in entdef("table", game, game, status=2).stderr


def test_a_sheet_is_a_source_of_the_build():
    run_on(text_of(ROWS), "gen", "-o", "out", "--depfile", "out/game.d")
    assert "\nmonsters.csv:\n" in read("out/game.d")
    assert "game_bat_entity_type" in read("out/game.h")
    refused = entdef("prefabs", "game.def", "-o", "monsters.csv", "--force", status=1)
    assert "it is part of the schema" in refused.stderr
    entdef("check", "--werror", ROOT / "examples/web/wolves.def")


def test_ten_thousand_rows():
    rows = [[f"M{n}", f"M{n // 10}" if n > 9 else "", n % 5000, "", f"No. {n}", n / 8, "TRUE", "[]"]
            for n in range(10000)]
    last = run_on(text_of([ROWS[0], *rows]), "table", "Monster").stdout.splitlines()[-1]
    equal(last, "M9999,M999,4999,No. 9999,1249.875,true,[]")


main(globals())
