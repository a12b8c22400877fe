"""Compares a cross build with a native one, and cross-builds a game against it.

usage: target_test.py ENTDEF BUILD DIGESTS
./run test portable names the native build in ENTDEF_NATIVE_BUILD, and the file in targets/ in
ENTDEF_TARGET.
"""

import ast
import configparser
import os
import re
import sys
from pathlib import Path

from harness import ROOT, STRICT, entdef, main, read, run, write
from recipes import isolate, recipe, snapshot, start_game, subproject_files

if "ENTDEF_TARGET" not in os.environ:
    print("1..0 # SKIP only ./run test portable has a native build to compare with")
    sys.exit()

BUILD, DIGESTS = sys.argv[2:]
NATIVE_BUILD = Path(os.environ["ENTDEF_NATIVE_BUILD"])
TARGET = os.environ["ENTDEF_TARGET"]
CROSS_FILE = ROOT / f"tests/portable/targets/{TARGET}.ini"
SETTINGS = configparser.ConfigParser()
SETTINGS.read(CROSS_FILE)
CC = ast.literal_eval(SETTINGS["binaries"]["c"])
# Debian's GCC for the target is too old for C23. It builds what users build: the parts in C11.
OLD_GCC = ast.literal_eval(SETTINGS["binaries"]["ar"]).removesuffix("ar") + "gcc"
EMULATOR = ast.literal_eval(SETTINGS["binaries"].get("exe_wrapper", "[]"))


def install(build, folder):
    """Returns the prefix. The pkg-config files are relocatable."""
    folder = Path(folder).resolve()
    run("meson", "install", "-C", build, "--no-rebuild", "--destdir", folder)
    return next(folder.rglob("include")).parent


def check_server(prefix):
    done = run("env", f"LD_LIBRARY_PATH={prefix}/lib", *EMULATOR, "build/server")
    assert done.stdout == "100 hp\n"


def build_with_cmake(system):
    prefix, tools = install(BUILD, "target"), install(NATIVE_BUILD, "native")
    start_game({"CMakeLists.txt": recipe("CMake")})
    run("env", f"PATH={tools}/bin:{os.environ['PATH']}", "cmake", "-B", "build", "-G", "Ninja",
        f"-DCMAKE_SYSTEM_NAME={system}", f"-DCMAKE_C_COMPILER={OLD_GCC}",
        f"-Dentdef_DIR={prefix}/lib/cmake/entdef")
    run("cmake", "--build", "build")
    return prefix


def test_seeds_send_the_same_bytes():
    expected = run(NATIVE_BUILD / "tests/portable/digests").stdout.splitlines()
    found = run(*EMULATOR, DIGESTS).stdout.splitlines()
    assert len({line.split("digest")[1] for line in expected}) == len(expected) >= 18
    assert found == expected, "\n".join(sorted(set(found) ^ set(expected)))


def test_extra_precision_is_refused():
    done = run(OLD_GCC, "-std=c11", *STRICT, "-fsyntax-only", "-I", ROOT / "runtime/core",
               ROOT / "runtime/core/value/quantize.c", status=1)
    assert "-mfpmath=sse" in done.stderr


def test_an_older_compiler_builds_the_amalgamation():
    entdef("gen", ROOT / "examples/hello/hello.def", "-o", ".")
    run(OLD_GCC, "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-o", "hello.exe", "-I.",
        "-fexcess-precision=fast", "-I", Path(BUILD, "clients"), "hello.c",
        Path(BUILD, "clients/entdef/entdef.c"), ROOT / "examples/hello/main.c")
    expected = run(*EMULATOR, Path(DIGESTS).with_name("amalgamated_hello" + Path(DIGESTS).suffix))
    assert run(*EMULATOR, "./hello.exe").stdout == expected.stdout != ""


def test_cmake_cross_builds_a_game():
    check_server(build_with_cmake("Linux"))


def test_meson_cross_builds_a_game():
    prefix, tools = install(BUILD, "target"), install(NATIVE_BUILD, "native")
    start_game({"meson.build": recipe("Meson"), "pc.ini": "[binaries]\npkgconfig = 'pkg-config'"})
    run("env", f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig",
        f"PKG_CONFIG_PATH_FOR_BUILD={tools}/lib/pkgconfig",
        "meson", "setup", "build", "--cross-file", CROSS_FILE, "--cross-file", "pc.ini")
    run("ninja", "-C", "build")
    check_server(prefix)


