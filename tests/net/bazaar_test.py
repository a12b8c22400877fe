"""The cluster demo. Takes the paths of bazaar-server and puppet; prints TAP.

A few tests run it as a person does. The rest call it, and share one PostgreSQL.
"""

import io
import os
import re
import signal
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / folder) for folder in ["examples/bazaar", "tools", "tests/emit"]]
import audit  # noqa: E402
import demo  # noqa: E402
import harness  # noqa: E402
import servers  # noqa: E402
from market import PATIENCE_SECONDS, Market, Process  # noqa: E402

PROGRAMS = Path(sys.argv[1]).resolve().parent
PUPPET = str(Path(sys.argv[2]).resolve())
COMMAND = [sys.executable, "-B", demo.__file__, f"--programs={PROGRAMS}"]
PSQL = servers.postgres_program("psql")
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
MATCH = r"adds up, and every replica matches the server: [1-9]\d+ values compared in \d bots\.\n$"
WALK_TO, PAY, RECEIVE = range(3)  # only the first two are exposed


def sql(text):
    return audit.ask_database(Market(PROGRAMS, database.location, None), PSQL, text)


def empty_the_database():
    sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


def play(*words, matches=True):
    """What the demo prints, and what its processes do."""
    empty_the_database()
    options = demo.parse([COMMAND[-1], "--bots=6", "--crossings=12", *words])
    with open("log", "a") as log, redirect_stdout(io.StringIO()) as output:
        try:
            result = demo.run(options, database, log)
        finally:
            sys.stderr.write(harness.read("log"))
    assert result == matches, output.getvalue()
    return output.getvalue(), harness.read("log")


@contextmanager
def open_market(bot_count, base_count=2):
    """With no base, it is all in one process."""
    empty_the_database()
    with ExitStack() as stack:
        url = stack.enter_context(servers.nats()).location if base_count else None
        market = Market(PROGRAMS, database.location, url, base_count=base_count)
        stack.callback(market.kill_all)
        demo.open_market(market, bot_count)
        yield market


def numbers(pattern, text):
    found = re.search(pattern, text)
    assert found, f"no {pattern} in:\n{text}"
    return [int(number) for number in found.groups()]


def gold_in(output):
    return numbers(r"gold +(\d+) in the cells, (\d+) on the bases, (\d+) in PostgreSQL", output)


# ---- As a person runs it ----

