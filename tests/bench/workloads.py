"""The workloads, by name. To add one, list here what makes its samples (a native one is also listed
in main.c, and a tick case in cases.c), and in figures.py what to report of them."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Callable, Sequence

from compiling import run_compile
from figures import FEATURES
from samples import ROOT, Command, Samples, Setup, output_of, read_samples, take_turns

sys.path.append(str(ROOT / "tools"))
import servers  # noqa: E402

COLYSEUS_ROUNDS = 3
COLYSEUS_TICKS = 2  # timed in each round. One of its ticks of the game takes seconds.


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


def prepare_web_client(setup: Setup, options: Command, folder: Path) -> None:
    shutil.copytree(setup.build / "clients/npm", folder / "node_modules/entdef")
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "packets").write_bytes(output_of([setup.native, "packets", *options]))
    output_of([setup.compiler, "gen", ROOT / "tests/bench/schemas/game.def", "--client",
               "--typescript", "-o", folder])
    output_of(["tsc", "--module", "nodenext", "--target", "es2025", folder / "game.ts"])


def race_colyseus(setup: Setup, case: str, with_clients: bool = False) -> Samples:
    """Both play the same ticks, which they warm up on and are timed on alike."""
    rounds = setup.rounds or COLYSEUS_ROUNDS
    options = ["--only", case, "--rounds", str(rounds), "--ticks", str(COLYSEUS_TICKS)]
    with tempfile.TemporaryDirectory(dir=setup.build) as name:
        folder = Path(name)
        (folder / "scene").write_bytes(output_of([setup.native, "export", *options]))
        if with_clients:
            prepare_web_client(setup, options, folder)
        samples = take_turns([[setup.native, "tick", "--paced", *options],
                              ["node", setup.colyseus / "main.js", folder / "scene",
                               *[folder] * with_clients]], rounds)
    return renamed(samples, "colyseus")


def run_colyseus(setup: Setup) -> Samples:
    return race_colyseus(setup, "game_stream", with_clients=True) | race_colyseus(setup, "plain")


def run_message(setup: Setup) -> Samples:
    samples = native("message")(setup)
    peers = samples["message.protobuf"], samples["message.flatbuffers"]
    return samples | {"message.faster_peer": min(peers, key=median)}


def run_postgres(setup: Setup) -> Samples:
    with servers.postgres() as server:
        os.environ["ENTDEF_BENCH_POSTGRES"] = server.location
        return native("postgres")(setup)


def run_cluster(setup: Setup) -> Samples:
    with servers.nats() as server:
        os.environ["ENTDEF_BENCH_NATS"] = server.location
        os.environ["ENTDEF_BENCH_NATS_PID"] = str(server.pid)
        return native("cluster")(setup)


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
    "game": cases("game", ["plain", "game"], 5),
    "features": cases("features", ["plain", *FEATURES], 5),
    "tick": cases("tick", ["plain", "baseline", "idle", "memcpy"], 9),
    "colyseus": run_colyseus,
    "apply": cases("apply", ["plain", "apply", "apply_older"], 5),
    "edit": native("edit"),
    "near": native("near"),
    "message": run_message,
    "join": cases("join", ["join", "join_stream"], 2),
    "still": cases("still", ["still", "nearly_still"], 3),
    "stalls": native("stalls"),
    "bytes": native("bytes"),
    "rocks": native("rocks"),
    "scale": cases("scale", ["plain", "plain_10x", "plain_10x_two"], 5, ["--ticks", "8"]),
    "game_scale": cases("game_scale", ["game", "game_10x"], 3, ["--ticks", "6"]),
    "crowd": cases("crowd", ["crowd_free", "crowd_budget"], 5),
    "memory": native("memory"),
    "script": native("script"),
    "loops": native("loops"),
    "load": native("load"),
    "store": native("store"),
    "postgres": run_postgres,
    "cluster": run_cluster,
    "compile": run_compile,
}
