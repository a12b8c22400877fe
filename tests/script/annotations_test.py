"""What `gen --lua` and `gen --python` write. tests/emit/expected_test.py pins the text."""

import ast
import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "emit"))

from harness import ROOT, entdef, main, read, run, write  # noqa: E402

MENAGERIE = ROOT / "tests/script/menagerie.def"

# mypy must fault the lines that end in a comment, for that reason, and no others.
USES = """
import menagerie as game

sample, knight, odd = game.create(game.Sample), game.create(game.Knight), game.create(game.find_)
knight.Health.hp = knight.Armour.hp + knight.left.power
knight.Health.hpp = 1  # attr-defined
knight.Health.hp = "full"  # assignment
knight.left = knight.right  # misc
knight.weight  # attr-defined
sample.mood = "wild"
sample.mood = "cross"  # assignment
sample.beast = knight
sample.knight = game.create(game.Wolf)  # assignment
sample.beast.name
sample.who.name  # union-attr
sample.size = (1, 2.5)
sample.size.x += sample.frame[3]
sample.size = "far"  # assignment
sample.items = [sample.item, {"id": 1, "spare": None}]
sample.items.append({"id": "one"})  # typeddict-item
sample.items[0].note = sample.words[0]
sample.numbers.extend([1])
sample.names["a"] = [1]
sample.names[1]  # index
sample.moods["calm"] = {"lamp": {"id": 4}}
sample.light = "off"
sample.light = "dim"  # assignment
sample.light.lamp.id  # union-attr
sample.item = sample.other  # assignment
odd.None_ = odd.int + odd.list[0] + odd.Item.id + odd.end.lambda_ + odd["__class__"]
game.cell(odd.end).for_(1, 2)
game.cell(knight.Armour).heal(1)
game.cell(knight.Health).shed()  # attr-defined
game.cell(knight).greet(None, "", {"id": 1}, b"")
game.cell(knight).greet(None, 5, None, b"")  # arg-type
game.base(knight)  # arg-type
total: int = sum(part.hp for part in game.each(game.Health))
total += game.nearest((0, 1, 2), 3, None, game.Gear)[0].power
game.within(knight, 5, game.Wolf)[0].left  # attr-defined
@game.handle(game.Wolf, "cell", "Health.heal")
def right(self: game.Wolf, amount: int) -> None: ...
@game.handle(game.Health, "cell", "heal")  # arg-type
def wrong(self: game.Health, amount: str) -> None: ...
@game.handle(game.Health, "cell", "heel")  # call-overload misc
def unknown(self: game.Health, amount: int) -> None: ...
"""


def test_mypy_accepts_the_example_and_finds_each_slip():
    for schema in ROOT / "examples/scripted/hunt.def", MENAGERIE, ROOT / "tests/emit/awkward.def":
        entdef("gen", schema, "-o", ".", "--python")
    write("bare.def", "@entity A {}")
    entdef("gen", "bare.def", "-o", ".", "--python")
    write("rules.py", read(ROOT / "examples/scripted/rules.py"))
    write("uses.py", USES)
    report = run("mypy", "--strict", "--show-error-codes", "--cache-dir=/dev/null", ".",
                 status=1).stdout
    found = set(re.findall(r"^(\S+):(\d+): error: .*\[([a-z-]+)\]$", report, re.MULTILINE))
    wanted = {("uses.py", str(number), code) for number, line in enumerate(USES.split("\n"), 1)
              for code in line.partition("  # ")[2].split()}
    assert found == wanted, f"{found ^ wanted}\n{report}"


def test_docs_stay_text():
    lines = ['@return """ \\', "]] ${m} $b \\N{x}", "| é\tend\\"]
    write("game.def", "".join(f"## {line}\n" for line in lines) + "@entity A { a: u8 }")
    entdef("gen", "game.def", "-o", ".", "--lua", "--python")
    entity, = (node for node in ast.parse(read("game.pyi")).body if getattr(node, "name", 0) == "A")
    assert ast.get_docstring(entity) == "\n".join(lines).replace("\t", " ")
    assert ('--- \\@return """ \\\n--- ]] ${m} $b \\N{x}\n--- \\| é end\\\n---@class game.A'
            in read("game.d.lua"))


def test_both_describe_every_function_of_the_module():
    table = read(ROOT / "runtime/script/functions.c").split("functions[] = {")[1]
    functions = set(re.findall(r'\{"(\w+)",', table)) | {"each"}
    entdef("gen", MENAGERIE, "-o", ".", "--lua", "--python")
    assert set(re.findall(r"^def (\w+)", read("menagerie.pyi"), re.M)) == functions
    assert set(re.findall(r"^function world\.(\w+)", read("menagerie.d.lua"), re.M)) == functions


def test_the_files_are_asked_for_and_are_a_servers():
    entdef("gen", MENAGERIE, "-o", "out", "--lua", "--depfile", "deps")
    names = ["menagerie.h", "menagerie.c", "menagerie.d.lua"]
    assert {path.name for path in Path("out").iterdir()} == set(names)
    assert read("deps").startswith(" ".join("out/" + name for name in names) + ":")
    done = entdef("gen", MENAGERIE, "-o", "client", "--client", "--python", status=2)
    assert "'--python' describes a server" in done.stderr and not Path("client").exists()


main(globals())
