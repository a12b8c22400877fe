"""The packed clients join a server as the manual says, and keep their promises."""

import gzip
import os
import re
import socket
import subprocess
import time
from pathlib import Path

from harness import ROOT, entdef, main, read, run, write
from kits import HERE, NODE_MODULES, UNITY, build_csharp, build_typescript, installed
from samples import samples
from town import FIRST_SERVER, SCHEMA, Town, join_over_enet

PRINTED = (
    "Ada has 100 hp\nitem 0 was inserted: rope\nAda went from 100 to 99 hp\n"
    "Ada hears a bell\nit cost 10\ndraw it at x = 0\n"
)
PATIENCE = 60  # seconds
RECORDER = os.environ["ENTDEF_RECORDER"]


def run_typescript(text, port):
    """The types are a browser's, and the socket is Node's own."""
    build_typescript(SCHEMA, write("main.ts", text.replace("7000", str(port))), name="town")
    return run("node", "main.js", timeout=PATIENCE).stdout


def test_the_typescript_of_the_manual():
    with Town() as town:
        printed = run_typescript("".join(samples("typescript.md", "ts")), town.web)
        assert printed == PRINTED, printed


def test_what_typescript_promises():
    with Town() as town:
        run_typescript(read(HERE / "promises.ts"), town.web)


def test_a_socket_of_ws_has_the_right_type():
    write(
        "main.ts",
        'import { Client } from "entdef"; import WebSocket from "ws";'
        'import { schema } from "./game.js";\n'
        '(await Client.create(schema)).connect(new WebSocket(""));',
    )
    Path("node_modules").mkdir()
    for name in "@types", "ws":
        Path("node_modules", name).symlink_to(NODE_MODULES / name)
    build_typescript(SCHEMA, "main.ts", "--skipLibCheck")


def test_the_csharp_of_the_manual():
    with Town() as town:
        body = "".join(samples("csharp.md", "cs")).replace("7000", str(town.web))
        write(
            "Main.cs",
            "using System; using System.Threading; using Entdef; using Town;\n"
            f"static class Program {{ static void Main() {{\n{body}}} }}",
        )
        printed = run("mono", build_csharp(SCHEMA, "Main.cs", name="town"), timeout=PATIENCE).stdout
        assert printed == PRINTED.replace("inserted", "Inserted"), printed


def test_what_csharp_promises():
    with Town() as town:
        run(
            "mono",
            build_csharp(SCHEMA, HERE / "Promises.cs", name="town"),
            town.web,
            timeout=PATIENCE,
        )


def test_a_steady_frame_in_csharp_makes_no_garbage():
    write(
        "steady.def",
        """
        @enum Kind { herb, gem }
        @struct Slot { kind: Kind, count: u16 }
        @component Body { at: vec3 @all_clients @position }
        @entity Unit { Body, name: str<1> = "a" @cell_private, bag: list<Slot, 9> @all_clients,
          target: optional<u8> @all_clients,
          buffs: map<u8, f32, 9> @all_clients, titles: map<str<4>, u8, 4> @all_clients,
          @method hit(damage: u16, from: ref) @client,
          @method steer(way: vec2, cry: str) @cell @exposed }""",
    )
    # This client has a name that the server lacks, so that no new text comes.
    write("named.def", read("steady.def").replace("@cell_private", "@all_clients"))
    write("steps", run(RECORDER, "steady.def", "named.def", 1, 0, "transcript").stdout)
    frames, events, garbage, control = map(
        int, run("mono", build_csharp("named.def", HERE / "Garbage.cs"), "steps").stdout.split()
    )
    assert frames > 50 and events > 500 and control > 0 and garbage == 0, (
        frames,
        events,
        garbage,
        control,
    )


def test_the_first_server_of_the_manual():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    with subprocess.Popen([FIRST_SERVER], env={**os.environ, "PORT": str(port)}) as server:
        try:
            assert join_over_enet(port, "x" * 21) == (4, "")
            # Neither that one's hero stays, nor this one's.
            assert join_over_enet(port, "Bob") == (0, "Bob has 100 hp\n")
            time.sleep(0.1)
            first = samples("typescript.md", "ts")[0] + "await client.whenOwned(); client.close();"
            assert run_typescript(first, port) == "Ada has 100 hp\n"
        finally:
            server.terminate()


def test_the_webassembly_is_small():
    assert len(gzip.compress((installed() / "entdef.wasm").read_bytes())) <= 70_000


def test_no_output_has_a_name_that_is_server_only():
    entdef(
        "gen",
        HERE / "kinds.def",
        "--client",
        "--typescript",
        "--csharp",
        "--binary",
        "-o",
        "out",
        "--depfile",
        "d",
    )
    assert sorted(os.listdir("out")) == ["kinds.bin", "kinds.cs", "kinds.ts"]
    assert read("d").startswith("out/kinds.ts out/kinds.cs out/kinds.bin:")
    for path in Path("out").iterdir():
        assert (
            b"constructor" in path.read_bytes().lower()
            and b"secret" not in path.read_bytes().lower()
        )
    entdef(
        "gen", HERE / "kinds.def", "--client", "--typescript", "--csharp", "--binary", "-o", "out"
    )
    assert "needs '--client'" in entdef("gen", SCHEMA, "--csharp", "-o", "out", status=2).stderr


def test_each_language_has_the_statuses_of_c():
    def words(text, start, end):
        return [
            word.replace("_", "").lower()
            for word in re.findall(r"\w+", text.split(start)[1].split(end)[0])
        ]

    header = read(ROOT / "runtime/include/entdef/base.h").split("enum ent_status")[1].split("}")[0]
    statuses = [name.replace("_", "").lower() for name in re.findall(r"ENT_(?:ERR_)?(\w+)", header)]
    assert words(read(ROOT / "clients/web/src/errors.ts"), "STATUSES = [", "]") == statuses
    assert words(read(UNITY / "Runtime/EntdefException.cs"), "enum Status", "}") == statuses


def test_the_packages_have_the_version_of_entdef():
    version = entdef("--version").stdout.split()[1]
    assert all(
        f'"version": "{version}"' in read(folder / "package.json")
        for folder in (installed(), UNITY)
    )


main(globals())
