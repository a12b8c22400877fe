/* system.h, for Windows and then for POSIX. */
#include "support/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#ifdef _WIN32

#include <ctype.h>
#include <direct.h>
#include <errno.h>
#include <io.h>
#include <string.h>
#include <windows.h>

void system_start()
{
    _setmode(_fileno(stdin), O_BINARY);
    _setmode(_fileno(stdout), O_BINARY);
    _setmode(_fileno(stderr), O_BINARY);
}

int system_open(const char *path, int flags)
{
    return _open(path, flags | O_BINARY | O_NOINHERIT, S_IREAD | S_IWRITE);
}

bool system_make_directory(const char *path)
{
    return _mkdir(path) == 0;
}

/* It is refused while anyone has `to` open, as another run or a virus scanner may for a moment. */
bool system_replace(const char *from, const char *to)
{
    for (int tries = 0; tries < 100; tries++, Sleep(20))
        if (MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING))
            return true;
    errno = EACCES;
    return false;
}

bool system_has_input(int descriptor)
{
    DWORD size = 0;
    /* What is not a pipe never makes a reader wait for long. */
    return !PeekNamedPipe((HANDLE)_get_osfhandle(descriptor), nullptr, 0, nullptr, &size,
                          nullptr) ||
           size;
}

size_t system_drive_size(const char *path)
{
    return isalpha((unsigned char)path[0]) && path[1] == ':' ? 2 : 0;
}

char *system_resolve(const char *path)
{
    char *whole = _access(path, 0) == 0 ? _fullpath(nullptr, path, 0) : nullptr;
    for (char *slash = whole; slash && (slash = strchr(slash, '\\')) != nullptr;)
        *slash = '/';
    if (whole && system_drive_size(whole))
        whole[0] = (char)toupper((unsigned char)whole[0]);
    return whole;
}

#else

#include <poll.h>

void system_start()
{
}

int system_open(const char *path, int flags)
{
    return open(path, flags | O_CLOEXEC, 0666);
}

bool system_make_directory(const char *path)
{
    return mkdir(path, 0777) == 0;
}

bool system_replace(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

bool system_has_input(int descriptor)
{
    struct pollfd input = {.fd = descriptor, .events = POLLIN};
    return poll(&input, 1, 0) > 0 && input.revents & POLLIN;
}

size_t system_drive_size(const char *path)
{
    (void)path;
    return 0;
}

char *system_resolve(const char *path)
{
    return realpath(path, nullptr);
}

#endif
