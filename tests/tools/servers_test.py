"""The private servers restart on their port, and leave nothing behind."""

import socket
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tools"), str(ROOT / "tests/emit")]
import harness  # noqa: E402
import servers  # noqa: E402

OWNER = """
import servers, sys
with servers.postgres() as a, servers.nats() as b:
    print(a.port, b.port, a.folder, b.folder, sep="\\n", flush=True)
    sys.stdin.read()
"""


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex((servers.HOST, port)) == 0


def test_postgres_keeps_its_port_and_data():
    with servers.postgres() as server:
        psql = [servers.postgres_program("psql"), "-XAt", server.location, "-c"]
        harness.run(*psql, "CREATE TABLE t AS SELECT 7")
        server.stop()
        assert not is_listening(server.port)
        server.start()
        harness.run(*psql, "INSERT INTO t VALUES (8)")
        server.restart(crash=True)
        assert harness.run(*psql, "TABLE t").stdout == "7\n8\n"
    assert not server.folder.exists()


def test_nats_keeps_its_port_and_configuration():
    with servers.nats("max_payload: 4096") as server:
        for crash in (False, True):
            server.restart(crash)
            with socket.create_connection((servers.HOST, server.port)) as client:
                assert '"max_payload":4096' in client.makefile().readline()
    assert not server.folder.exists()


def test_a_failed_start_shows_the_log():
    try:
        with servers.nats("no_such_setting: 1"):
            raise AssertionError("it started")
    except servers.ServerError as error:
        assert "no_such_setting" in str(error)


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            found += [link] if str(link.readlink()).startswith(folder) else []
        except OSError:
            pass
    return found


def test_nothing_outlives_a_killed_owner():
    with subprocess.Popen([sys.executable, "-B", "-c", OWNER], cwd=ROOT / "tools", text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        lines = [owner.stdout.readline().strip() for _ in range(4)]
        assert all(is_listening(int(port)) for port in lines[:2])
        assert processes_in(lines[3])
        owner.kill()
    deadline = time.monotonic() + servers.PATIENCE_SECONDS
    while any(Path(folder).exists() or processes_in(folder) for folder in lines[2:]):
        assert time.monotonic() < deadline
        time.sleep(0.05)


harness.main(globals())
