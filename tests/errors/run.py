"""Each NAME.def here must make `entdef check` fail with exactly the text in NAME.txt."""
import difflib
import os
import pathlib
import subprocess
import sys

HERE = pathlib.Path(__file__).resolve().parent


def faults(entdef, schema):
    run = subprocess.run([entdef, "check", schema.name], cwd=HERE, capture_output=True)
    printed = run.stderr.decode()
    expected = schema.with_suffix(".txt")
    if os.environ.get("ENTDEF_REFRESH") == "1":
        expected.write_bytes(run.stderr)
    wanted = expected.read_bytes().decode() if expected.exists() else ""
    found = list(difflib.unified_diff(wanted.splitlines(), printed.splitlines(), lineterm=""))
    if run.returncode != 1 or run.stdout:
        found.append(f"exit status {run.returncode}, standard output {run.stdout!r}")
    return found


def main():
    entdef = os.path.abspath(sys.argv[1])
    schemas = sorted(HERE.glob("*.def"))
    print(f"1..{len(schemas)}")
    for number, schema in enumerate(schemas, 1):
        found = faults(entdef, schema)
        print(f"{'not ok' if found else 'ok'} {number} - {schema.stem}")
        for line in found:
            print(line, file=sys.stderr)


main()
