"""`entdef fmt`: its style, and that it changes no meaning and loses nothing."""

import os
import random
import re
import subprocess
from pathlib import Path

from tools import ENTDEF, ROOT, entdef, equal, main, read, shipped_schemas, write

MESSY = """

# Ships.\t
@const   N=
   4 @alias Names=list < str<8> , N , >



@enum Flag:u8{white,black=9,}
@struct Crate {
}
@variant Hold { # none yet
  bare }
@levels Sea{close( radius = 5 )}
## Wood. 😀
@component Hull
    @all_clients
{

\tplanks :i32=- 3@range( -5,5 )   ## Few.
      # Quoted.


    name:str<40>='say "\\'hi\\'"\\n', at : vec2=( 1,2 , )
  grid: map<u8, vec2> = {
1:(1,2),   2:(3,
4)  # last
}
  @method turn ( by:i8@range(-1,1),to : Flag ) @cell
  # The end.

}
@entity Ship @levels ( Sea ) { Hull ( planks = 1 ) , flag:Flag=Flag . black }## One line.
@entity Wreck ( Ship ) ## Sunk.
{ Hull . planks=0
}"""

TIDY = """\
# Ships.
@const N = 4
@alias Names = list<str<8>, N>

@enum Flag: u8 { white, black = 9 }
@struct Crate {}
@variant Hold { # none yet
  bare,
}
@levels Sea { close(radius=5) }
## Wood. 😀
@component Hull @all_clients {
  planks: i32 = -3 @range(-5, 5), ## Few.
  # Quoted.

  name: str<40> = "say \\"'hi'\\"\\n",
  at: vec2 = (1, 2),
  grid: map<u8, vec2> = {
    1: (1, 2), 2: (3,
      4), # last
  },
  @method turn(by: i8 @range(-1, 1), to: Flag) @cell,
  # The end.
}
@entity Ship @levels(Sea) { Hull(planks=1), flag: Flag = Flag.black } ## One line.
@entity Wreck(Ship) ## Sunk.
{
  Hull.planks = 0,
}
"""


def formatted(data, status=0):
    Path("a.def").write_bytes(data)
    entdef("fmt", "a.def", status=status)
    return Path("a.def").read_bytes()


def test_the_style():
    equal(formatted(MESSY.encode()).decode(), TIDY)
    entdef("fmt", "--check", "a.def")
    equal([formatted(text) for text in [b"", b"\n\n", b" # a"]], [b"", b"", b"# a\n"])


def test_the_encoding_the_mark_and_line_endings_stay():
    for encoding, mark, ending in [("utf-8", "\ufeff", "\r\n"), ("utf-8", "", "\r"),
                                   ("utf-16-le", "\ufeff", "\r\n"), ("utf-16-be", "", "\n"),
                                   ("utf-32-le", "\ufeff", "\n")]:
        messy, tidy = ((mark + text.replace("\n", ending)).encode(encoding)
                       for text in (MESSY, TIDY))
        equal(formatted(messy), tidy)
    comment = "# 船\n".encode("gbk")
    equal(formatted(comment + b"@const  A=1"), comment + b"@const A = 1\n")


def test_what_cannot_be_kept_is_refused():
    half_a_pair = "\ufeff# \ud83d\n@const  A=1".encode("utf-16-le", "surrogatepass")
    doc_of_a_comma = b"@enum A {\n a\n ## Whose?\n , b }"
    for data in [half_a_pair, doc_of_a_comma]:
        equal(formatted(data, status=1), data)


def test_one_bad_file_changes_none():
    write("good.def", MESSY)
    assert "bad.def:1:" in entdef("fmt", "good.def", write("bad.def", "@enum {"), status=1).stderr
    assert "cannot read" in entdef("fmt", "good.def", "absent.def", status=1).stderr
    equal([read("good.def"), read("bad.def")], [MESSY, "@enum {"])


def test_check_names_the_place_and_writes_nothing():
    text = "@const A = 1\n@const B =  2\n"
    done = entdef("fmt", "--check", write("a.def", text), status=1)
    assert done.stderr.startswith("a.def:2:12: error: this file is not formatted\n")
    equal(read("a.def"), text)


def test_a_formatted_file_is_not_touched_and_a_link_stays_one():
    os.utime(write("a.def", TIDY), (1, 1))
    os.symlink(write("b.def", MESSY), "link.def")
    entdef("fmt", "a.def", "link.def")
    equal([os.stat("a.def").st_mtime, os.path.islink("link.def"), read("b.def")], [1, True, TIDY])


def test_as_a_filter():
    done = subprocess.run([ENTDEF, "fmt", "-"], input=MESSY.encode(), capture_output=True)
    equal(done.stdout.decode(), TIDY)


def test_the_examples_and_the_importers_output_are_formatted():
    imported = []
    for tree in sorted((ROOT / "tests/import/trees").iterdir()):
        imported.append(f"{tree.name}.def")
        entdef("import", tree, "-o", imported[-1], "--skip-missing")
    entdef("fmt", "--check", *imported, *shipped_schemas())


def test_every_schema_in_the_project_means_the_same_when_formatted():
    compared = 0
    for path in [*ROOT.glob("tests/**/*.def"), *shipped_schemas()]:
        if {"errors", "trees"} & set(path.relative_to(ROOT).parts):
            continue
        before = subprocess.run([ENTDEF, "describe", path], capture_output=True, encoding="utf-8")
        if before.returncode == 0:
            formatted(re.sub(rb"(?m)^ +", b"", path.read_bytes()))
            equal(entdef("describe", "a.def", "-I", path.parent).stdout, before.stdout)
            compared += 1
    assert compared >= 4


def test_comments_and_line_breaks_anywhere():
    """fmt refuses a result that means something else, so success here is the proof."""
    chance = random.Random(1)
    tokens = re.findall(r'#.*\n|"(?:\\.|[^"])*"|@?\w+|\n|\S', TIDY)
    files = []
    for number in range(200):
        text, depth = "", 0
        for token in tokens:
            depth += (token in "(<") - (token in ")>")
            may_break = depth > 0 or token.endswith("\n")
            text += token + chance.choice(["\n", "\n\n", " # c\n", "\n# c\n", " ", " ", " "]
                                          if may_break else [" ", "\t "])
        files.append(write(f"{number}.def", text))
    counts = [read(name).count("#") for name in files]
    entdef("fmt", *files)
    entdef("fmt", "--check", *files)
    equal([read(name).count("#") for name in files], counts)


main(globals())
