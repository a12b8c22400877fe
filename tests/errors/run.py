"""Each FOLDER/NAME.def must make `entdef check` fail with exactly the text in NAME.txt."""
import difflib
import functools
import os
import pathlib
import subprocess
import sys

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1] / "support"))
from tap import run_cases  # noqa: E402

HERE = pathlib.Path(__file__).resolve().parent
ENTDEF = os.path.abspath(sys.argv[1])


def check(schema):
    run = subprocess.run([ENTDEF, "check", schema.name], cwd=schema.parent, capture_output=True)
    printed = run.stderr.decode()
    expected = schema.with_suffix(".txt")
    if os.environ.get("ENTDEF_REFRESH") == "1":
        expected.write_bytes(run.stderr)
    wanted = expected.read_bytes().decode() if expected.exists() else ""
    found = list(difflib.unified_diff(wanted.splitlines(), printed.splitlines(), lineterm=""))
    if run.returncode != 1 or run.stdout:
        found.append(f"exit status {run.returncode}, standard output {run.stdout!r}")
    assert not found, "\n".join(found)


run_cases({f"{schema.parent.name}-{schema.stem}": functools.partial(check, schema)
           for schema in sorted(HERE.glob("*/*.def"))})
