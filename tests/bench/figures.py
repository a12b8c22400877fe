"""What the benchmark reports, and the targets. A figure is the median over the rounds of one series
of samples, or of the ratio of two within each round. A worst case is the greatest instead."""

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
    is_worst: bool = False  # the greatest of the rounds, in place of their median


def worst_time(key: str, series: str) -> Figure:
    return Figure(key, series, scale=1e3, is_worst=True)


def tick_times(key: str, series: str) -> list[Figure]:
    return [Figure(f"{key}_ms", series, scale=1e3),
            worst_time(f"{key}_worst_ms", f"{series}_worst")]


# The cases that change plain in one way, each with the most that it may cost beside plain.
FEATURES = {"wide": 1.3, "composite": 2, "containers": 2, "churn": 1.7, "lossy": 1.5,
            "idle_budget": 1.15, "own_view": 3, "hide": 1.3, "calls": 2, "one_call": 1.1,
            "groups": 1.4}

RATIOS = [
    Figure("game_vs_plain", "game.game", "game.plain", at_most(5)),
    Figure("game_vs_colyseus", "colyseus.colyseus_game_stream", "colyseus.game_stream",
           at_least(100)),
    Figure("game_10x", "game_scale.game_10x_wall", "game_scale.game_wall", at_most(8)),
    *(Figure(f"{name}_vs_plain", f"features.{name}", "features.plain", at_most(limit))
      for name, limit in FEATURES.items()),
    Figure("crowd_budget_vs_free", "crowd.crowd_budget", "crowd.crowd_free", at_most(2.5)),
    Figure("edit_10000_vs_200", "edit.write_10000", "edit.write_200", at_most(2)),
    Figure("apply_vs_plain", "apply.apply", "apply.plain", at_most(3)),
    Figure("game_message_vs_peers", "message.faster_peer", "message.entdef", at_least(2)),
    Figure("near_vs_scan", "near.scan", "near.radius", at_least(100)),
    Figure("schema_vs_plain", "schema.schema", "schema.plain"),
    Figure("get_vs_struct", "access.get_entdef", "access.get_struct", at_most(1.15)),
    Figure("set_vs_hand", "access.set_entdef", "access.set_hand", at_most(1.3)),
    Figure("set_vs_cpython", "access.set_cpython", "access.set_entdef", at_least(12)),
    Figure("snapshot_vs_memcpy", "snapshot.entdef", "snapshot.memcpy", at_most(2.5)),
    Figure("tick_vs_baseline", "tick.baseline", "tick.plain", at_least(2.5)),
    Figure("web_vs_colyseus", "colyseus.decoder_colyseus", "colyseus.decoder_entdef", at_least(5)),
    Figure("tick_vs_colyseus", "colyseus.colyseus_plain", "colyseus.plain", at_least(150)),
    Figure("bytes_vs_kbengine", "bytes.entdef", "bytes.kbengine", at_most(0.35)),
    Figure("rocks_bytes", "rocks.stream_bytes", target=at_most(1.5)),
    Figure("rocks_lossy_bytes", "rocks.lossy_bytes", target=at_most(3)),
    Figure("tick_10x", "scale.plain_10x", "scale.plain", at_most(14)),
    Figure("tick_idle", "tick.idle", "tick.plain", at_most(1.3)),
    Figure("tick_two_threads", "scale.plain_10x_wall", "scale.plain_10x_two_wall", at_least(1.7)),
    Figure("load_10x", "load.large", "load.small", at_most(14)),
    Figure("script_vs_setattr", "script.setattr", "script.python", at_least(3)),
    Figure("store_update_vs_hand", "store.update_entdef", "store.update_hand", at_most(1.5)),
    Figure("store_insert_vs_hand", "store.insert_entdef", "store.insert_hand", at_most(1.5)),
    Figure("cluster_vs_single", "cluster.spread", "cluster.single", at_most(2.5)),
    Figure("postgres_load_vs_select", "postgres.batch", "postgres.select", at_most(4)),
    Figure("gen_vs_flatc", "gen.flatc", "gen.entdef", at_least(2)),
    Figure("build_vs_protobuf", "build.entdef", "build.protobuf", at_most(3)),
]

