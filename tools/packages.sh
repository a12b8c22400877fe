# shellcheck shell=bash
# What each command needs from the system, and how to get it.
#
# An entry is PACKAGE:PROBE. PACKAGE is the Debian name. PROBE is a program on the PATH,
# pc=NAME for a pkg-config module, file=GLOB, or asan=COMPILER for that compiler's sanitizer runtime.
# 'NAME VERSION:version=PROGRAM' is a tool that Debian has too old, so the user installs it.

# shellcheck disable=SC2034 # read by ./run
{
    BUILD_NEEDS=(
        "GCC 16:version=${CC:-cc}"
        libc6-dev:file=/usr/include/stdio.h
        pkgconf:pkg-config
        meson:meson
        ninja-build:ninja
        re2c:re2c
        lemon:lemon
        libcjson-dev:pc=libcjson
        libexpat1-dev:pc=expat
        libcsv-dev:file=/usr/include/csv.h
        libenet-dev:pc=libenet
        libsqlite3-dev:pc=sqlite3
        libwslay-dev:file=/usr/include/wslay/wslay.h
        libhttp-parser-dev:file=/usr/include/http_parser.h
        nettle-dev:pc=nettle
    )
    CLUSTER_NEEDS=(
        libnats-dev:pc=libnats
        libpq-dev:pc=libpq
        'postgresql:file=/usr/lib/postgresql/*/bin/initdb'
        nats-server:file=/usr/sbin/nats-server
    )
    TEST_NEEDS=(
        "${CLUSTER_NEEDS[@]}"
        pgbouncer:file=/usr/sbin/pgbouncer
        check:pc=check
        'GCC 16:version=g++'
        clang-22:clang-22
        binutils:objdump
        mold:mold
        locales:file=/usr/share/i18n/locales/de_DE
        chromium:chromium
        neovim:nvim
        mono-mcs:mcs
        liblua5.4-dev:pc=lua5.4
        python3-dev:pc=python3-embed
        mypy:mypy
    )
    FUZZ_NEEDS=(
        check:pc=check
        clang-22:clang-22
        libclang-rt-22-dev:asan=clang-22
    )
    # What tests/consumer builds with.
    CONSUMER_NEEDS=(
        git:git
        make:make
        'CMake 4.4:version=cmake'
        groff-base:groff
    )
    PORTABLE_NEEDS=(
        check:pc=check
        clang-22:clang-22
        qemu-user:qemu-s390x
        gcc-aarch64-linux-gnu:aarch64-linux-gnu-gcc
        libc6-dev-arm64-cross:file=/usr/aarch64-linux-gnu/include/stdio.h
        gcc-i686-linux-gnu:i686-linux-gnu-gcc
        libc6-dev-i386-cross:file=/usr/i686-linux-gnu/include/stdio.h
        gcc-s390x-linux-gnu:s390x-linux-gnu-gcc
        libc6-dev-s390x-cross:file=/usr/s390x-linux-gnu/include/stdio.h
        gcc-mingw-w64-x86-64-win32:x86_64-w64-mingw32-gcc
        wine:wine
        wine64:file=/usr/lib/wine/wine64
    )
    LINT_NEEDS=(
        git:git
        clang-format-22:clang-format-22
        clang-tidy-22:clang-tidy-22
        libclang-rt-22-dev:asan=clang-22
        shellcheck:shellcheck
        flake8:flake8
        lua-check:luacheck
        mypy:mypy
    )
    # What tests/bench is compiled against, for lint as well.
    PEER_NEEDS=(
        'GCC 16:version=g++'
        libprotobuf-c-dev:pc=libprotobuf-c
        protobuf-c-compiler:protoc-c
        libflatbuffers-dev:pc=flatbuffers
        flatbuffers-compiler:flatc
        liblua5.4-dev:pc=lua5.4
        python3-dev:pc=python3-embed
    )
    WEB_NEEDS=(
        'Node.js 26:version=node'
        clang-22:clang-22
        lld-22:wasm-ld-22
        wasi-libc:file=/usr/lib/wasm32-wasi/libc.a
        'libclang-rt-22-dev-wasm32:file=/usr/lib/llvm-22/lib/clang/22/lib/wasi*/libclang_rt.builtins-wasm32.a'
    )
}

has() {
    case $1 in
    pc=*) pkg-config --exists "${1#pc=}" 2>/dev/null ;;
    file=*) compgen -G "${1#file=}" >/dev/null ;;
    asan=*)
        printf '#include <stdio.h>\nint main(void){return 0;}\n' |
            "${1#asan=}" -fsanitize=address,undefined -x c - -o /dev/null 2>/dev/null
        ;;
    *) command -v "$1" >/dev/null ;;
    esac
}

# is_at_least VERSION PROGRAM
is_at_least() {
    local found
    found=$("$2" --version 2>/dev/null | grep -oE '[0-9]+\.[0-9.]+') || return 1
    printf '%s\n' "$1" "${found%%$'\n'*}" | sort --version-sort --check=quiet
}

# Installs what is missing on Debian and its kin; elsewhere, names it and fails.
need() {
    local entry name probe missing=() as_root=()
    for entry in "$@"; do
        name=${entry%%:*} probe=${entry#*:}
        if [[ $probe != version=* ]]; then
            has "$probe" || missing+=("$name")
        elif ! is_at_least "${name##* }" "${probe#*=}"; then
            echo "run: install $name or later, and put it on the PATH as ${probe#*=}" >&2
            return 1
        fi
    done
    [ ${#missing[@]} -eq 0 ] && return
    if ! has apt-get; then
        echo "run: install these first (the names are Debian's): ${missing[*]}" >&2
        return 1
    fi
    if [ "$(id -u)" -ne 0 ]; then
        if ! has sudo; then
            echo "run: as root, do: apt-get install ${missing[*]}" >&2
            return 1
        fi
        as_root=(sudo)
    fi
    echo "run: installing missing packages: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}
