"""Builds a client's package, or the WebAssembly for one: pack.py wasm|npm|unity OUTPUT INPUT..."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
MOST_MEMORY_BYTES = 1 << 31  # so that no pointer is negative in JavaScript
SMALL_YET_QUICK = ["-Oz", "-flto", "-mllvm", "-inline-threshold=50"]
STACK_BYTES = 1 << 18  # for values that are nested as deeply as a schema allows


def wasm(output: Path, source: str, clang: str) -> None:
    """It exports what the TypeScript declares. An -O in linking would run any wasm-opt."""
    declared = (
        (HERE / "web/src/memory.ts")
        .read_text("utf-8")
        .split("interface Exports")[1]
        .split("\n}")[0]
    )
    exports = [f"-Wl,--export={name}" for name in re.findall(r"^  (\w+)\(", declared, re.MULTILINE)]
    # Debian's wasi-libc has only the target's older name.
    command = [clang, "--target=wasm32-wasi", "-Wno-deprecated"]
    built = output.with_suffix(".o")
    subprocess.run([*command, "-std=c11", *SMALL_YET_QUICK, "-c", source, "-o", built], check=True)
    subprocess.run(
        [
            *command,
            "-mexec-model=reactor",
            built,
            *exports,
            "-lc-printscan-no-floating-point",
            "-o",
            output,
            "-Wl,--strip-all,--compress-relocations,--stack-first",
            f"-Wl,-z,stack-size={STACK_BYTES},--max-memory={MOST_MEMORY_BYTES}",
        ],
        check=True,
    )


def npm(output: Path, binary: str, tsc: str) -> None:
    shutil.rmtree(output, ignore_errors=True)
    subprocess.run([tsc, "--project", HERE / "web", "--outDir", output], check=True)
    shutil.copy(binary, output)
    shutil.copy(HERE / "web/package.json", output)


def unity(output: Path, *plugins: str) -> None:
    shutil.rmtree(output, ignore_errors=True)
    shutil.copytree(HERE / "unity", output)
    (output / "Plugins").mkdir()
    for plugin in plugins:
        shutil.copy(plugin, output / "Plugins")


if sys.argv[1] == "unity":
    unity(Path(sys.argv[2]), *sys.argv[3:])
else:
    (wasm if sys.argv[1] == "wasm" else npm)(Path(sys.argv[2]), *sys.argv[3:])
