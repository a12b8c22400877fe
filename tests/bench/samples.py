"""What the workloads share: where things are, and running programs that print samples."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, Sequence

# A series such as "tick.entdef" has one number for each round.
Samples = dict[str, list[float]]
Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parents[2]


class Failure(Exception):
    """A contender failed a check, or could not run."""


@dataclass(frozen=True)
class Setup:
    build: Path
    colyseus: Path  # a copy of colyseus/, with its packages
    rounds: int | None  # in place of each workload's own number
    schema: Path | None  # a user's, to play beside plain

    @property
    def compiler(self) -> Path:
        return self.build / "compiler/entdef"

    @property
    def native(self) -> Path:
        return self.build / "tests/bench/entdef-bench"

    @property
    def c_compiler(self) -> list[str]:
        """The command that built the native program, without any cache in front."""
        targets = json.loads((self.build / "meson-info/intro-targets.json").read_text())
        command = next(part["compiler"] for target in targets if target["name"] == self.native.name
                       for part in target["target_sources"] if part.get("language") == "c")
        return [word for word in command if not word.endswith("ccache")]


def require_success(command: Command, status: int) -> None:
    if status:
        raise Failure(f"`{' '.join(map(str, command))}` ended with status {status}")


def output_of(command: Command) -> bytes:
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    require_success(command, done.returncode)
    return done.stdout


def read_samples(lines: Iterable[str], samples: Samples) -> None:
    """Reads lines of "SERIES NUMBER", up to the end or the line "ready"."""
    for line in lines:
        if line.strip() == "ready":
            return
        name, number = line.split()
        samples.setdefault(name, []).append(float(number))


def take_turns(commands: Sequence[Command], rounds: int) -> Samples:
    """Interleaves programs that say "ready", and wait for a line, before each round."""
    samples: Samples = {}
    programs: list[subprocess.Popen[str]] = []

    def await_turn_end(program: subprocess.Popen[str]) -> None:
        read_samples(program.stdout or (), samples)

    try:
        for command in commands:
            programs.append(subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1))
            await_turn_end(programs[-1])
        for program in programs * rounds:
            print(file=program.stdin, flush=True)
            await_turn_end(program)
    except BrokenPipeError:
        pass  # Its status says why.
    finally:
        for program in programs:
            program.communicate()
    for command, program in zip(commands, programs):
        require_success(command, program.returncode)
    return samples
