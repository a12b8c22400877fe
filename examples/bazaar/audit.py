"""The demo's last word: whether every copy of every trader agrees, and the gold adds up."""

import statistics
import subprocess
from dataclasses import dataclass, field

from market import Failure, Market, Trader

# As in bazaar.def and game.c.
FIRST_GOLD = 1000
GHOST_MARGIN = 25


@dataclass
class Audit:
    faults: list[str] = field(default_factory=list)
    gold: dict[str, int] = field(default_factory=dict)  # by where it was counted
    compared_values: int = 0

    def compare(self, real: Trader, copy: Trader | None, where: str) -> None:
        for key in ["x", "gold"]:
            if not copy or copy[key] != real[key]:
                self.faults.append(f"trader {real['id']} has {key} {real[key]} in its cell, "
                                   f"and {copy[key] if copy else 'nothing'} {where}")

    def count(self, traders: list[Trader], where: str, expected: int) -> None:
        self.gold[where] = gold = sum(trader["gold"] for trader in traders)
        if gold != expected:
            self.faults.append(f"there is {gold} gold {where}, and should be {expected}")


def by_id(traders: list[Trader]) -> dict[int, Trader]:
    return {trader["id"]: trader for trader in traders}


def ask_database(market: Market, psql: str, sql: str) -> list[list[str]]:
    place = [word for word in market.database.split() if not word.startswith("password=")]
    password = market.database.split("password=")[1].split()[0]
    done = subprocess.run([psql, "-XAt", " ".join(place), "-c", sql], capture_output=True,
                          text=True, env={**market.environment, "PGPASSWORD": password})
    if done.returncode:
        raise Failure(done.stderr.strip())
    return [line.split("|") for line in done.stdout.splitlines()]


def saved_traders(market: Market, psql: str) -> list[Trader]:
    rows = ask_database(market, psql, 'SELECT entity_id, "Body.position.x", gold FROM "Trader"')
    return [dict(zip(["id", "x", "gold"], map(int, row))) for row in rows]


def check_ghosts(audit: Audit, market: Market) -> None:
    cells = market.cells()
    for role in market.sides:
        ghosts = by_id([trader for trader in market.traders(role) if trader["ghost"]])
        for home, real in cells:
            if home != role and (real["id"] in ghosts or abs(real["x"]) <= GHOST_MARGIN):
                audit.compare(real, ghosts.pop(real["id"], None), f"as a ghost in the {role}")
        audit.faults += [f"the {role} has a stray ghost of trader {each}" for each in ghosts]


def check_replicas(audit: Audit, market: Market) -> None:
    """The process that has a bot's cell lists what it may see, and the bot checks the list."""
    accounts = {trader["id"]: trader["account"] for trader in market.on_bases()}
    unchecked = set(market.bots)
    for role, real in market.cells():
        lines = [market.servers[role].ask(f"view {real['id']}")]
        while lines[-1].startswith(("seen", "value")):
            lines.append(market.servers[role].read())
        audit.compared_values += sum(line.startswith("value") for line in lines)
        account = accounts.get(real["id"], 0)
        if account not in unchecked:
            audit.faults.append(f"the {role} has a cell too many for trader {real['id']}")
        elif market.bots[account].ask("\n".join(["compare", *lines])) != "0":
            audit.faults.append(f"bot {account}'s replica differs from the server")
        unchecked.discard(account)
    audit.faults += [f"bot {account} has no cell" for account in unchecked]


def check_copies(audit: Audit, market: Market, psql: str) -> dict[str, list[Trader]]:
    """Stops the bases, so that all is saved. Returns the traders as each place has them."""
    cells = [trader for _, trader in market.cells()]
    copies = {"on the bases": market.on_bases()}
    market.stop_bases()
    copies["in PostgreSQL"] = saved_traders(market, psql)
    for where, traders in copies.items():
        for real in cells:
            audit.compare(real, by_id(traders).get(real["id"]), where)
    return {"in the cells": cells, **copies}


def close_the_books(market: Market, psql: str) -> Audit:
    """For a market at rest, with every account logged in."""
    audit = Audit()
    check_ghosts(audit, market)
    check_replicas(audit, market)
    for where, traders in check_copies(audit, market, psql).items():
        audit.count(traders, where, FIRST_GOLD * len(market.accounts))
    return audit


def describe_play(market: Market) -> list[str]:
    crossings = f"{market.total('crossings')}, with {market.total('migrations')} migrations"
    payments = f"{market.total('payments')}, with {market.total('ghost_payments')} to a ghost"
    lines = [f"  crossings   {crossings}", f"  payments    {payments}"]
    freezes = [us / 1000 for role in market.sides for us in market.status(role)["freezes_us"]]
    if freezes:
        lines.insert(1, f"  frozen for  {statistics.median(freezes):.1f} ms in the median "
                        f"migration, and {max(freezes):.1f} ms in the longest")
    return lines
