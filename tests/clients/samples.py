"""Writes the schema and the C programs of docs/clients: samples.py SCHEMA SERVER CLIENT

Each program takes its port from the environment, and the client its name too.
"""

import re
import sys
from pathlib import Path

PAGES = Path(__file__).resolve().parents[2] / "docs/clients"


def samples(page, language):
    return re.findall(f"```{language}\n(.*?)```", (PAGES / page).read_text("utf-8"), re.S)


if __name__ == "__main__":
    (schema,), (server,), (client,) = (
        samples("first.md", "entdef"),
        samples("first.md", "c"),
        samples("c.md", "c"),
    )
    client = client.replace('"Ada", 3', 'getenv("NAME"), strlen(getenv("NAME"))').replace(
        "status != ENT_OK", "(int)status"
    )
    programs = (
        "#include <stdlib.h>\n" + text.replace("7000", '(uint16_t)atoi(getenv("PORT"))')
        for text in (server, client)
    )
    for path, text in zip(sys.argv[1:], [schema, *programs]):
        Path(path).write_text(text, "utf-8")
