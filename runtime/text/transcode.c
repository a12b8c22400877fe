/* The one call to iconv. */
#include "transcode.h"

#ifdef ENT_WITHOUT_ICONV

/* NOLINTNEXTLINE(readability-non-const-parameter) */
ent_status ent_transcode(const char *from, const char *to, const char *in, size_t in_size,
                         char *out, size_t *out_size)
{
    (void)from, (void)to, (void)in, (void)in_size, (void)out, (void)out_size;
    return ENT_ERR_NOT_FOUND;
}

#else

#include <errno.h>
#include <iconv.h>
#include <string.h>

static size_t code_unit_bytes(const char *encoding)
{
    if (strncmp(encoding, "UTF-32", 6) == 0)
        return 4;
    return strncmp(encoding, "UTF-16", 6) == 0 ? 2 : 1;
}

ent_status ent_transcode(const char *from, const char *to, const char *in, size_t in_size,
                         char *out, size_t *out_size)
{
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? ENT_ERR_MEMORY : ENT_ERR_NOT_FOUND;
    char *next = (char *)in;
    size_t room = *out_size, unit = code_unit_bytes(from);
    while (iconv(converter, &next, &in_size, &out, &room) == (size_t)-1 && errno != E2BIG && room) {
        size_t skipped = in_size < unit ? in_size : unit;
        next += skipped;
        in_size -= skipped;
        *out++ = '\xff';
        room--;
    }
    iconv_close(converter);
    *out_size -= room;
    return in_size ? ENT_ERR_FULL : ENT_OK;
}

#endif