REPORTS = [
    *tick_times("schema", "schema.schema"),
    Figure("schema_bytes_per_tick", "schema.schema_bytes"),
    Figure("schema_in_view", "schema.schema_in_view"),
    *tick_times("game", "game.game"),
    Figure("game_bytes_per_tick", "game.game_bytes"),
    Figure("game_in_view", "game.game_in_view"),
    *tick_times("game_stream", "colyseus.game_stream"),
    Figure("game_bytes_vs_colyseus", "colyseus.game_stream_bytes",
           "colyseus.colyseus_game_stream_bytes"),
    *tick_times("tick", "tick.plain"),
    *(figure for name in FEATURES for figure in tick_times(name, f"features.{name}")),
    *tick_times("crowd_free", "crowd.crowd_free"),
    *tick_times("crowd_budget", "crowd.crowd_budget"),
    Figure("apply_older_vs_plain", "apply.apply_older", "apply.plain"),
    Figure("near_ms", "near.radius", scale=1e3),
    Figure("nearest_vs_scan", "near.scan", "near.nearest"),
    Figure("near_after_moves_vs_scan", "near.scan", "near.moved"),
    Figure("edit_us", "edit.write_10000", scale=1e6),
    Figure("insert_us", "edit.shift_10000", scale=1e6),
    Figure("insert_10000_vs_200", "edit.shift_10000", "edit.shift_200"),
    Figure("insert_bytes", "edit.shift_10000_bytes", target=at_most(40), is_worst=True),
    Figure("game_message_vs_protobuf", "message.protobuf", "message.entdef"),
    Figure("game_message_vs_flatbuffers_verified", "message.flatbuffers_verified",
           "message.entdef"),
    Figure("game_message_bytes_vs_flatbuffers", "message.entdef_bytes",
           "message.flatbuffers_bytes"),
    worst_time("join_worst_ms", "join.join_worst"),
    worst_time("join_stream_worst_ms", "join.join_stream_worst"),
    *tick_times("still", "still.still"),
    *tick_times("nearly_still", "still.nearly_still"),
    *tick_times("large_value", "stalls.large"),
    Figure("large_value_mib", "stalls.large_bytes", scale=2**-20),
    worst_time("deaths_worst_ms", "stalls.deaths_worst"),
    worst_time("deaths_later_worst_ms", "stalls.deaths_later_worst"),
    Figure("deaths_left_mib", "stalls.deaths_bytes", scale=2**-20),
    Figure("load_100k_ms", "load.large", scale=1e3),
    Figure("next_of_type_vs_array", "loops.type", "loops.array"),
    Figure("query_after_spawn_vs_still", "loops.query_spawn", "loops.query_still"),
    *(Figure(f"{language}_{loop}_vs_own", f"loops.{language}_{loop}",
             f"loops.{language}_{loop}_own")
      for language in ("lua", "python") for loop in ("list", "structs", "map")),
    Figure("script_python_ns", "script.python", scale=1e9),
    Figure("script_lua_ns", "script.lua", scale=1e9),
    Figure("script_vs_property", "script.property", "script.python"),
    Figure("script_lua_vs_setattr", "script.setattr", "script.lua"),
    Figure("script_lua_vs_newindex", "script.newindex", "script.lua"),
    Figure("tick_vs_memcpy", "tick.plain", "tick.memcpy"),
    Figure("delta_vs_protobuf", "delta.protobuf", "delta.entdef"),
    Figure("delta_vs_flatbuffers", "delta.flatbuffers", "delta.entdef"),
    Figure("snapshot_vs_flatbuffers", "snapshot.flatbuffers", "snapshot.entdef"),
    Figure("delta_vs_flatbuffers_verified", "delta.flatbuffers_verified", "delta.entdef"),
    Figure("snapshot_vs_flatbuffers_verified", "snapshot.flatbuffers_verified", "snapshot.entdef"),
    Figure("snapshot_vs_protobuf", "snapshot.protobuf", "snapshot.entdef"),
    Figure("bytes_per_tick", "tick.plain_bytes"),
    Figure("bytes_per_lossy_tick", "features.lossy_bytes"),
    Figure("entities_in_view", "memory.in_view"),
    Figure("memory_per_entity", "memory.per_entity"),
    Figure("memory_per_pair", "memory.per_pair"),
    Figure("memory_per_added_pair", "memory.per_added_pair", target=at_most(32)),
    Figure("store_rows_per_second", "store.entdef_rate"),
    Figure("store_hand_rows_per_second", "store.hand_rate"),
    Figure("store_tick_ms", "store.pause", scale=1e3),
    *(Figure(f"cluster_{part}_ms", f"cluster.{part}", scale=1e3)
      for part in ["single", "base", "west", "east", "nats"]),
    Figure("cluster_with_nats_vs_single", "cluster.with_nats", "cluster.single"),
    Figure("cluster_mb_per_tick", "cluster.bytes", scale=1e-6),
    Figure("cluster_migrations_per_tick", "cluster.migrations"),
    Figure("postgres_load_ms", "postgres.batch", scale=1e3),
    Figure("postgres_load_tick_ms", "postgres.pause", scale=1e3),
    Figure("postgres_single_load_ms", "postgres.single", scale=1e3),
    Figure("allocations_per_tick", "memory.allocations", target=at_most(0)),
]


@dataclass(frozen=True)
class Result:
    figure: Figure
    rounds: list[float]

    @property
    def value(self) -> float:
        return max(self.rounds) if self.figure.is_worst else median(self.rounds)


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
