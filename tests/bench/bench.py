"""Measures entdef beside its peers. A missed target is reported; only a failed check fails."""

import argparse
import json
import sys
import time
from pathlib import Path
from statistics import median

import chart
import machine
from figures import RATIOS, REPORTS, Result, evaluate, number_text
from samples import ROOT, Failure, Samples, Setup
from workloads import WORKLOADS, run_schema


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help=f"run only these workloads: {', '.join(WORKLOADS)}")
    parser.add_argument("--json", action="store_true", help="end with a line of JSON")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the ratios as SVG")
    parser.add_argument("--rounds", type=int, metavar="N", help="repeat each workload N times")
    parser.add_argument("--schema", type=Path, metavar="FILE",
                        help="play that schema as plain is played, beside plain")
    arguments = parser.parse_intermixed_args()
    for name in arguments.names:
        if name not in WORKLOADS:
            parser.error(f"no workload is called '{name}': choose from {', '.join(WORKLOADS)}")
    if arguments.schema and not arguments.schema.is_file():
        parser.error(f"there is no schema at '{arguments.schema}'")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds needs a number from 1 up")
    if arguments.chart and (arguments.chart.is_dir() or not arguments.chart.parent.is_dir()):
        parser.error(f"cannot write a chart at '{arguments.chart}'")
    return arguments


def sample_text(name: str, samples: Samples) -> str:
    value = median(samples[name])
    if name.startswith("bytes.") or name.endswith("_bytes"):
        return f"{number_text(value)} B"
    units = (("s", 1.0), ("ms", 1e-3), ("us", 1e-6), ("ns", 1e-9))
    unit, size = next((pair for pair in units if value >= pair[1]), units[-1])
    return f"{number_text(value / size)} {unit}"


def cells(result: Result, samples: Samples) -> list[str]:
    figure, low, high = result.figure, min(result.rounds), max(result.rounds)
    terms = [figure.series, figure.divisor] if figure.divisor else []
    return [
        figure.key,
        number_text(result.value),
        str(figure.target or ""),
        "" if not figure.target else "met" if figure.target.is_met(result.value) else "MISSED",
        f"{number_text(low)} to {number_text(high)}" if len(result.rounds) > 1 else "",
        " / ".join(f"{name.split('.')[1]} {sample_text(name, samples)}" for name in terms),
    ]


def print_table(heading: str, results: list[Result], samples: Samples) -> None:
    if not results:
        return
    rows = [[heading, "result", "target", "verdict", "rounds", "from"],
            *(cells(result, samples) for result in results)]
    widths = [max(map(len, column)) for column in zip(*rows)]
    print()
    for row in rows:
        padded = [cell.ljust(width) for cell, width in zip(row, widths)]
        padded[1] = row[1].rjust(widths[1])
        print("  ".join(padded).rstrip())


def measure(names: list[str], setup: Setup) -> Samples:
    samples: Samples = {}
    workloads = {name: WORKLOADS[name] for name in names}
    if setup.schema:
        workloads["schema"] = run_schema
    for name, run in workloads.items():
        start = time.monotonic()
        samples |= run(setup)
        print(f"ran {name} in {time.monotonic() - start:.0f} s", file=sys.stderr)
    return samples


def main() -> int:
    arguments = read_arguments()
    runs_all = not arguments.names and not arguments.schema
    names = [name for name in WORKLOADS if name in arguments.names or runs_all]
    setup = Setup(ROOT / "build/bench", ROOT / "build/colyseus", arguments.rounds,
                  arguments.schema)
    try:
        print(machine.hardware())
        print(machine.versions(setup, "colyseus" in names), flush=True)
        samples = measure(names, setup)
        ratios, reports = evaluate(RATIOS, samples), evaluate(REPORTS, samples)
        print_table("ratio", ratios, samples)
        print_table("report", reports, samples)
        if arguments.chart:
            arguments.chart.write_text(chart.draw(ratios, machine.hardware()), encoding="utf-8")
    except (Failure, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    if arguments.json:
        print(json.dumps({each.figure.key: round(each.value, 4) for each in ratios + reports}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
