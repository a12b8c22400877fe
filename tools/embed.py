"""Turns files into C arrays that end in a NUL: embed.py OUTPUT.h FILE...

The array of page.css is named page_css.
"""

import sys
from pathlib import Path

BYTES_PER_LINE = 24


def array_of(path: Path) -> str:
    data = path.read_bytes() + b"\0"
    lines = (",".join(map(str, data[at:at + BYTES_PER_LINE])) + ",\n"
             for at in range(0, len(data), BYTES_PER_LINE))
    name = path.name.replace(".", "_")
    return f"static const unsigned char {name}[] = {{\n{''.join(lines)}}};\n"


Path(sys.argv[1]).write_text("".join(array_of(Path(name)) for name in sys.argv[2:]))
