"""Builds programs on the packed clients. The environment says where those are."""

import os
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import entdef, run, write

HERE = Path(__file__).resolve().parent
NPM, UNITY, TSC = (Path(os.environ[f"ENTDEF_{name}"]).resolve() for name in ("NPM", "UNITY", "TSC"))
NODE_MODULES = next(folder for folder in TSC.parents if folder.name == "node_modules")
STRICTEST = [
    "--strict",
    "--noImplicitOverride",
    "--noUnusedLocals",
    "--noUnusedParameters",
    "--erasableSyntaxOnly",
    "--exactOptionalPropertyTypes",
    "--verbatimModuleSyntax",
    "--noUncheckedIndexedAccess",
    "--module",
    "nodenext",
    "--target",
    "es2025",
]
KEPT = TemporaryDirectory()
os.environ["LD_LIBRARY_PATH"] = str(UNITY / "Plugins")


@cache
def tarball():
    return Path(
        KEPT.name,
        run("npm", "pack", "--silent", "--pack-destination", KEPT.name, NPM).stdout.strip(),
    )


@cache
def installed():
    """As a user has it, outside the checkout."""
    write(f"{KEPT.name}/package.json", '{"type": "module"}')
    run("npm", "install", "--prefix", KEPT.name, "--offline", "--no-audit", "--no-fund", tarball())
    return Path(KEPT.name, "node_modules/entdef")


def build_typescript(schema, *sources, name="game"):
    write("package.json", '{"type": "module"}')
    shutil.copytree(installed(), "node_modules/entdef", dirs_exist_ok=True)
    entdef("gen", schema, "--client", "--typescript", "--name", name, "-o", ".")
    run(TSC, *STRICTEST, f"{name}.ts", *sources)


def compile_csharp(*words):
    run("mcs", "-langversion:7.2", "-warn:4", "-warnaserror", "-optimize", *words)


@cache
def library():
    compile_csharp(
        "-unsafe",
        "-target:library",
        f"-out:{KEPT.name}/Entdef.dll",
        *(UNITY / "Runtime").glob("*.cs"),
    )
    return Path(KEPT.name, "Entdef.dll")


def build_csharp(schema, source, name="game"):
    """Generated code needs no -unsafe."""
    entdef("gen", schema, "--client", "--csharp", "--name", name, "-o", ".")
    shutil.copy(library(), ".")
    compile_csharp("-r:Entdef.dll", "-out:program.exe", f"{name}.cs", source)
    return "program.exe"
