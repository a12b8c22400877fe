"""Joins C files into one: amalgamate.py OUTPUT DEPFILE FILE...

The .h files among them go into entdef.h, and the rest into another output, which includes that.
Each file's own names get its folder and stem in front, so that no two files' clash.
"""

import re
import sys
from pathlib import Path

RUNTIME = Path(__file__).resolve().parent.parent / "runtime"
SEARCHED = [RUNTIME / "include", RUNTIME, RUNTIME / "core"]
INCLUDE = re.compile(r'^#include (?:"([^"]+)"|<(entdef/[^>]+)>).*\n', re.MULTILINE)
TOKEN = re.compile(
    r"""/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#\s*include.*?\n|->|\w+|\S""", re.DOTALL
)
# clang-format starts these at the margin.
DECLARATIONS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^(?:static(?: _Alignas\(\w+\))?|ENT_INLINE|ENT_NOINLINE)(?! _Alignas)"
        r"[^(=;{]*?\b(\w+)(?:\(|\[| =|;)",
        r"^typedef [^(;{]*?\b(\w+)(?:\([^;]*\))?;",
        r"^typedef [^;{]*?\(\*(\w+)\)\(",
        r"^typedef ENT_ARRAY\([^;]*\) (\w+);",
        r"^(?:typedef )?(?:struct|union|enum) (?:ENT_MAY_ALIAS )?(\w+) \{",
        r"^\} (\w+);",
    )
]
ENUM = re.compile(r"^(?:typedef )?enum (?:\w+ )?\{(.*?)^\}", re.MULTILINE | re.DOTALL)
NOTE = "/* entdef, in one piece. It is generated, so do not edit it. */\n"
# The wire must not depend on the processor, and a game's build may not pass -ffp-contract=off.
EXACT_FLOATS = """
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#pragma clang diagnostic ignored "-Wunused-function" /* of the inline ones that were in headers */
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma fp_contract(off)
#endif
"""


def own_names(text: str) -> set[str]:
    names = {name for pattern in DECLARATIONS for name in pattern.findall(text)}
    for body in ENUM.findall(text):
        names.update(re.findall(r"^    ([A-Z]\w*)", body, re.MULTILINE))
    return {name for name in names if not name.lower().startswith("ent_")}


def rename(text: str, prefix: str) -> str:
    """A member keeps its name, both where it is declared and where it is used."""
    names = own_names(text)
    tokens = [token for token in TOKEN.finditer(text) if not token[0].startswith("/*")]
    words = ["", "", *(token[0] for token in tokens), ""]
    pieces, end = [], 0
    blocks: list[str] = []  # "members", or the bracket
    for i, token in enumerate(tokens, 2):
        word = token[0]
        if word in "{([":
            is_struct = word == "{" and {"struct", "union"} & set(words[i - 2:i])
            blocks.append("members" if is_struct else word)
        elif word in "})]":
            blocks.pop()
        is_pointer_member = blocks[-2:] == ["members", "("] and words[i - 2:i] == ["(", "*"]
        is_member = (
            words[i - 1] in (".", "->")
            or is_pointer_member
            or (blocks[-1:] == ["members"] and words[i + 1] in ";,[:")
        )
        if word in names and not is_member:
            pieces += [text[end:token.start()], prefix.upper() if word.isupper() else prefix]
            end = token.start()
    return "".join(pieces) + text[end:]


def expand(path: Path, seen: set[Path]) -> str:
    """Puts each of the project's headers in place of its first #include."""
    if path in seen:
        return ""
    seen.add(path)
    text = path.read_text("utf-8")
    if path.suffix == ".c":
        macros = re.findall(r"^#define ([A-Z]\w*)", text, re.MULTILINE)
        text = rename(text, f"{path.parent.name}_{path.stem}__")
        text += "".join(f"#undef {macro}\n" for macro in macros)

    def replace(include: re.Match[str]) -> str:
        places = (folder / (include[1] or include[2]) for folder in [path.parent, *SEARCHED])
        return expand(next(place for place in places if place.exists()).resolve(), seen)

    return f"\n/* ==== {path.relative_to(RUNTIME).as_posix()} ==== */\n" + INCLUDE.sub(
        replace, text
    )


def main() -> None:
    output, depfile = Path(sys.argv[1]), Path(sys.argv[2])
    files = [Path(name).resolve() for name in sys.argv[3:]]
    seen: set[Path] = set()
    text = "".join(expand(path, seen) for path in files if path.suffix == ".h")
    if output.suffix == ".c":
        text = EXACT_FLOATS + '#include "entdef.h"\n'
        text += "".join(expand(path, seen) for path in files if path.suffix == ".c")
    output.write_text(NOTE + text, "utf-8")
    needed = (path.as_posix().replace(" ", "\\ ") for path in sorted(seen))
    depfile.write_text(f"{output.as_posix()}: {' '.join(needed)}\n", "utf-8")


main()
