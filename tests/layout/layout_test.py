"""The source tree is as docs/architecture.md says.

usage: layout_test.py ENTDEF CLIENT SERVER, where those two programs link libentdef statically
"""

import collections
import os
import re
import sys
from pathlib import Path

from harness import ROOT, main, read, run

CLIENT, SERVER = (Path(path).resolve() for path in sys.argv[2:4])
CORE = ROOT / "runtime/core"
PAGE = read(ROOT / "docs/architecture.md")
MOST_FILES = 32


def sources(folder):
    return sorted(folder.rglob("*.[ch]"))


def includes(path):
    """The project's own files that it includes, other than the public headers."""
    for name in re.findall(r'^\s*#\s*include "([^"]+)"', read(path), re.MULTILINE):
        places = [base / name for base in (path.parent, CORE, ROOT / "runtime", ROOT / "compiler")]
        yield from [Path(os.path.normpath(place)) for place in places if place.exists()][:1]


def rules():
    """Each folder of the core, and those that it may include: the page's, and what those may."""
    table = PAGE.split("| folder of `runtime/core/` |")[1].split("\n\n")[0]
    allowed = {}
    for row in table.splitlines()[2:]:
        cells = row.split("|")
        folder, named = cells[1].strip("` "), re.findall("`([^`]+)`", cells[3])
        allowed[folder] = {folder}.union(*(allowed[lower] for lower in named))
    return allowed


def faults(allowed):
    return [f"{path.relative_to(CORE)} includes {used.relative_to(ROOT)}"
            for path in sources(CORE) for used in includes(path)
            if os.path.relpath(used.parent, CORE) not in allowed[folder_of(path)]]


def folder_of(path):
    return path.parent.relative_to(CORE).as_posix()


def test_each_folder_of_the_core_includes_only_what_the_page_allows():
    assert set(rules()) == {folder_of(path) for path in sources(CORE)}
    assert not faults(rules()), "\n".join(faults(rules()))


def test_a_stricter_rule_is_found_to_be_broken():
    assert any("server/view/view.h includes" in fault
               for fault in faults({**rules(), "server/view": {"server/view"}}))


def test_the_client_and_the_server_include_nothing_of_each_other():
    assert not any(folder.startswith("server") for folder in rules()["client"])
    assert "client" not in rules()["server"]


def test_the_cluster_sees_a_witness_only_through_the_handoff():
    used = {used for path in sources(ROOT / "runtime/cluster") for used in includes(path)}
    handoff = CORE / "server/handoff.h"
    assert {path for path in used | set(includes(handoff)) if "server" in path.parts[-3:-1]} == \
        {handoff}


def test_a_link_knows_no_entity():
    link = ROOT / "runtime/cluster/link"
    assert {used.parent for path in sources(link) for used in includes(path)} == \
        {link, CORE / "base"}


def test_what_reads_the_model_includes_no_earlier_pass():
    for folder in "model", "tables", "emit", "report":
        used = {used.parent.name for path in sources(ROOT / "compiler" / folder)
                for used in includes(path)}
        assert "support" in used and not used & {"sema", "syntax"}, folder


def linked(program, folder):
    """The functions of a folder of the core that are in the program."""
    defined = {name for path in (CORE / folder).rglob("*.c")
               for name in re.findall(r"^(?!static|ENT_)\w[\w *]*?\b(ent_\w+)\(", read(path), re.M)}
    return defined & set(run("nm", "--defined-only", program).stdout.split())


def test_a_client_links_no_server_code():
    assert "ent_replica_receive" in linked(CLIENT, "client")
    assert "ent_copy_deltas" in linked(SERVER, "server")
    assert not linked(CLIENT, "server") | linked(CLIENT, "space")
    assert not linked(SERVER, "client")


def test_no_two_types_have_one_tag():
    tags = collections.Counter(
        tag for path in sources(ROOT / "runtime")
        for tag in re.findall(r"\b(?:struct|union|enum) (ent_\w+) \{", read(path)))
    assert len(tags) > 200 and max(tags.values()) == 1, tags.most_common(5)


def test_no_folder_is_crowded():
    for top in "compiler", "runtime", "tests", "docs", "examples":
        for folder, _, names in os.walk(ROOT / top):
            assert len(names) <= MOST_FILES, f"{folder} has {len(names)} files"


def test_the_path_of_a_write_names_files_that_exist():
    section = PAGE.split("## One write")[1].split("\n## ")[0]
    named = re.findall(r"`([\w/]+\.c)`", section)
    assert len(named) > 10
    assert not [name for name in named if not (CORE / name).exists()]


main(globals())
