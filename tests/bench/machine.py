"""Describes the hardware, and the versions of the peers."""

import json
import os
import platform
import re
from pathlib import Path

from samples import Setup, output_of


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    model = re.search(r"^model name\s*: (.*)$", text, re.MULTILINE)
    parts = [model[1] if model else platform.machine(), f"{os.cpu_count()} cores"]
    if re.search(r"\bavx2\b", text):
        parts.append("AVX2")
    if re.search(r"\bhypervisor\b", text):
        parts.append("virtual")
    return ", ".join([*parts, platform.system()])


def versions(setup: Setup, has_colyseus: bool) -> str:
    found = json.loads((setup.build / "meson-info/intro-dependencies.json").read_text())
    version = {dependency["name"]: dependency["version"] for dependency in found}
    compiler = output_of([*setup.c_compiler, "--version"]).decode().splitlines()[0]
    parts = [f"{compiler} at -O2", f"protobuf-c {version['libprotobuf-c']}",
             f"FlatBuffers {version['flatbuffers']}", f"CPython {version['python3-embed']}"]
    if has_colyseus:
        package = setup.colyseus / "node_modules/@colyseus/schema/package.json"
        parts.append(f"@colyseus/schema {json.loads(package.read_text())['version']}")
        parts.append(f"Node {output_of(['node', '--version']).decode().strip()}")
    return ", ".join(parts)
