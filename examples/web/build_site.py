"""Builds the page: build_site.py OUTPUT PACKAGE SCHEMA ENTDEF TSC

It needs no bundler, since the page's import map says where the package is.
"""

import shutil
import subprocess
import sys
from pathlib import Path

site, package, schema, entdef, tsc = (Path(name).absolute() for name in sys.argv[1:])
shutil.rmtree(site, ignore_errors=True)
shutil.copytree(
    Path(__file__).parent, site, ignore=shutil.ignore_patterns("*.py", "*.c", "meson.build")
)
shutil.copytree(package, site / "node_modules/entdef")
subprocess.run([entdef, "gen", schema, "--client", "--typescript", "-o", site], check=True)
subprocess.run(
    [
        tsc,
        "--strict",
        "--target",
        "es2025",
        "--module",
        "esnext",
        "--moduleResolution",
        "bundler",
        site / "main.ts",
    ],
    check=True,
)
