"""The workloads, by name. To add one, list here what makes its samples (a native one is also listed
in main.c), and in figures.py what to report of them."""

import tempfile
from pathlib import Path
from typing import Callable, Sequence

from compiling import run_compile
from figures import FEATURES
from samples import ROOT, Command, Samples, Setup, output_of, read_samples


def native(name: str) -> Callable[[Setup], Samples]:
    def run(setup: Setup) -> Samples:
        samples: Samples = {}
        options = ["--rounds", str(setup.rounds)] if setup.rounds else []
        read_samples(output_of([setup.native, name, *options]).decode().splitlines(), samples)
        return samples

    return run


def renamed(samples: Samples, workload: str) -> Samples:
    return {f"{workload}.{name.split('.')[1]}": series for name, series in samples.items()}


def cases(workload: str, names: Sequence[str], rounds: int,
          options: Command = ()) -> Callable[[Setup], Samples]:
    """Those cases of cases.c take turns."""
    def run(setup: Setup) -> Samples:
        samples: Samples = {}
        read_samples(output_of([setup.native, "tick", "--only", ",".join(names), *options,
                                "--rounds", str(setup.rounds or rounds)]).decode().splitlines(),
                     samples)
        return renamed(samples, workload)

    return run


def run_schema(setup: Setup) -> Samples:
    assert setup.schema
    with tempfile.TemporaryDirectory(dir=setup.build) as folder:
        library = Path(folder, "played.so")
        output_of([setup.compiler, "gen", setup.schema, "--name", "played", "-o", folder])
        output_of([*setup.c_compiler, "-shared", "-fPIC", "-I", ROOT / "runtime/include",
                   Path(folder, "played.c"), "-o", library])
        return cases("schema", ["plain", "schema"], 5, ["--schema", library])(setup)


WORKLOADS: dict[str, Callable[[Setup], Samples]] = {
    "access": native("access"),
    "delta": native("delta"),
    "snapshot": native("snapshot"),
    "game": cases("game", ["plain", "game"], 7),
    "features": cases("features", ["plain", *FEATURES], 5),
    "tick": cases("tick", ["plain", "baseline", "idle", "memcpy"], 9),
    "apply": cases("apply", ["plain", "apply", "apply_older"], 5),
    "bytes": native("bytes"),
    "scale": cases("scale", ["plain", "plain_10x", "plain_10x_two"], 5),
    "game_scale": cases("game_scale", ["game", "game_10x"], 3),
    "crowd": cases("crowd", ["crowd_free", "crowd_budget"], 5),
    "memory": native("memory"),
    "script": native("script"),
    "load": native("load"),
    "store": native("store"),
    "compile": run_compile,
}
