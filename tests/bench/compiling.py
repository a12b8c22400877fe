"""The compile workload: the same types for entdef, flatc and protoc-c, generated and built."""

import os
import random
import re
import resource
import shutil
import tempfile
from pathlib import Path
from typing import Callable

from samples import ROOT, Command, Failure, Samples, Setup, output_of

GENERATED_TYPES = 1000
BUILT_TYPES = 100
GENERATE_ROUNDS = 5
BUILD_ROUNDS = 3

# The properties of the benchmark's entity: how many, and the type in each language.
KINDS = [
    (12, {"def": "i32", "fbs": "int32", "proto": "int32"}),
    (6, {"def": "u16", "fbs": "uint16", "proto": "uint32"}),
    (6, {"def": "u8", "fbs": "uint8", "proto": "uint32"}),
    (4, {"def": "f32", "fbs": "float", "proto": "float"}),
    (2, {"def": "u64", "fbs": "uint64", "proto": "uint64"}),
    (2, {"def": "str<12>", "fbs": "string", "proto": "string"}),
]
AUDIENCES = (["@all_clients"] * 8 + ["@all_clients @detail(medium)"] * 6
             + ["@all_clients @detail(near)"] * 6 + ["@own_client"] * 12)

# What opens the file, opens a type, and declares a field.
TEMPLATES = {
    "def": ("@levels Sight { near(radius=33), medium(radius=67) }",
            "@entity {name} @levels(Sight) {{", "  {name}: {type} {audience},"),
    "fbs": ("namespace many;", "table {name} {{", "  {name}: {type};"),
    "proto": ('syntax = "proto2";\npackage many;', "message {name} {{",
              "  optional {type} {name} = {number};"),
}


def write_schema(folder: Path, language: str, type_count: int) -> Path:
    """Each type has its own field names and order, so that none shares another's tables."""
    opening, type_opening, field = TEMPLATES[language]
    types = [spelling[language] for count, spelling in KINDS for _ in range(count)]
    shuffler = random.Random(1)
    lines = [opening]
    for index in range(type_count):
        shuffler.shuffle(types)
        lines.append(type_opening.format(name=f"Kind{index}"))
        for number, (spelt, audience) in enumerate(zip(types, AUDIENCES), 1):
            name = f"field{index}x{number}"
            lines.append(field.format(name=name, type=spelt, audience=audience, number=number))
        lines.append("}")
    path = folder / f"many.{language}"
    path.write_text("\n".join(lines) + "\n")
    return path


def cpu_seconds(command: Command) -> float:
    """User and system time, of the program and those that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output_of(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def interleave(contenders: dict[str, Callable[[], float]], rounds: int) -> Samples:
    samples: Samples = {name: [] for name in contenders}
    for index in range(rounds):
        for name in sorted(contenders, reverse=index % 2 == 1):
            samples[name].append(contenders[name]())
    return samples


def require_types(product: Path, type_count: int) -> None:
    found = set(re.findall(rb"[Kk]ind(\d+)", product.read_bytes()))
    if len(found) != type_count:
        raise Failure(f"{product.name} has {len(found)} of the {type_count} types")


def time_generators(setup: Setup, folder: Path) -> Samples:
    out = folder / "generated"

    def generate(command: Command, header: str) -> float:
        out.mkdir()
        seconds = cpu_seconds(command)
        require_types(out / header, GENERATED_TYPES)
        shutil.rmtree(out)
        return seconds

    ours = write_schema(folder, "def", GENERATED_TYPES)
    theirs = write_schema(folder, "fbs", GENERATED_TYPES)
    entdef = setup.build / "compiler/entdef"
    return interleave({
        "gen.entdef": lambda: generate([entdef, "gen", ours, "-o", out], "many.h"),
        "gen.flatc": lambda: generate(["flatc", "--cpp", "-o", out, theirs], "many_generated.h"),
    }, setup.rounds or GENERATE_ROUNDS)


def time_builds(setup: Setup, folder: Path) -> Samples:
    os.environ["CCACHE_DISABLE"] = "1"
    compiler = setup.c_compiler

    def build(source: str) -> float:
        product = folder / "many.o"
        seconds = cpu_seconds([*compiler, "-O2", "-I", ROOT / "runtime/include", "-I", folder,
                               "-c", folder / source, "-o", product])
        require_types(product, BUILT_TYPES)
        return seconds

    output_of([setup.build / "compiler/entdef", "gen", write_schema(folder, "def", BUILT_TYPES),
               "-o", folder])
    output_of(["protoc-c", f"-I{folder}", f"--c_out={folder}",
               write_schema(folder, "proto", BUILT_TYPES)])
    return interleave({
        "build.entdef": lambda: build("many.c"),
        "build.protobuf": lambda: build("many.pb-c.c"),
    }, setup.rounds or BUILD_ROUNDS)


def run_compile(setup: Setup) -> Samples:
    with tempfile.TemporaryDirectory(dir=setup.build) as folder:
        return time_generators(setup, Path(folder)) | time_builds(setup, Path(folder))
