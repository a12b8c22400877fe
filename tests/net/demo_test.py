"""The demo, run as a person runs it. Takes the paths of skirmish-server and entdef; prints TAP."""

import fcntl
import os
import pty
import re
import shutil
import signal
import sqlite3
import struct
import subprocess
import sys
import tempfile
import termios
from contextlib import closing
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
from tap import main  # noqa: E402

SERVER = str(Path(sys.argv[1]).resolve())
ENTDEF = str(Path(sys.argv[2]).resolve())
SCHEMA = Path(__file__).resolve().parents[2] / "schemas/skirmish.def"
MATCH = r"Every replica matches the server: ([1-9]\d+) values compared in %s\."
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def play(*words, status=0, server=SERVER):
    done = subprocess.run([server, *words], timeout=200, **PIPES)
    assert done.returncode == status, f"{words} gave {done.returncode}:\n{done.stderr}"
    return done


def start_long_game():
    """The server and its clients' process ids, once the first tick has been played."""
    server = subprocess.Popen([SERVER, "--ticks", "20000"], **PIPES)
    while not server.stdout.readline().startswith("   1"):
        assert server.poll() is None
    children = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()
    assert len(children) == 3
    return server, [int(pid) for pid in children]


def finish(server):
    """The clients share the server's pipes, so this returns only when every one has ended."""
    output, errors = server.communicate(timeout=100)
    assert "Every replica" not in output
    return errors


def on_terminal(rows, columns, *words, interrupt=False, **environment):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
    server = subprocess.Popen(
        [SERVER, *words], stdout=theirs, start_new_session=True,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment})
    os.close(theirs)
    text = ""
    try:
        while chunk := os.read(ours, 65536):
            text += chunk.decode()
            if interrupt and "kB/s" in text:
                os.killpg(server.pid, signal.SIGINT)
                interrupt = False
    except OSError:  # how Linux says that the last process has closed the terminal
        pass
    os.close(ours)
    return server.wait(timeout=100), text


def frames_of(text):
    frames = re.findall(r"\033\[H(.*?)\033\[J", text, re.S)
    assert frames
    return [re.sub(r"\033\[[\d;]*[mK]", "", frame).splitlines() for frame in frames]


def test_plain_text_shows_each_tick_and_ends_with_a_match():
    done = play()
    lines = done.stdout.splitlines()
    ticks = [int(line.split()[0]) for line in lines[2:-3]]
    assert re.fullmatch(r"The clients played through [1-9]\d* calls\.", lines[-3])
    assert len(ticks) > 300 and ticks == list(range(1, len(ticks) + 1))
    assert re.fullmatch(MATCH % "3 clients", lines[-1])
    assert "\033" not in done.stdout and not done.stderr


def test_every_kind_of_change_is_shown():
    # The clients race for the chests, and the one that is shown wins about one in 80 ticks.
    later = "\n".join(play("--ticks=1500").stdout.splitlines()[50:])
    for name in ["Body.position", "Health.hp", "Inventory.stacks", "Inventory.coins", "kills",
                 "is_sneaking", "is_open", "coins", "bites"]:
        assert f" {name} " in later, name


def test_many_clients_match_under_heavy_loss():
    output = play("--clients=8", "--loss=60", "--ticks=120", "--seed=7").stdout
    assert re.search(MATCH % "8 clients", output)
    lost, sent = map(int, re.search(r"(\d+) of (\d+) packets were lost", output).groups())
    assert lost > sent / 3


def test_the_seed_decides_the_game_and_loss_does_not():
    def values(*words):
        output = play("--clients=1", "--ticks=0", *words).stdout
        return re.search(MATCH % "1 client", output)[1]
    assert values("--seed=2", "--loss=0") == values("--seed=2", "--loss=50") != values("--seed=3")


def test_players_are_kept_over_a_restart():
    def coins(path, ticks):
        output = play("--db", path, "--clients=2", f"--ticks={ticks}").stdout
        found = re.search(r"loaded (\d+) of the players, with (\d+) coins; .* have (\d+)", output)
        return [int(number) for number in found.groups()]
    with tempfile.TemporaryDirectory() as directory:
        path = f"{directory}/players.db"
        players, _, earned = coins(path, 150)
        assert players == 0 and earned >= 20
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute('UPDATE Player SET "Inventory.coins" = "Inventory.coins" + 500')
        assert coins(path, 0)[:2] == [2, earned + 1000]
        Path(path).write_text("not a database at all")
        assert f"{path}: file is not a database" in play("--db", path, status=1).stderr


def test_a_recording_can_be_dumped():
    with tempfile.TemporaryDirectory() as directory:
        play("--ticks=20", "--clients=1", f"--record={directory}/a.cap")
        shown = play("dump", SCHEMA, f"{directory}/a.cap", server=ENTDEF).stdout
        assert re.search(r"enter Player #\d+, its own", shown) and 'name = "Player 1"' in shown
        assert "a.cap/b" in play(f"--record={directory}/a.cap/b", status=1).stderr


def test_a_difference_is_named_and_fails():
    done = play("--ticks=10", "--clients=1", "--desync", status=1)
    assert done.stdout.endswith("FAILED: the server differs from 1 of 1 replicas.\n")
    assert re.fullmatch(r"client 1: value \d+ name: the server has Unsent, the replica Player 1\n",
                        done.stderr)


def test_wrong_usage_is_explained():
    for words in ["--clients 0", "--clients 13", "--loss 0.2", "--ticks -1", "--seed=", "--ticks",
                  "--speed", "twelve"]:
        assert words.split()[0].rstrip("=") in play(*words.split(), status=2).stderr
    assert "--loss N" in play("--help").stdout


def test_a_missing_client_program_is_named():
    with tempfile.TemporaryDirectory() as directory:
        errors = play(status=1, server=shutil.copy(SERVER, directory)).stderr
    assert f"cannot start {directory}/skirmish-client" in errors


def test_no_client_outlives_a_stopped_server():
    for number in [signal.SIGTERM, signal.SIGKILL]:
        server, _ = start_long_game()
        server.send_signal(number)
        assert finish(server) == "" and server.returncode == -number


def test_a_closed_pipe_ends_the_demo():
    server, _ = start_long_game()
    server.stdout.close()
    assert server.stderr.read() == "" and server.wait(timeout=100) == -signal.SIGPIPE


def test_a_client_that_dies_fails_the_demo():
    server, clients = start_long_game()
    os.kill(clients[1], signal.SIGKILL)
    assert "ended early" in finish(server) and server.returncode == 1


def test_the_map_fits_the_terminal():
    for rows, columns, no_color in [(24, 80, ""), (12, 30, "1")]:
        status, text = on_terminal(rows, columns, "--ticks=15", NO_COLOR=no_color)
        assert status == 0 and re.search(MATCH % "3 clients", text)
        assert bool(re.search(r"\033\[[\d;]+m", text)) != bool(no_color)
        for frame in frames_of(text):
            assert len(frame) < rows and max(map(len, frame)) < columns
            assert "kB/s" in frame[-1] and any("@" in line for line in frame)


def test_ctrl_c_leaves_the_terminal_as_it_was():
    status, text = on_terminal(24, 80, "--ticks=1000", interrupt=True)
    assert status == -signal.SIGINT and text.endswith("\033[?25h")


# A shell that runs the tests in the background has them ignore this.
signal.signal(signal.SIGINT, signal.default_int_handler)
main(globals())
