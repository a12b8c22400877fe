"""Private PostgreSQL, PgBouncer and NATS servers, for tests and demos.

    with servers.postgres() as database, servers.nats() as broker:
        play(database.location, broker.location)
        broker.restart()

Each has a temporary folder and a free port on loopback, which stays reserved while the server is
stopped. Neither a process nor the folder outlives the `with`, even if this process is killed.
"""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
PATIENCE_SECONDS = 120

# Reads the id of each process that is started, and an empty line when it has ended. Its input
# closes when its parent ends, however that happens.
JANITOR = """
while read -r line; do pid=$line; done
if [ -n "$pid" ] && kill -s "$1" "$pid"; then
    for _ in $(seq 50); do kill -0 "$pid" && sleep 0.1; done
fi
rm -rf "$2"
"""
# A process names itself to the janitor, so there is no moment at which it runs unknown.
ANNOUNCED = ["sh", "-c", 'echo $$ >&0 && exec "$@" </dev/null', "sh"]


class ServerError(Exception):
    """A server is not installed, or did not start."""


class Server:
    """`location` is what a client connects with: a libpq connection string, or a NATS URL."""

    def __init__(self, folder: Path, port: int, janitor_pipe: int, crash: signal.Signals) -> None:
        self.folder = folder
        self.port = port
        self.location = ""
        self.log = folder / "log"
        self._janitor_pipe = janitor_pipe
        self._crash = crash
        self._command: list[str] = []
        self._ready_text = b""
        self._password = ""
        self._account: dict[str, Any] = {}
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Returns once it takes connections. Its port and its data are those that it had."""
        if self._process:
            return
        log_start = self.log.stat().st_size if self.log.exists() else 0
        process = self._spawn(self._command)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._ready_text not in self.log.read_bytes()[log_start:]:
            if process.poll() is not None or time.monotonic() > deadline:
                self.stop(crash=True)
                raise self._failure(self._command[0])
            time.sleep(0.01)

    def stop(self, crash: bool = False) -> None:
        """Returns once it has ended. With `crash`, it gets no chance to put things in order."""
        if self._process:
            self._process.send_signal(self._crash if crash else signal.SIGINT)
            self._wait(self._process)

    @property
    def pid(self) -> int:
        """Of its first process, while it runs."""
        assert self._process
        return self._process.pid

    def restart(self, crash: bool = False) -> None:
        self.stop(crash)
        self.start()

    def send_signal(self, number: signal.Signals) -> None:
        """To its first process and that one's children: SIGSTOP stalls it until SIGCONT."""
        if not self._process:
            return
        self._process.send_signal(number)
        pid = self._process.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text("ascii").split():
            with suppress(ProcessLookupError):
                os.kill(int(child), number)

    def _spawn(self, command: Sequence[str]) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                [*ANNOUNCED, *command], stdin=self._janitor_pipe, stdout=log, stderr=log,
                cwd=self.folder, env={"PATH": os.defpath}, start_new_session=True, **self._account)
        return self._process

    def _wait(self, process: subprocess.Popen[bytes]) -> int:
        status = process.wait(PATIENCE_SECONDS)
        os.write(self._janitor_pipe, b"\n")
        self._process = None
        return status

    def _failure(self, program: str) -> ServerError:
        return ServerError(f"{program} failed:\n{self.log.read_text(errors='replace')[-2000:]}")

    def _run(self, command: Sequence[str]) -> None:
        if self._wait(self._spawn(command)):
            raise self._failure(command[0])

    def _give_up_root(self) -> None:
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextmanager
def _server(name: str, crash: signal.Signals) -> Iterator[Server]:
    folder = Path(tempfile.mkdtemp(prefix=f"entdef-{name}-"))
    janitor = subprocess.Popen(
        ["sh", "-c", JANITOR, "sh", crash.name.removeprefix("SIG"), folder], stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
    # Linux lets the server bind beside a socket that does not listen, and keeps the port for it.
    with janitor, socket.socket() as reservation:
        assert janitor.stdin
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind((HOST, 0))
        server = Server(folder, reservation.getsockname()[1], janitor.stdin.fileno(), crash)
        try:
            yield server
        finally:
            server.stop(crash=True)


def _find(name: str, folders: Sequence[Path], package: str) -> str:
    path = shutil.which(name, path=os.pathsep.join([*map(str, folders), *os.get_exec_path()]))
    if not path:
        raise ServerError(f"there is no {name}; Debian has it in the package {package}")
    return path


def postgres_program(name: str) -> str:
    """The path of one of the newest PostgreSQL's programs, such as psql."""
    folders = Path("/usr/lib/postgresql").glob("[0-9]*/bin")
    newest_first = sorted(folders, key=lambda folder: -float(folder.parent.name))
    return _find(name, newest_first, "postgresql")


@contextmanager
def postgres(**settings: str) -> Iterator[Server]:
    """An empty UTF-8 database, reached as its superuser. `settings` are postgresql.conf's.

    Unless they say otherwise it never syncs the disk, so its data survive a crash of the server,
    but not of the machine. A later `dbname=NAME` in the location picks another database.
    """
    with _server("postgres", signal.SIGQUIT) as server:
        password = secrets.token_hex(16)
        secret = server.folder / "password"
        secret.write_text(password, encoding="ascii")
        secret.chmod(0o644)  # the folder is private
        server._give_up_root()
        server._run([postgres_program("initdb"), "--pgdata=data", "--username=entdef", "--auth=md5",
                     "--pwfile=password", "--encoding=UTF8", "--locale=C", "--no-sync"])
        _start_postgres(server, password, settings)
        yield server


def _start_postgres(server: Server, password: str, settings: dict[str, str]) -> None:
    settings = {"fsync": "off", **settings, "listen_addresses": HOST, "port": str(server.port),
                "unix_socket_directories": ""}
    server._command = [postgres_program("postgres"), "-D", "data"]
    server._command += [f"--{name}={value}" for name, value in settings.items()]
    server._ready_text = b"database system is ready to accept"
    server._password = password
    server.location = (f"host={HOST} hostaddr={HOST} port={server.port} dbname=postgres "
                       f"user=entdef password={password} sslmode=disable gssencmode=disable")
    server.start()


@contextmanager
def postgres_replica(primary: Server) -> Iterator[Server]:
    """A standby that streams from `primary`, which does not wait for it."""
    with _server("replica", signal.SIGQUIT) as server:
        server._give_up_root()
        server._run([postgres_program("pg_basebackup"), "--pgdata=data", "--write-recovery-conf",
                     "--checkpoint=fast", "--no-sync", f"--dbname={primary.location}"])
        _start_postgres(server, primary._password, {})
        yield server


@contextmanager
def pgbouncer(database: Server) -> Iterator[Server]:
    """A pooler in session mode, which ignores `options` as it is often told to."""
    with _server("pgbouncer", signal.SIGKILL) as server:
        (server.folder / "users").write_text(f'"entdef" "{database._password}"\n', "ascii")
        (server.folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host={HOST} port={database.port}\n[pgbouncer]\n"
            f"listen_addr = {HOST}\nlisten_port = {server.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\nignore_startup_parameters = options\n",
            "ascii")
        server._give_up_root()
        server._command = [_find("pgbouncer", [Path("/usr/sbin")], "pgbouncer"), "pgbouncer.ini"]
        server._ready_text = b"process up"
        server.location = f"{database.location} port={server.port}"
        server.start()
        yield server


@contextmanager
def nats(config: str = "") -> Iterator[Server]:
    """`config` is the text of a configuration file, such as "max_payload: 4096"."""
    with _server("nats", signal.SIGKILL) as server:
        (server.folder / "nats.conf").write_text(config + "\n", encoding="utf-8")
        server._command = [_find("nats-server", [Path("/usr/sbin")], "nats-server"),
                           "--config", "nats.conf", "--addr", HOST, "--port", str(server.port)]
        server._ready_text = b"Server is ready"
        server.location = f"nats://{HOST}:{server.port}"
        server.start()
        yield server
