"""Three bases log the same 1,000 players in and out at random, while they are killed and paused and
the database crashes. Takes the path of chaos_base, and perhaps how many faults of each kind."""

import json
import random
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
sys.path[:0] = [str(ROOT / "tools"), str(ROOT / "tests/support")]
import servers  # noqa: E402
from tap import main  # noqa: E402

PROGRAM = Path(sys.argv[1]).resolve()
LEAST_FAULTS = int(sys.argv[2]) if len(sys.argv) > 2 else 6
ACCOUNTS, FIRST_GOLD, LEASE_SECONDS, FENCED = 1000, 100, 0.7, 3
PATIENCE_SECONDS = 400


class Bases:
    def __init__(self, location):
        self.location = location
        self.running = {}
        self.run_count = 0
        self.fenced_count = 0

    def start(self, process):
        with open(f"{self.run_count}.log", "w") as log:
            self.running[process] = subprocess.Popen(
                [PROGRAM, self.location, str(process), str(self.run_count)], stdout=log)
        self.run_count += 1

    def reap(self, process):
        status = self.running.pop(process).wait(PATIENCE_SECONDS)
        assert status in (0, FENCED, -signal.SIGKILL, -signal.SIGTERM), status
        self.fenced_count += status == FENCED

    def replace_the_ended(self):
        for process in 1, 2, 3:
            if process in self.running and self.running[process].poll() is not None:
                self.reap(process)
            if process not in self.running:
                self.start(process)

    def end(self, number):
        for process in list(self.running):
            self.running[process].send_signal(number)
        for process in list(self.running):
            self.reap(process)


def strike(fault, dice, bases, server):
    """Half of the kills and pauses outlast the lease."""
    process = dice.choice([1, 2, 3])
    victim, seconds = bases.running[process], dice.uniform(0, 2 * LEASE_SECONDS)
    if fault == "kill":
        victim.kill()
        bases.reap(process)
        time.sleep(seconds)
    elif fault == "pause":
        victim.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        victim.send_signal(signal.SIGCONT)
    else:
        server.restart(crash=True)


class Record:
    """What the logs say. A stay runs from the first tick after a login to its last."""

    def __init__(self):
        self.stays = defaultdict(list)  # by account: [first tick, last tick, login's name]
        self.confirmed = defaultdict(set)  # by account: the names of logins that were saved
        self.words = Counter()
        for path in Path().glob("*.log"):
            self.read(path.read_text().split("\n")[:-1])

    def read(self, lines):
        loaded, new, unsaved, captured, now = {}, [], [], 0, None
        for word, *rest in map(str.split, lines):
            self.words[word] += 1
            if word == "in":
                loaded[rest[0]] = [None, None, rest[1]]
                new.append(loaded[rest[0]])
                unsaved.append(rest)
                self.stays[rest[0]].append(loaded[rest[0]])
            elif word == "tick":
                now = int(rest[0])
                while new:
                    new.pop()[0] = now
            elif word == "out":
                loaded.pop(rest[0])[1] = now
            elif word == "captured":
                captured = len(unsaved)
            elif word == "confirmed":
                for account, name in unsaved[:captured]:
                    self.confirmed[account].add(name)
                del unsaved[:captured]
        for stay in loaded.values():
            stay[1] = now


def play(server):
    bases, dice, faults = Bases(server.location), random.Random(1), Counter()
    deadline = time.monotonic() + PATIENCE_SECONDS
    try:
        bases.start(1)
        bases.reap(1)
        while (min(faults["kill"], faults["pause"], 3 * faults["crash"]) < LEAST_FAULTS
               or bases.fenced_count < 2 or len(Record().confirmed) < ACCOUNTS):
            assert time.monotonic() < deadline, (faults, bases.fenced_count)
            bases.replace_the_ended()
            time.sleep(dice.uniform(0.1, 0.5))
            fault, = dice.choices(["kill", "pause", "crash"], [3, 3, 1])
            strike(fault, dice, bases, server)
            faults[fault] += 1
        bases.end(signal.SIGTERM)
    finally:
        bases.end(signal.SIGKILL)
    print(f"# {dict(faults)}, {bases.fenced_count} bases fenced off")


def test_no_entity_is_live_twice_and_no_confirmed_save_is_lost():
    with servers.postgres() as server:
        play(server)
        rows = json.loads(subprocess.check_output(
            [servers.postgres_program("psql"), "-XAt", server.location, "-c",
             'SELECT json_agg(json_build_array(number, gold, history::json)) FROM "Account"']))
    record = Record()
    print(f"# {dict(record.words)}")
    assert record.words["elsewhere"] > ACCOUNTS / 10
    assert len(rows) == ACCOUNTS and sum(gold for _, gold, _ in rows) == ACCOUNTS * FIRST_GOLD
    for number, _, history in rows:
        assert not record.confirmed[str(number)] - set(history), number
        stays = sorted(stay for stay in record.stays[str(number)] if stay[0])
        for earlier, later in zip(stays, stays[1:]):
            assert earlier[1] < later[0], (number, earlier, later)


main(globals())
