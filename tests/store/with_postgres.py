"""Runs a test program beside a private PostgreSQL: with_postgres.py COMMAND...

The program finds the server in ENTDEF_TEST_POSTGRES, and gives orders on the socket whose number is
in ENTDEF_TEST_ORDERS. Each is answered with a number.
"""

import os
import select
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
import servers  # noqa: E402


class Relay:
    """A second port of the server's, which counts its answers and can lose one."""

    def __init__(self, server_port):
        self.server_port = server_port
        self.listener = socket.create_server((servers.HOST, 0))
        self.round_trips = 0
        self.doomed_tag = None
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            client, _ = self.listener.accept()
            threading.Thread(target=self.carry, args=[client], daemon=True).start()

    def carry(self, client):
        with client, suppress(OSError), socket.create_connection(
                (servers.HOST, self.server_port)) as server:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.carry_once(client, server):
                pass

    def carry_once(self, client, server):
        if client in select.select([client, server], [], [])[0]:
            data = client.recv(1 << 16)
            server.sendall(data)
            return bool(data)
        head = server.recv(5, socket.MSG_WAITALL)
        size = int.from_bytes(head[1:], "big") - 4
        body = server.recv(size, socket.MSG_WAITALL) if size > 0 else b""
        if head[:1] == b"C" and self.doomed_tag and body.startswith(self.doomed_tag):
            self.doomed_tag = None
            return False
        self.round_trips += head[:1] == b"Z"
        client.sendall(head + body)
        return bool(head)


def obey(order, server, relay, extras):
    match order.split():
        case ["stop"]:
            server.stop()
        case ["crash"]:
            server.stop(crash=True)
        case ["start"]:
            server.start()
        case ["pause"]:
            server.send_signal(signal.SIGSTOP)
        case ["resume"]:
            server.send_signal(signal.SIGCONT)
        case ["replica"]:
            return extras.enter_context(servers.postgres_replica(server)).port
        case ["no-replica"]:
            extras.close()
        case ["pooler"]:
            return extras.enter_context(servers.pgbouncer(server)).port
        case ["relay-port"]:
            return relay.listener.getsockname()[1]
        case ["round-trips"]:
            return relay.round_trips
        case ["lose", tag]:
            relay.doomed_tag = tag.encode()
        case _:
            raise ValueError(order)
    return 0


def main():
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    # Tests wait a millisecond for a lock, which a vacuum could be holding.
    with servers.postgres(autovacuum="off", jit="off") as server, ExitStack() as extras:
        relay = Relay(server.port)
        env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        env.update(ENTDEF_TEST_POSTGRES=server.location, ENTDEF_TEST_ORDERS=str(theirs.fileno()))
        program = subprocess.Popen(sys.argv[1:], env=env, pass_fds=[theirs.fileno()])
        theirs.close()
        while order := ours.recv(100):
            ours.send(b"%d" % obey(order.decode(), server, relay, extras))
        return program.wait()


sys.exit(main())
