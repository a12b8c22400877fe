"""Follows the designer's guide step by step, and holds what it shows to what the tools print."""

import re

from tools import ROOT, entdef, equal, main, read, write

GUIDE = read(ROOT / "docs/guides/designers.md")


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def without_line_numbers(text):
    return re.sub(r"(?m)^game.def:\d+|^ +\d+ \|", "", text)


def test_the_guide():
    component, prefab, mistakes = blocks("entdef")
    messages, ranking = blocks("text")
    text = read(ROOT / "schemas/skirmish.def")
    for addition in [component, prefab]:
        text += "\n" + addition
        entdef("check", "--werror", write("game.def", text))

    printed = entdef("check", write("game.def", text + "\n" + mistakes), status=1).stderr
    equal(without_line_numbers(printed), without_line_numbers(messages))
    mended = mistakes.replace("damge", "damage").replace("90", "60").replace("= Adder", '= "Adder"')
    entdef("check", "--werror", write("game.def", text + "\n" + mended))
    entdef("fmt", "--check", "game.def")

    report = entdef("report", "game.def").stdout
    assert "Viper(Snake), a prefab of Snake\n" in report
    assert " ".join(ranking.split()) in " ".join(report.split())


main(globals())