def descendants(pid):
    try:
        children = [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children")
                    for child in path.read_text().split()]
    except OSError:
        return []
    return children + [each for child in children for each in descendants(child)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


@contextmanager
def running_demo(*words, tidies_at_once=True):
    """Yields it once the bots have logged in. Afterwards, nothing of it may be left."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)  # PostgreSQL does not run as root
        with subprocess.Popen([*COMMAND, *words], env={**os.environ, "TMPDIR": folder},
                              start_new_session=True, **PIPES) as process:
            try:
                assert process.stdout.readline().startswith("Started"), process.stderr.read()
                family = descendants(process.pid)
                assert len(family) >= 5 and os.listdir(folder)
                yield process
            finally:
                process.kill()
        deadline = time.monotonic() + (0 if tidies_at_once else PATIENCE_SECONDS)
        while os.listdir(folder) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not os.listdir(folder)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while any(map(is_running, family)):
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_the_gold_adds_up_and_nothing_is_left_behind():
    with running_demo("--crossings=40") as process:
        output, errors = process.communicate()
    assert (process.returncode, errors) == (0, ""), output + errors
    crossings, migrations = numbers(r"crossings +(\d+), with (\d+) migrations", output)
    payments, to_ghosts = numbers(r"payments +(\d+), with (\d+) to a ghost", output)
    assert crossings >= 40 and migrations >= 30 and payments > to_ghosts > 0
    assert gold_in(output) == [8000] * 3 and re.search("The gold " + MATCH, output)
    assert re.search(r"frozen for +\d+\.\d ms", output)


def test_an_unsent_change_fails_the_demo():
    with running_demo("--desync", "--one-process", "--bots=2", "--crossings=1") as process:
        output, errors = process.communicate()
    assert process.returncode == 1 and "adds up" not in output
    assert "FAILED: there is 2001 gold in the cells, and should be 2000." in output
    assert "replica differs" in output and re.search(r"bot \d: value \d+ gold: the server", errors)


def test_ctrl_c_leaves_nothing_behind():
    with running_demo("--bots=2", "--crossings=100000") as process:
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate()[1] == "" and process.returncode == -signal.SIGINT


def test_nor_does_a_demo_that_is_killed():
    with running_demo("--bots=2", "--crossings=100000", tidies_at_once=False) as process:
        process.kill()


def test_wrong_usage_is_explained():
    for words, said in [("--bots 1", "from 2 to 64"), ("--crossings x", "not 'x'"),
                        ("--one-process --restart cell", "no cell to restart")]:
        assert said in harness.run(*COMMAND, *words.split(), status=2).stderr


def test_a_server_has_no_address_of_its_own():
    for role, variable in [("west", "BAZAAR_NATS"), ("all", "BAZAAR_DATABASE")]:
        for environment in [{}, {variable: ""}, {variable: " "}]:
            done = subprocess.run([PROGRAMS / "bazaar-server", role, "100"], env=environment,
                                  stdin=subprocess.DEVNULL, **PIPES)
            assert done.returncode == 2 and f"{variable} is not set" in done.stderr


# ---- Restarts ----

def test_one_process_plays_the_same_game():
    output, errors = play("--one-process")
    assert numbers(r"with (\d+) migrations", output) == [0] and not errors
    assert gold_in(output) == [6000] * 3 and re.search(MATCH, output)


def test_a_nats_restart_loses_nothing():
    output, errors = play("--restart=nats")
    assert numbers(r"(\d+) bytes were sent again", output)[0] > 0 and "lost" not in errors
    assert gold_in(output) == [6000] * 3 and re.search(MATCH, output)


def test_a_cell_killed_in_mid_migration_costs_no_gold():
    output, errors = play("--restart=cell")
    assert "process 1 lost its link to process 3" in errors
    assert gold_in(output) == [6000] * 3 and re.search(MATCH, output)


def test_random_kills_and_pauses_cost_no_gold():
    output, _ = play("--chaos=15")
    assert re.search(r"Killed: \w+ \d.* Paused: \w+ \d", output)
    assert gold_in(output) == [6000] * 3 and re.search(MATCH, output)


def test_a_killed_cells_traders_keep_their_last_values():
    with open_market(6) as market:
        market.wait_for_more("payments", 10)
        market.come_to_rest()
        before = audit.by_id([trader for _, trader in market.cells()])
        for role in market.sides:
            market.servers[role].kill()
            market.start_server(role)
        market.wait_for_cells()
        market.come_to_rest()
        assert audit.by_id([trader for _, trader in market.cells()]) == before
        assert not audit.close_the_books(market, PSQL).faults


def test_a_restarted_base_keeps_its_traders_and_repeats_no_id():
    with open_market(4) as market:
        market.wait_for("a save in mid-play",
                        lambda: sql('SELECT 1 FROM "Trader" WHERE "Tally.payments" > 0'))
        ids = {trader["account"]: trader["id"] for trader in market.on_bases()}
        demo.restart_base(market)
        market.start_bot(5)
        market.wait_for_cells()
        market.wait_for_more("migrations", 5)
        market.come_to_rest()
        now = {trader["account"]: trader["id"] for trader in market.on_bases()}
        assert now.pop(5) not in ids.values() and now == ids
        assert not audit.close_the_books(market, PSQL).faults
    assert sql('SELECT logins FROM "Trader" ORDER BY account') == [["2"]] * 4 + [["1"]]


def test_a_killed_base_comes_back_with_its_last_save_and_its_cells_are_gone():
    with open_market(4, base_count=1) as market:
        market.wait_for("a save in mid-play", lambda: len(
            sql('SELECT 1 FROM "Trader" WHERE "Tally.migrations" > 0')) == 4)
        market.servers["west"].ask("trip")
        market.stop_bases(crash=True)
        assert any(market.traders(role) for role in market.sides)
        market.start_server("base")  # which waits until PostgreSQL is done with the last one
        market.wait_for("the orphans to go", lambda: not any(map(market.traders, market.sides)))
        market.come_to_rest()

        saved = audit.by_id(audit.saved_traders(market, PSQL))
        mail = sql("SELECT target_id, arguments::jsonb ->> 'amount' FROM entdef_calls")
        puppet = Puppet(market, 1)
        market.wait_for("its cell", lambda: bool(market.cells()))
        market.come_to_rest()
        owed = sum(int(amount) for target, amount in mail if int(target) == puppet.id)
        assert [each["gold"] for _, each in market.cells()] == [saved[puppet.id]["gold"] + owed]

        for account in market.accounts:
            market.start_bot(account)
        assert puppet.read() == "closed: duplicate key or id"
        puppet.finish()
        market.wait_for_cells()
        market.wait_for_more("migrations", 2)
        market.come_to_rest()
        assert not audit.close_the_books(market, PSQL).faults


def test_a_trader_is_unloaded_on_logging_out():
    with open_market(3, base_count=0) as market:
        market.wait_for_more("payments", 5)
        market.bots[1].tell("leave")
        market.bots.pop(1).finish()
        market.wait_for("the unloading", lambda: len(market.traders("all")) == 2)
        market.start_bot(1)
        market.wait_for_cells()
        market.come_to_rest()
        assert not audit.close_the_books(market, PSQL).faults


# ---- The check can fail ----

def test_each_copy_that_differs_is_named():
    with open_market(0, base_count=1) as market:
        puppet = Puppet(market, 1)
        puppet.walk_to(-3)
        market.come_to_rest()
        market.servers["west"].ask(f"desync {puppet.id}")
        faults = audit.Audit()
        audit.check_ghosts(faults, market)
        audit.check_copies(faults, market, PSQL)
        puppet.kill()
    assert [fault.replace(f"trader {puppet.id} ", "") for fault in faults.faults] == [
        f"has gold 1001 in its cell, and 1000 {where}"
        for where in ["as a ghost in the east", "on the bases", "in PostgreSQL"]]


def test_gold_from_nowhere_is_found_though_every_copy_agrees():
    with open_market(2, base_count=0) as market:
        market.stop_bases()
        sql('UPDATE "Trader" SET gold = gold + 1 WHERE account = 1')
        demo.open_market(market, 2)
        market.come_to_rest()
        assert audit.close_the_books(market, PSQL).faults == [
            f"there is 2001 gold {where}, and should be 2000"
            for where in ["in the cells", "on the bases", "in PostgreSQL"]]


# ---- Clients that do as the test says ----

def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


class Puppet(Process):
    def __init__(self, market, account):
        port = market.status("base")["port"]
        super().__init__("the puppet", [PUPPET, str(port), str(account)], market.environment, None)
        self.market = market
        self.type = int(self.read())
        self.id = next(trader["id"] for trader in market.traders("base")
                       if trader["account"] == account)

    def call(self, entity, method, arguments, times=1):
        head = b"".join(map(varint, [entity, self.type, method, len(arguments)]))
        self.tell((b"\x20" + (head + arguments) * times + b"\0").hex())

    def walk_to(self, x):
        """Once it is there, its earlier calls have run."""
        self.call(self.id, WALK_TO, struct.pack("<i", x))
        self.market.wait_for("a walk", lambda: any(
            (trader["id"], trader["x"]) == (self.id, x) for _, trader in self.market.cells()))


def money(other, amount):
    return varint(other) + struct.pack("<I", amount)


def test_a_logout_waits_for_the_cells_last_values_and_for_a_late_payment():
    with open_market(0, base_count=1) as market:
        payer, payee = Puppet(market, 1), Puppet(market, 3)
        payer.walk_to(-5)
        payee.walk_to(-6)
        market.come_to_rest()
        market.servers["west"].popen.send_signal(signal.SIGSTOP)
        rested = market.status("base")["busy_tick"]
        payer.call(payer.id, PAY, money(payee.id, 9))
        market.wait_for("the call", lambda: market.status("base")["busy_tick"] > rested)
        market.servers["base"].popen.terminate()
        assert payer.read() == payee.read() == "closed: ok"
        assert [trader["gold"] for trader in market.traders("base")] == [1000, 1000]
        market.servers["west"].popen.send_signal(signal.SIGCONT)
        market.servers["base"].finish()
    assert sql('SELECT gold FROM "Trader" ORDER BY account') == [["991"], ["1009"]]


def test_a_client_that_calls_what_it_may_not_gains_nothing():
    def purses():
        market.come_to_rest()
        return {trader["id"]: trader["gold"] for _, trader in market.cells()}

    with open_market(0, base_count=1) as market:
        victim, thief = Puppet(market, 1), Puppet(market, 2)
        victim.walk_to(-3)
        thief.walk_to(3)
        purses()
        thief.call(victim.id, PAY, money(thief.id, 20))
        thief.call(victim.id, WALK_TO, struct.pack("<i", -30))
        thief.call(thief.id, PAY, money(victim.id, 7))  # to show that these are well made
        thief.walk_to(4)
        honest = {victim.id: 1007, thief.id: 993}
        assert purses() == honest

        for method, arguments in [(RECEIVE, money(victim.id, 500)), (65535, money(victim.id, 500)),
                                  (PAY, money(victim.id, 2**32 - 500))]:
            thief.call(thief.id, method, arguments)
            assert thief.read() == "closed: malformed bytes"
            thief.finish()
            thief = Puppet(market, 2)
        while thief.popen.poll() is None:
            thief.call(thief.id, WALK_TO, struct.pack("<i", 4), times=1000)
        assert thief.read() == "closed: past a limit"

        thief = Puppet(market, 2)
        assert purses() == honest and market.cells()[0][1]["x"] == -3
        for puppet in [victim, thief]:
            market.start_bot(1 if puppet is victim else 2)
            assert puppet.read() == "closed: duplicate key or id"
            puppet.finish()
        market.wait_for_more("migrations", 2)
        market.come_to_rest()
        assert not audit.close_the_books(market, PSQL).faults


with servers.postgres() as database:
    harness.main(globals())
