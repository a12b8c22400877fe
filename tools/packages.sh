# shellcheck shell=bash
# What each command needs from the system, and how to get it.
#
# An entry is PACKAGE:PROBE. PACKAGE is the Debian name. PROBE is a program on the PATH,
# pc=NAME for a pkg-config module, file=GLOB, or asan=COMPILER for that compiler's sanitizer runtime.

# shellcheck disable=SC2034 # read by ./run
{
    BUILD_NEEDS=(
        gcc:cc
        libc6-dev:asan=cc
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
        g++:g++
        clang:clang
        binutils:objdump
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
        clang:clang
        libclang-rt-dev:asan=clang
    )
    # What tests/consumer builds with.
    CONSUMER_NEEDS=(
        git:git
        make:make
        cmake:cmake
        groff-base:groff
    )
    PORTABLE_NEEDS=(
        check:pc=check
        clang:clang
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
        clang-format:clang-format
        clang-tidy:clang-tidy
        libclang-rt-dev:asan=clang
        shellcheck:shellcheck
        flake8:flake8
        lua-check:luacheck
        mypy:mypy
    )
    # What tests/bench is compiled against, for lint as well.
    PEER_NEEDS=(
        g++:g++
        libprotobuf-c-dev:pc=libprotobuf-c
        protobuf-c-compiler:protoc-c
        libflatbuffers-dev:pc=flatbuffers
        flatbuffers-compiler:flatc
        liblua5.4-dev:pc=lua5.4
        python3-dev:pc=python3-embed
    )
    WEB_NEEDS=(
        nodejs:node
        npm:npm
        clang:clang
        lld:wasm-ld
        wasi-libc:file=/usr/lib/wasm32-wasi/libc.a
        'libclang-rt-dev-wasm32:file=/usr/lib/llvm-*/lib/clang/*/lib/wasi/libclang_rt.builtins-wasm32.a'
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

# Installs what is missing on Debian and its kin; elsewhere, names it and fails.
need() {
    local entry missing=() as_root=()
    for entry in "$@"; do
        has "${entry#*:}" || missing+=("${entry%%:*}")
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
