"""The scripted example, in the language of the program that is given."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "emit"))

from harness import ENTDEF as PROGRAM, ROOT, main, read, run, write  # noqa: E402

RULES = ROOT / "examples/scripted" / ("rules.lua" if PROGRAM.endswith("lua") else "rules.py")
STORY = """\
tick 4: Ada kills a wolf
tick 7: Ada kills a wolf
tick 16: Ada kills a dire wolf
Ada carries 2 pelts
Ada carries 2 fangs
"""


def test_the_hunt_is_played():
    done = run(PROGRAM, RULES)
    assert (done.stdout, done.stderr) == (STORY, ""), done


def test_a_slip_in_a_handler_is_reported_with_its_line():
    text = read(RULES).replace("hp - damage", "hp - damage - 0.5")
    line = text[:text.index("damage - 0.5")].count("\n") + 1
    errors = run(PROGRAM, write(RULES.name, text), status=1).stderr
    assert errors.startswith("Wolf, cell method Health.hurt: "), errors
    assert "Wolf 2: Health.hp: expected" in errors, errors
    assert f"rules.lua:{line}:" in errors or f'rules.py", line {line},' in errors, errors


main(globals())
