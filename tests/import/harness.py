"""What the import tests share: running entdef, and writing trees."""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
from tap import run_cases, tests_in  # noqa: E402

HERE = Path(__file__).resolve().parent
TREES = HERE / "trees"
ENTDEF = os.path.abspath(sys.argv[1])


def entdef(*words, cwd=TREES, status=0):
    done = subprocess.run([ENTDEF, *map(str, words)], cwd=cwd, capture_output=True,
                          encoding="utf-8", timeout=100, check=False)
    assert done.returncode == status, f"exit status {done.returncode}:\n{done.stderr}"
    return done


def equal(actual, expected):
    assert actual == expected, f"got {actual!r}\nexpected {expected!r}"


def holds(text, *parts):
    for part in parts:
        assert part in text, f"{part!r} is not in:\n{text}"


class Imported:
    """A tree that imports: its schema, its messages and its descriptor."""

    def __init__(self, tree, scratch, *options):
        self.path = scratch / "game.def"
        done = entdef("import", tree, "-o", self.path, *options)
        self.messages = done.stderr + done.stdout
        self.text = self.path.read_text(encoding="utf-8")

    def entities(self):
        described = json.loads(entdef("describe", self.path).stdout)
        return {entity["name"]: entity for entity in described["entities"]}


def refused(tree, scratch, *options):
    """The errors of a tree that does not import, which must leave an earlier output alone."""
    output = scratch / "game.def"
    output.write_text("earlier")
    errors = entdef("import", tree, "-o", output, *options, status=1).stderr
    equal(output.read_text(), "earlier")
    output.unlink()
    return errors


def write_tree(scratch, entities, files):
    """`files` maps a path in entity_defs to what its root holds, or to the bytes of it all."""
    tree = Path(tempfile.mkdtemp(dir=scratch))
    (tree / "entity_defs").mkdir()
    listed = "".join(f"<{name}/>" for name in entities)
    (tree / "entities.xml").write_text(f"<root>{listed}</root>", encoding="utf-8")
    for name, body in files.items():
        path = tree / "entity_defs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(body if isinstance(body, bytes) else f"<root>{body}</root>".encode())
    return tree


def prop(name, kind="INT32", flags="BASE", more=""):
    return f"<{name}><Type>{kind}</Type><Flags>{flags}</Flags>{more}</{name}>\n"


def run(namespace):
    """Runs every test_ function, each with a scratch folder."""
    run_cases({name: lambda test=test: test(Path.cwd())
               for name, test in tests_in(namespace).items()})
