"""The workloads, by name. To add one, list here what makes its samples (a native one is also listed
in main.c), and in figures.py what to report of them."""

import tempfile
from typing import Callable

from compiling import run_compile
from samples import Samples, Setup, output_of, read_samples, take_turns

COLYSEUS_ROUNDS = 5


def native(name: str) -> Callable[[Setup], Samples]:
    def run(setup: Setup) -> Samples:
        samples: Samples = {}
        options = ["--rounds", str(setup.rounds)] if setup.rounds else []
        read_samples(output_of([setup.native, name, *options]).decode().splitlines(), samples)
        return samples

    return run


def run_colyseus(setup: Setup) -> Samples:
    """entdef's rounds are the first of those that `tick` checks."""
    rounds = setup.rounds or COLYSEUS_ROUNDS
    with tempfile.NamedTemporaryFile(dir=setup.build) as scene:
        scene.write(output_of([setup.native, "export", "--rounds", str(rounds)]))
        scene.flush()
        samples = take_turns([
            [setup.native, "tick", "--only", "entdef", "--unchecked", "--paced",
             "--rounds", str(rounds)],
            ["node", setup.colyseus / "main.js", scene.name, str(rounds)],
        ], rounds)
    return {name.replace("tick.", "colyseus."): series for name, series in samples.items()}


WORKLOADS: dict[str, Callable[[Setup], Samples]] = {
    "access": native("access"),
    "delta": native("delta"),
    "snapshot": native("snapshot"),
    "tick": native("tick"),
    "colyseus": run_colyseus,
    "bytes": native("bytes"),
    "scale": native("scale"),
    "crowd": native("crowd"),
    "memory": native("memory"),
    "script": native("script"),
    "load": native("load"),
    "store": native("store"),
    "compile": run_compile,
}
