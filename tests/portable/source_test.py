"""What portability asks that needs no cross compiler.

usage: source_test.py ENTDEF MIXED_RESULTS
"""

import re
import sys
from pathlib import Path

from harness import ROOT, main, read, run

MIXED_RESULTS = Path(sys.argv[2]).resolve()

# -Wpedantic and -Wvla catch the rest: statement expressions, empty structs and variable arrays.
NOT_IN_MSVC = re.compile(
    r"\b(__builtin_\w+|__attribute__|__asm__|__typeof__|__int128|__extension__|__restrict__|"
    r"__atomic_\w+|__sync_\w+|_Atomic|_Complex|max_align_t|aligned_alloc|ssize_t|strn?casecmp)\b|"
    r"\[static\b|<(stdatomic|threads|unistd|strings|pthread|sys/\w+)\.h>")
GUARD = re.compile(r"#\s*(ifdef __GNUC__|if defined\(__GNUC__\)[^|]*$|if ENT_HAS_AVX2_VERSIONS$)")


def unguarded(text):
    """The extensions outside any branch that only a compiler which has them takes."""
    guards = []
    code = re.sub(r'"(\\.|[^"\\\n])*"|/\*.*?\*/', "", text, flags=re.DOTALL)
    for line in code.splitlines():
        if re.match(r"#\s*(else|elif|endif)", line):
            guards.pop()
        if re.match(r"#\s*(if|else|elif)", line):
            guards.append(bool(GUARD.match(line)))
        if not any(guards):
            yield from (found[0] for found in NOT_IN_MSVC.finditer(line))


def test_the_scan_knows_a_guard_from_its_fallback():
    text = "#ifdef __GNUC__\n#if A\n__asm__\n#endif\n#else\n__builtin_trap();\n#endif\n_Atomic int"
    assert list(unguarded(text)) == ["__builtin_trap", "_Atomic"]


def test_the_amalgamation_and_generated_code_use_nothing_that_msvc_lacks():
    folders = ["runtime/core", "runtime/client", "runtime/include", "generated", "tests/golden"]
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch]")]
    assert len(paths) > 100
    found = [f"{path}: {word}" for path in paths for word in unguarded(read(path))]
    assert not found, "\n".join(found)


def test_the_stand_in_for_check_reports_a_failure():
    done = run(MIXED_RESULTS, status=1)
    assert [line.split(" - ")[0] for line in done.stdout.splitlines()] == \
        ["1..3", "ok 1", "not ok 2", "ok 3"]
    assert "_i == 1" in done.stderr


main(globals())
