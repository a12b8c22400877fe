"""The two hosts, with clients that behave and clients that do not."""

import os
import re
import socket
import struct

from harness import main
from town import Town, join_over_enet

KEY = "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ=="  # the example of RFC 6455
UPGRADE = [
    "GET / HTTP/1.1",
    "Host: x",
    "Upgrade: websocket",
    "Connection: keep-alive, Upgrade",
    KEY,
    "Sec-WebSocket-Version: 13",
]
TEXT, BINARY, CLOSE, PING, PONG = 1, 2, 8, 9, 10
LOGIN, HELLO = (
    b"\x17",
    b"\x10\x02" + bytes(8),
)  # no schema has that fingerprint, so the server sends its own


class Peer:
    def __init__(self, town, lines=None):
        self.socket = socket.create_connection(("127.0.0.1", town.web), timeout=60)
        self.file = self.socket.makefile("rb")
        if lines:
            self.ask(lines)

    def ask(self, lines):
        self.socket.sendall("".join(f"{line}\r\n" for line in [*lines, ""]).encode())
        self.head = b"".join(iter(self.file.readline, b"\r\n")).decode()
        self.status = int(self.head.split()[1])

    def send(self, payload, opcode=BINARY, is_last=True, size=None, mask=0x80):
        size = len(payload) if size is None else size
        length = (
            struct.pack("B", mask | size)
            if size < 126
            else struct.pack("!BH", mask | 126, size)
            if size < 65536
            else struct.pack("!BQ", mask | 127, size)
        )
        self.socket.sendall(
            bytes([is_last << 7 | opcode]) + length + bytes(4 if mask else 0) + payload
        )

    def receive(self):
        first, size = self.file.read(2)
        size = struct.unpack("!H", self.file.read(2))[0] if size == 126 else size
        return first & 15, self.file.read(size)

    def close_code(self):
        """And then the connection must end."""
        while (frame := self.receive())[0] != CLOSE:
            pass
        assert self.file.read() == b""
        return struct.unpack("!H", frame[1][:2])[0]


def player(town, name):
    peer = Peer(town, UPGRADE)
    peer.send(LOGIN + name.encode())
    peer.send(HELLO)
    assert town.said() == f"login {name} from 127.0.0.1: ok"
    return peer


def test_a_request_is_answered_as_the_standard_says():
    with Town() as town:
        slow = Peer(town)
        slow.socket.sendall(b"GE")
        assert "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" in Peer(town, UPGRADE).head
        slow.ask(["T /any HTTP/1.1", *map(str.lower, UPGRADE[1:])])
        assert slow.status == 101
        for lines, status in [
            (["GET / HTTP/1.1", "Host: x"], 426),
            (["POST / HTTP/1.1", *UPGRADE[1:]], 426),
            ([*UPGRADE[:-1], "Sec-WebSocket-Version: 8"], 426),
            (["\x16\x03 hello"], 400),
            ([line for line in UPGRADE if line != KEY], 400),
            ([*UPGRADE, KEY], 400),
            ([*UPGRADE, "Cookie: " + "x" * 17000], 431),
        ]:
            assert Peer(town, lines).status == status, lines


def test_only_the_pages_that_are_allowed_may_connect():
    def allowed(town):
        origins = [
            "http://localhost:5173",
            "http://127.0.0.1",
            "http://[::1]:80",
            "https://game.example",
            "null",
            "",
            "http://localhost.game.example",
            "http://localhost@game.example",
            "https://game.example:8",
        ]
        return [
            origin
            for origin in origins
            if Peer(town, [*UPGRADE, f"Origin: {origin}"]).status != 403
        ]

    with Town() as town:
        assert allowed(town) == ["http://localhost:5173", "http://127.0.0.1", "http://[::1]:80"]
    with Town("https://other.example", "https://game.example") as town:
        assert allowed(town) == ["https://game.example"]
    with Town("*") as town:
        assert len(allowed(town)) == 9


def test_a_message_that_breaks_a_rule_ends_its_connection_alone():
    def in_many_frames(peer):
        for number in range(300):
            peer.send(b"", 0 if number else BINARY, is_last=False)

    faults = [
        (lambda peer: peer.send(b"hello", TEXT), 4010),
        (lambda peer: peer.send(b"\xee"), 4010),
        (lambda peer: peer.send(LOGIN + b"again"), 4010),
        (in_many_frames, 4011),
        (lambda peer: peer.send(b"x", size=1 << 40), 1009),
        (lambda peer: peer.send(b"x", mask=0), 1002),
        (lambda peer: peer.send(struct.pack("!H", 1000), CLOSE), 1000),
    ]
    with Town() as town:
        for fault, code in faults:
            peer = player(town, "Mo")
            fault(peer)
            assert (closed := peer.close_code()) == code, (closed, code)
            assert town.said().endswith(": ok") == (code == 1000)
        for first, code in (b"", 4010), (LOGIN + bytes(4097), 4004), (LOGIN + b"\xff", 4005):
            peer = Peer(town, UPGRADE)
            peer.send(first)
            assert peer.close_code() == code
        town.said()
        player(town, "Al").socket.shutdown(socket.SHUT_RDWR)
        assert re.fullmatch("logout Al .*: input or output failed", town.said())


def test_connections_that_never_log_in_keep_nobody_out():
    with Town() as town:
        idle = [Peer(town) for _ in range(200)]
        players = [player(town, name) for name in "abc"]
        assert idle[0].file.read() == b""
        late = Peer(town, UPGRADE)
        late.send(LOGIN)
        assert late.close_code() == 4006
        town.stop()
        assert [peer.close_code() for peer in players] == [1000] * 3


def test_a_client_that_does_not_read_or_answer_costs_little_and_is_dropped():
    with Town() as town:
        stranger, silent, stalled, quiet = (
            Peer(town, UPGRADE),
            *(player(town, name) for name in ("Sy", "flood", "Qu")),
        )
        for _ in range(3):
            while quiet.receive()[0] != PING:
                pass
            quiet.send(b"", PONG)
        ends = dict(
            re.fullmatch(r"logout (\w+) after (\d+) bytes: peer stopped.*", town.said()).groups()
            for _ in "ab"
        )
        # It would have been sent 27 MB.
        assert ends.keys() == {"Sy", "flood"} and 200_000 < int(ends["flood"]) < 3_000_000, ends
        assert stranger.close_code() == silent.close_code() == 4015 and stalled


def test_clients_of_both_kinds_share_a_world():
    with Town() as town:
        peer = player(town, "Web")
        for _ in range(5):  # more than it has room for at once
            status, printed = join_over_enet(town.udp, "Udp")
            assert status == 0 and sorted(printed.splitlines()) == [
                "Udp has 100 hp",
                "Web has 100 hp",
            ]
            assert town.said() == "login Udp from 127.0.0.1: ok" and re.fullmatch(
                "logout Udp .*: ok", town.said()
            )
            peer.send(b"", PONG)
        while b"Udp" not in peer.receive()[1]:
            pass
        with socket.socket(type=socket.SOCK_DGRAM) as junk:
            for size in 0, 7, 1200, 9000:
                junk.sendto(os.urandom(size), ("127.0.0.1", town.udp))
        assert join_over_enet(town.udp, "x" * 21) == (4, "")  # ENT_ERR_TOO_LONG


main(globals())
