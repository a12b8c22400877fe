"""Writes each C sample of the manual to a file, for the tests to include.

usage: extract.py ROOT OUTPUT...   where the second sample of docs/sync.md is sync-2.inc
"""

import re
import sys
import textwrap
from pathlib import Path

# These pages have tests that follow them step by step.
FOLLOWED = {"tutorial", "building"}

root, outputs = Path(sys.argv[1]), {Path(name).name: Path(name) for name in sys.argv[2:]}
samples = {}
for page in [root / "README.md", *root.glob("docs/*.md"), *root.glob("docs/guides/*.md")]:
    blocks = re.findall(r"```c\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    for number, block in enumerate([] if page.stem in FOLLOWED else blocks, 1):
        # Indented as the code around it is, or compilers find the next line misleading.
        samples[f"{page.stem}-{number}.inc"] = textwrap.indent(block, "    ")

recipes = (root / "docs/guides/recipes.md").read_text(encoding="utf-8")
samples["recipes.def"] = "".join(re.findall(r"```entdef\n(.*?)```", recipes, re.S))

if samples.keys() != outputs.keys():
    sys.exit("tests/manual must list and include every C sample, and differs in: "
             + ", ".join(sorted(samples.keys() ^ outputs.keys())))
for name, block in samples.items():
    if not outputs[name].exists() or outputs[name].read_text(encoding="utf-8") != block:
        outputs[name].write_text(block, encoding="utf-8")
