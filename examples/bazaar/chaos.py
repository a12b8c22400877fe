"""Kills and pauses the bazaar's processes at random, and starts again whatever has ended."""

import random
import signal
import time
from collections import Counter
from contextlib import suppress

import servers
from market import Failure, Market

# Short, so that a pause may outlast it, or the lease, which is twice as long.
TIMEOUT_TICKS = 50
LONGEST_PAUSE_SECONDS = 1.8
LONGEST_CALM_SECONDS = 0.6
IMPATIENCE = 0.1  # the chance, at each look, that a paused base's bot tries the other


class Chaos:
    def __init__(self, market: Market, database: servers.Server, broker: servers.Server | None,
                 seed: int) -> None:
        self.market = market
        self.others = {"PostgreSQL": database, **({"NATS": broker} if broker else {})}
        self.dice = random.Random(seed)
        self.kills: Counter[str] = Counter()
        self.pauses: Counter[str] = Counter()
        self.fenced = 0  # bases that woke to find their traders taken

    def revive(self, but: str = "") -> bool:
        """Each bot tries any base. Returns whether all were running. `but` is paused."""
        market = self.market
        ended = [role for role in market.roles if market.servers[role].popen.poll() is not None]
        for role in ended:
            self.fenced += role in market.bases and market.servers[role].popen.returncode == 1
            market.servers[role].kill()
            with suppress(Failure):  # as when the database is still locked; the next round retries
                market.start_server(role)
        bases = [role for role in market.bases if role != but]
        for account, bot in list(market.bots.items()):
            base = market.bases_of_bots[account]
            gives_up = base is market.servers.get(but) and self.dice.random() < IMPATIENCE
            if gives_up or bot.popen.poll() is not None or base.popen.poll() is not None:
                ended.append(bot.name)
                bot.kill()
                with suppress(Failure, IndexError):
                    market.start_bot(account, self.dice.choice(bases))
        return not ended

    def play(self, seconds: float, but: str = "") -> None:
        """Now and then a bot logs out, and so in again."""
        deadline = time.monotonic() + seconds
        self.dice.choice(list(self.market.bots.values())).tell("leave")
        while time.monotonic() < deadline:
            time.sleep(0.05)
            if but not in self.others:
                self.revive(but)

    def pause(self, name: str) -> None:
        self.pauses[name] += 1
        send = (self.others[name] if name in self.others
                else self.market.servers[name].popen).send_signal
        send(signal.SIGSTOP)
        try:
            self.play(self.dice.uniform(0, LONGEST_PAUSE_SECONDS), name)
        finally:
            send(signal.SIGCONT)

    def kill(self, name: str) -> None:
        self.kills[name] += 1
        if name in self.others:
            self.others[name].restart(crash=True)
        else:
            self.market.servers[name].kill()

    def strike(self) -> None:
        self.dice.choice([self.kill, self.pause])(
            self.dice.choice([*self.market.roles, *self.others]))
        self.play(self.dice.uniform(0, LONGEST_CALM_SECONDS))

    def calm(self) -> None:
        """Returns once all have been running, each bot with its cell, for longer than a lease."""
        since, trouble = time.monotonic(), ""

        def is_calm() -> bool:
            nonlocal since, trouble
            try:
                if not self.revive():
                    raise Failure("a process had ended")
                cells = {trader["id"] for _, trader in self.market.cells()}
                bases = len(self.market.on_bases())
                if len(cells) < len(self.market.bots) // 2 or bases != len(self.market.bots):
                    raise Failure(f"{bases} traders are loaded, and {len(cells)} have cells")
            except Failure as failure:
                since, trouble = time.monotonic(), str(failure)
            return time.monotonic() > since + 2 * LONGEST_PAUSE_SECONDS
        try:
            self.market.wait_for("every process to be back", is_calm, may_end=True)
        except Failure as failure:
            raise Failure(f"{failure}: {trouble}") from None

    def describe(self) -> str:
        def count(strikes: Counter[str]) -> str:
            return ", ".join(f"{name} {times}" for name, times in sorted(strikes.items())) or "none"
        return (f"Killed: {count(self.kills)}. Paused: {count(self.pauses)}. "
                f"Bases that ended by themselves: {self.fenced}.")
