/* The calls that differ between POSIX and Windows. Each that fails sets errno. */
#ifndef SUPPORT_SYSTEM_H
#define SUPPORT_SYSTEM_H

#include <stddef.h>

#ifdef _WIN32
#define SYSTEM_SLASHES "/\\"
#else
#define SYSTEM_SLASHES "/"
#endif

/* Makes the standard streams carry bytes as they are. */
void system_start();

/* As open, for bytes, and not to be inherited. */
int system_open(const char *path, int flags);
bool system_make_directory(const char *path);
/* Moves a file over another, in one step. */
bool system_replace(const char *from, const char *to);
/* Whether a read would not have to wait. */
bool system_has_input(int descriptor);

/* The length of the "C:" that a path starts with; zero where there are no drives. */
size_t system_drive_size(const char *path);
/* The absolute path of a file that exists, with forward slashes, to free; or NULL. */
char *system_resolve(const char *path);

#endif
