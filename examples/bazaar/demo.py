"""./run demo cluster: starts the bazaar on loopback, lets bots play, and checks what is left."""

import argparse
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from types import FrameType
from typing import IO

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
import chaos  # noqa: E402
import servers  # noqa: E402
from audit import close_the_books, describe_play, saved_traders  # noqa: E402
from market import Failure, Market  # noqa: E402

LAST_LINES = 40


def say(text: str) -> None:
    print(text, flush=True)


def open_market(market: Market, bot_count: int) -> None:
    for role in market.roles:
        market.start_server(role)
    for account in range(1, bot_count + 1):
        market.start_bot(account)
    market.wait_for_cells()


def log_out_and_in(market: Market, account: int) -> None:
    market.bots[account].tell("leave")
    market.bots[account].finish()
    del market.bots[account]
    market.wait_for("a logout", lambda: all(trader["account"] != account
                                            for trader in market.on_bases()))
    market.start_bot(account)
    market.wait_for_cells()


def restart_nats(market: Market, broker: servers.Server) -> str:
    """A cell stands still in mid-migration until the server is gone."""
    market.servers["west"].ask("trip")
    broker.stop(crash=True)
    last_tick = market.status("west")["tick"] + 20
    market.wait_for("some ticks", lambda: bool(market.status("west")["tick"] > last_tick))
    broker.start()
    market.wait_for_more("migrations", 2)
    resent = sum(market.status(role)["resent_bytes"] for role in market.roles)
    return f"Killed NATS in mid-migration and restarted it: {resent} bytes were sent again."


def restart_cell(market: Market) -> str:
    market.servers["east"].ask("trip")
    market.servers["east"].kill()
    market.start_server("east")
    market.wait_for_cells()
    return "Killed the east in mid-migration and restarted it: the bases restored its traders."


def restart_base(market: Market) -> str:
    market.stop_bases()
    for role in market.bases:
        market.start_server(role)
    for account in market.accounts:
        market.start_bot(account)
    market.wait_for_cells()
    return "Stopped the bases and restarted them: the traders came back from PostgreSQL."


def wreak_havoc(market: Market, database: servers.Server, broker: servers.Server | None,
                options: argparse.Namespace) -> str:
    """A trader that has never been saved would be made again, with new gold."""
    market.wait_for("the first saves", lambda: len(
        saved_traders(market, servers.postgres_program("psql"))) == len(market.accounts))
    havoc = chaos.Chaos(market, database, broker, options.seed)
    for _ in range(options.chaos):
        havoc.strike()
    havoc.calm()
    return havoc.describe()


def play(market: Market, database: servers.Server, broker: servers.Server | None,
         options: argparse.Namespace) -> None:
    market.wait_for_more("crossings", options.crossings // 2)
    log_out_and_in(market, 1)
    say("Bot 1 logged out and in again.")
    if options.restart == "nats" and broker:
        say(restart_nats(market, broker))
    elif options.restart:
        say(restart_cell(market) if options.restart == "cell" else restart_base(market))
    if options.chaos:
        say(wreak_havoc(market, database, broker, options))
    market.wait_for_more("crossings", options.crossings - options.crossings // 2)
    market.wait_for_more("ghost_payments" if broker else "payments", 1)
    market.come_to_rest()


def report(market: Market, options: argparse.Namespace) -> bool:
    if options.desync:
        role, trader = market.cells()[0]
        market.servers[role].ask(f"desync {trader['id']}")
    lines = describe_play(market)
    audit = close_the_books(market, servers.postgres_program("psql"))
    counts = ", ".join(f"{gold} {where}" for where, gold in audit.gold.items())
    say("\n".join(["", *lines, f"  gold        {counts}", ""]))
    if audit.faults:
        say("\n".join(f"FAILED: {fault}." for fault in audit.faults))
        return False
    say("The gold adds up, and every replica matches the server: "
        f"{audit.compared_values} values compared in {options.bots} bots.")
    return True


def run(options: argparse.Namespace, database: servers.Server, log: IO[str] | None = None) -> bool:
    with ExitStack() as stack:
        broker = None if options.one_process else stack.enter_context(servers.nats())
        url = broker.location if broker else None
        market = Market(options.programs, database.location, url, log)
        stack.callback(market.kill_all)
        if options.chaos:
            market.timeout_ticks = chaos.TIMEOUT_TICKS
        open_market(market, options.bots)
        cast = "NATS, PostgreSQL, two bases, two cells" if broker else "PostgreSQL, one server"
        say(f"Started {cast} and {options.bots} bots on {servers.HOST}.")
        play(market, database, broker, options)
        matches = report(market, options)
        for role in list(market.servers):
            market.stop_server(role)
    return matches


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if text.isascii() and text.isdigit() and least <= int(text) <= most:
            return int(text)
        raise argparse.ArgumentTypeError(f"takes a whole number from {least} to {most}, "
                                         f"not '{text}'")
    return read


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run demo cluster", allow_abbrev=False)
    parser.add_argument("--programs", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--bots", type=whole_number(2, 64), default=8, metavar="N",
                        help="how many client processes to start (8)")
    parser.add_argument("--crossings", type=whole_number(1, 10**9), default=100, metavar="N",
                        help="play until the border has been crossed this often (100)")
    parser.add_argument("--one-process", action="store_true",
                        help="run the same game in one server, without NATS")
    parser.add_argument("--restart", choices=["nats", "cell", "base"],
                        help="half way, kill NATS or a cell, or stop the bases; then restart them")
    parser.add_argument("--chaos", type=whole_number(0, 10**6), default=0, metavar="N",
                        help="half way, kill or pause so many processes at random (0)")
    parser.add_argument("--seed", type=whole_number(0, 10**9), default=1, metavar="N",
                        help="picks which (1)")
    parser.add_argument("--desync", action="store_true",
                        help="add a coin after the last tick, to see the check fail")
    options = parser.parse_args(words)
    if options.one_process and options.restart in ["nats", "cell"]:
        parser.error(f"with --one-process there is no {options.restart} to restart")
    return options


class Stopped(BaseException):
    """By the signal whose number is its argument."""


def main() -> int:
    options = parse(sys.argv[1:])
    stop_signals = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]

    def stop(number: int, _: FrameType | None) -> None:
        for each in stop_signals:  # a second one is not to cut the cleaning up short
            signal.signal(each, signal.SIG_IGN)
        raise Stopped(number)
    for number in stop_signals:
        signal.signal(number, stop)
    try:
        # The servers have much to say of each fault, which is of use only if the check fails.
        with servers.postgres() as database, tempfile.TemporaryFile("a+") as log:
            matches = False
            try:
                matches = run(options, database, log if options.chaos else None)
            finally:
                log.seek(0)
                sys.stderr.writelines([] if matches else log.readlines()[-LAST_LINES:])
            return 0 if matches else 1
    except (Failure, servers.ServerError, FileNotFoundError) as error:
        print(f"bazaar: {error}", file=sys.stderr)
        return 1
    except (Stopped, BrokenPipeError) as error:
        cause = error.args[0] if isinstance(error, Stopped) else signal.SIGPIPE
        signal.signal(cause, signal.SIG_DFL)
        signal.raise_signal(cause)
        return 1


if __name__ == "__main__":
    sys.exit(main())
