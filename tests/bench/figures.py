"""What the benchmark reports, and the targets. A figure is the median over the rounds of one series
of samples, or of the ratio of two within each round."""

from dataclasses import dataclass
from statistics import median
from typing import Iterable

from samples import Samples


@dataclass(frozen=True)
class Target:
    limit: float
    is_floor: bool

    def is_met(self, value: float) -> bool:
        return value >= self.limit if self.is_floor else value <= self.limit

    def __str__(self) -> str:
        return f"{'>=' if self.is_floor else '<='} {self.limit:g}"


def at_least(limit: float) -> Target:
    return Target(limit, True)


def at_most(limit: float) -> Target:
    return Target(limit, False)


@dataclass(frozen=True)
class Figure:
    key: str
    series: str
    divisor: str | None = None
    target: Target | None = None
    scale: float = 1


RATIOS = [
    Figure("get_vs_struct", "access.get_entdef", "access.get_struct", at_most(1.15)),
    Figure("set_vs_hand", "access.set_entdef", "access.set_hand", at_most(1.25)),
    Figure("set_vs_cpython", "access.set_cpython", "access.set_entdef", at_least(12)),
    Figure("delta_vs_protobuf", "delta.protobuf", "delta.entdef", at_least(7)),
    Figure("delta_vs_flatbuffers", "delta.flatbuffers", "delta.entdef", at_least(3.5)),
    Figure("snapshot_vs_flatbuffers", "snapshot.flatbuffers", "snapshot.entdef", at_least(12)),
    Figure("snapshot_vs_memcpy", "snapshot.entdef", "snapshot.memcpy", at_most(2.5)),
    Figure("tick_vs_baseline", "tick.baseline", "tick.entdef", at_least(2.5)),
    Figure("tick_vs_colyseus", "colyseus.colyseus", "colyseus.entdef", at_least(150)),
    Figure("bytes_vs_kbengine", "bytes.entdef", "bytes.kbengine", at_most(0.6)),
    Figure("tick_10x", "scale.one_worker", "scale.usual", at_most(14)),
    Figure("tick_idle", "tick.idle", "tick.entdef", at_most(1.3)),
    Figure("tick_two_threads", "scale.one_worker_wall", "scale.two_workers_wall", at_least(1.5)),
    Figure("load_10x", "load.large", "load.small", at_most(14)),
    Figure("script_vs_setattr", "script.setattr", "script.python", at_least(3)),
    Figure("store_update_vs_hand", "store.update_entdef", "store.update_hand", at_most(1.5)),
    Figure("store_insert_vs_hand", "store.insert_entdef", "store.insert_hand", at_most(1.5)),
    Figure("gen_vs_flatc", "gen.flatc", "gen.entdef", at_least(3)),
    Figure("build_vs_protobuf", "build.entdef", "build.protobuf", at_most(3)),
]

REPORTS = [
    Figure("tick_ms", "tick.entdef", scale=1e3),
    Figure("tick_lossy_ms", "tick.lossy", scale=1e3),
    Figure("crowd_ms", "crowd.entdef", scale=1e3),
    Figure("load_100k_ms", "load.large", scale=1e3),
    Figure("script_python_ns", "script.python", scale=1e9),
    Figure("script_lua_ns", "script.lua", scale=1e9),
    Figure("script_vs_property", "script.property", "script.python"),
    Figure("script_lua_vs_setattr", "script.setattr", "script.lua"),
    Figure("script_lua_vs_newindex", "script.newindex", "script.lua"),
    Figure("tick_lossy_vs_reliable", "tick.lossy", "tick.entdef"),
    Figure("tick_vs_memcpy", "tick.entdef", "tick.memcpy"),
    Figure("delta_vs_flatbuffers_verified", "delta.flatbuffers_verified", "delta.entdef"),
    Figure("snapshot_vs_flatbuffers_verified", "snapshot.flatbuffers_verified", "snapshot.entdef"),
    Figure("snapshot_vs_protobuf", "snapshot.protobuf", "snapshot.entdef"),
    Figure("bytes_per_tick", "tick.entdef_bytes"),
    Figure("bytes_per_lossy_tick", "tick.lossy_bytes"),
    Figure("entities_in_view", "memory.in_view"),
    Figure("memory_per_entity", "memory.per_entity"),
    Figure("memory_per_pair", "memory.per_pair"),
    Figure("memory_per_added_pair", "memory.per_added_pair", target=at_most(32)),
    Figure("store_rows_per_second", "store.entdef_rate"),
    Figure("store_hand_rows_per_second", "store.hand_rate"),
    Figure("store_tick_ms", "store.pause", scale=1e3),
    Figure("allocations_per_tick", "memory.allocations", target=at_most(0)),
]


@dataclass(frozen=True)
class Result:
    figure: Figure
    rounds: list[float]

    @property
    def value(self) -> float:
        return median(self.rounds)


def evaluate(figures: Iterable[Figure], samples: Samples) -> list[Result]:
    """Leaves out the figures of workloads that did not run."""
    results = []
    for figure in figures:
        if figure.series not in samples:
            continue
        rounds = [sample * figure.scale for sample in samples[figure.series]]
        if figure.divisor:
            rounds = [a / b for a, b in zip(rounds, samples[figure.divisor], strict=True)]
        results.append(Result(figure, rounds))
    return results


def number_text(value: float) -> str:
    """Three significant digits, and never an exponent."""
    decimals = 0 if value >= 100 or not value else 1 if value >= 10 else 2 if value >= 1 else 3
    return f"{value:,.{decimals}f}"
