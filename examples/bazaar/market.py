"""The bazaar's processes: starting them, asking them how things stand, and ending them."""

import json
import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

PATIENCE_SECONDS = 120
# Half a minute, for which a busy machine may stall a process. A game would take a few seconds.
TIMEOUT_TICKS = 3000
REST_TICKS = 50  # more than lie between two saves, which is when a base gets the other's calls

Status = dict[str, Any]  # console.c has the keys
Trader = dict[str, int]


class Failure(Exception):
    """The demo cannot go on."""


class Process:
    """A server or a bot. It ends when its input closes, so it cannot outlive this process."""

    def __init__(self, name: str, command: list[str], environment: dict[str, str],
                 log: IO[str] | None) -> None:
        self.name = name
        # In a session of its own, Ctrl-C does not reach it, and things end in order.
        self.popen = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment,
            text=True, start_new_session=True)
        self._lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.popen.stdout
        with self.popen.stdout as output:
            for line in output:
                self._lines.put(line)
        self._lines.put("")

    def tell(self, order: str) -> None:
        assert self.popen.stdin
        with suppress(BrokenPipeError):  # reading says so
            print(order, file=self.popen.stdin, flush=True)

    def read(self) -> str:
        try:
            line = self._lines.get(timeout=PATIENCE_SECONDS)
        except queue.Empty:
            raise Failure(f"{self.name} does not answer") from None
        if not line:
            self._lines.put(line)  # for the next to ask
            raise Failure(f"{self.name} ended early")
        return line.rstrip("\n")

    def ask(self, order: str) -> str:
        self.tell(order)
        return self.read()

    def finish(self) -> None:
        """Waits for it to end well, by itself."""
        try:
            if self.popen.wait(PATIENCE_SECONDS):
                raise Failure(f"{self.name} failed")
        except subprocess.TimeoutExpired:
            raise Failure(f"{self.name} does not end") from None
        finally:
            self.kill()

    def kill(self) -> None:
        assert self.popen.stdin
        self.popen.kill()
        self.popen.wait()
        with suppress(BrokenPipeError):
            self.popen.stdin.close()


class Market:
    """With no `nats_url`, one server is the base and both sides. Call `kill_all` at the end."""

    def __init__(self, programs: Path, database: str, nats_url: str | None,
                 log: IO[str] | None = None, base_count: int = 2) -> None:
        self.programs = programs
        self.database = database + " connect_timeout=60"
        self.log = log
        self.timeout_ticks = TIMEOUT_TICKS
        self.bases = ["base", "other"][:base_count] if nats_url else ["all"]
        self.sides = ["west", "east"] if nats_url else ["all"]
        self.roles = list(dict.fromkeys([*self.sides, *self.bases]))
        self.servers: dict[str, Process] = {}
        self.bots: dict[int, Process] = {}
        self.bases_of_bots: dict[int, Process] = {}
        self.accounts: set[int] = set()  # all that have ever logged in
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith("PG")}
        self.environment.update(BAZAAR_DATABASE=self.database, BAZAAR_NATS=nats_url or "")

    def start_server(self, role: str) -> None:
        command = [str(self.programs / "bazaar-server"), role, str(self.timeout_ticks)]
        self.servers[role] = Process(f"the {role} server", command, self.environment, self.log)
        self.status(role)

    def stop_server(self, role: str) -> None:
        self.servers[role].popen.terminate()
        self.servers[role].finish()
        del self.servers[role]

    def start_bot(self, account: int, base: str | None = None) -> None:
        base = base or self.bases[account // 2 % len(self.bases)]
        port = self.status(base)["port"]
        command = [str(self.programs / "bazaar-bot"), str(port), str(account)]
        self.bots[account] = Process(f"bot {account}", command, self.environment, self.log)
        self.bases_of_bots[account] = self.servers[base]
        self.accounts.add(account)

    def stop_bases(self, crash: bool = False) -> None:
        """They log the bots out and save, unless they are to crash."""
        for role in self.bases:
            if crash:
                self.servers.pop(role).kill()
            else:
                self.stop_server(role)
        while self.bots:
            self.bots.popitem()[1].kill()

    def kill_all(self) -> None:
        for process in [*self.bots.values(), *self.servers.values()]:
            process.kill()

    def status(self, role: str) -> Status:
        status: Status = json.loads(self.servers[role].ask("status"))
        return status

    def traders(self, role: str) -> list[Trader]:
        return list(self.status(role)["traders"])

    def on_bases(self) -> list[Trader]:
        return [trader for role in self.bases for trader in self.traders(role)]

    def total(self, key: str) -> int:
        return sum(trader[key] for trader in self.on_bases())

    def cells(self) -> list[tuple[str, Trader]]:
        return [(role, trader) for role in self.sides for trader in self.traders(role)
                if trader["cell"]]

    def wait_for(self, goal: str, is_reached: Callable[[], bool], may_end: bool = False) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_reached():
            for process in [*self.servers.values(), *self.bots.values()]:
                if process.popen.poll() is not None and not may_end:
                    raise Failure(f"{process.name} ended early")
            if time.monotonic() > deadline:
                raise Failure(f"gave up waiting for {goal}")
            time.sleep(0.03)

    def wait_for_more(self, key: str, count: int) -> None:
        """Patience starts afresh with each step, so there is no limit to `count`."""
        reached = self.total(key)
        goal = reached + count
        while reached < goal:
            self.wait_for(key.replace("_", " "), lambda: self.total(key) > reached)
            reached = self.total(key)

    def wait_for_cells(self) -> None:
        """One that is on its way may be found on both sides, or on neither."""
        self.wait_for("a cell for each bot",
                      lambda: len({trader["id"] for _, trader in self.cells()}) == len(self.bots))

    def come_to_rest(self) -> None:
        """Returns once no server has been busy for some ticks after a moment that all share."""
        for bot in self.bots.values():
            bot.ask("stop")
        marks: dict[str, int] = {}

        def is_at_rest() -> bool:
            now = {role: self.status(role) for role in self.roles}
            if not marks or any(now[role]["busy_tick"] >= marks[role] for role in now):
                marks.update({role: now[role]["tick"] for role in now})
            return all(now[role]["tick"] > marks[role] + REST_TICKS for role in now)
        self.wait_for("everything to come to rest", is_at_rest)
