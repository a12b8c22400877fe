"""Lists the ENT_API functions of some headers for a linker: exports.py OUTPUT HEADER...

OUTPUT's suffix picks the form: .map for ELF, .list for macOS, and .def for Windows.
"""

import re
import sys
from pathlib import Path

FORMS = {
    ".map": ("{\nglobal:\n", "    {};\n", "local:\n    *;\n};\n"),
    ".list": ("", "_{}\n", ""),
    ".def": ("EXPORTS\n", "    {}\n", ""),
}


def functions_of(header: Path) -> list[str]:
    names = []
    for declaration in re.findall(r"^ENT_API\b[^;]*", header.read_text("utf-8"), re.MULTILINE):
        function = re.search(r"(\w+)\(", declaration)
        if not function:
            # Data would need dllimport on Windows, and on ELF its size would be part of the ABI.
            sys.exit(f"{header}: export a function instead of data: {declaration}")
        names.append(function[1])
    return names


output = Path(sys.argv[1])
head, line, tail = FORMS[output.suffix]
functions = [name for header in sys.argv[2:] for name in functions_of(Path(header))]
output.write_text(head + "".join(map(line.format, functions)) + tail)