def test_a_subproject_builds_its_own_compiler():
    start_game(subproject_files(snapshot(Path("repository").resolve())))
    run("meson", "setup", "build", "--cross-file", CROSS_FILE, "--force-fallback-for=entdef")
    run("ninja", "-C", "build")
    check_server("none")


def test_cmake_links_a_game_to_a_dll_that_exports_the_public_api():
    prefix = build_with_cmake("Windows")
    objdump = OLD_GCC.replace("gcc", "objdump")
    assert "DLL Name: libentdef-0" in run(objdump, "-p", "build/server.exe").stdout
    exported = []
    for library in prefix.glob("bin/*.dll"):
        exported += re.findall(r"^\t\[ *\d+\] (\w+)$", run(objdump, "-p", library).stdout, re.M)
    headers = "".join(map(read, prefix.glob("include/entdef/*.h")))
    assert sorted(exported) == sorted(re.findall(r"^ENT_API [^(]*?(\w+)\(", headers, re.M))


def test_generated_code_compiles_after_the_windows_headers():
    defined = run(OLD_GCC, "-dM", "-E", write("all.c", "#include <windows.h>\n")).stdout
    # A macro for a function only renames a field, but ua_lstrlen and lstrlen become the same name.
    names = re.findall(r"(?m)^#define (?!ua_l)([a-z][a-z0-9_]*) ", defined)
    assert "rad1" in names
    fields = ", ".join(f"{name}: u8" for name in names)
    write("macros.def", f"@struct S {{ {fields} }}\n"
                        f"@entity E {{ s: S @all_clients, {fields}, @method m({fields}) @client }}")
    for schema in ["schemas/skirmish.def", "tests/emit/awkward.def", "tests/emit/kinds.def",
                   Path("macros.def").resolve()]:
        entdef("gen", ROOT / schema, "-o", ".", "--name", "game")
        write("main.c", '#include <windows.h>\n#include "game.c"\n')
        run(OLD_GCC, "-std=c11", *STRICT, "-fsyntax-only", "main.c")


def test_the_compiler_compiles_for_windows():
    # Debian has no cJSON, expat, libcsv or iconv for Windows, so it cannot be linked here.
    for package, pattern in [("libcjson", "cjson/cJSON.h"), ("expat", "expat*.h")]:
        folder = Path(run("pkg-config", "--variable=includedir", package).stdout.strip())
        for header in folder.glob(pattern):
            write(header.name, read(header))
    write("csv.h", read("/usr/include/csv.h"))
    write("iconv.h", """#include <stddef.h>
        typedef void *iconv_t;
        iconv_t iconv_open(const char *to, const char *from);
        size_t iconv(iconv_t state, char **in, size_t *in_left, char **out, size_t *out_left);
        int iconv_close(iconv_t state);
    """)
    built = {path.name for path in Path(BUILD).glob("compiler/*.p/*.obj")}
    sources = [path for path in (ROOT / "compiler").rglob("*.c")
               if f"{path.parent.name}_{path.name}.obj" not in built]
    assert len(sources) > 50
    sources.append(ROOT / "runtime/text/transcode.c")  # the build had no iconv for it
    folders = [ROOT / "compiler", ROOT / "runtime", ROOT / "runtime/core",
               NATIVE_BUILD / "compiler", NATIVE_BUILD / "compiler/syntax"]
    run(*CC, "-std=c23", *STRICT, "-Wno-format", "-Wno-float-conversion", "-fsyntax-only",
        "-isystem.", "-D_XOPEN_SOURCE=700", '-DENTDEF_VERSION="0"', "-DENTDEF_HAS_JSON",
        *(f"-I{x}" for x in folders), *sources)


# Each way to cross-build is tried on one target.
TESTS = {
    "aarch64": [test_seeds_send_the_same_bytes, test_a_subproject_builds_its_own_compiler],
    "i686": [test_seeds_send_the_same_bytes, test_meson_cross_builds_a_game,
             test_extra_precision_is_refused],
    "s390x": [test_seeds_send_the_same_bytes, test_cmake_cross_builds_a_game,
              test_an_older_compiler_builds_the_amalgamation],
    "plain": [test_seeds_send_the_same_bytes],
    "windows": [test_seeds_send_the_same_bytes, test_an_older_compiler_builds_the_amalgamation,
                test_cmake_links_a_game_to_a_dll_that_exports_the_public_api,
                test_generated_code_compiles_after_the_windows_headers,
                test_the_compiler_compiles_for_windows],
}
isolate()
main({test.__name__: test for test in TESTS[TARGET]})
