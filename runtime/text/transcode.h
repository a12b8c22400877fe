/* From one text encoding to another. */
#ifndef ENT_TRANSCODE_H
#define ENT_TRANSCODE_H

#include <entdef/base.h>

/* `from` and `to` are iconv's names. `*out_size` is the room in `out`, and becomes the size of the
 * result. What is no character becomes the byte 0xff, which a check for UTF-8 then finds in its
 * place. ENT_ERR_NOT_FOUND if the system lacks an encoding, and ENT_ERR_FULL without room. */
ent_status ent_transcode(const char *from, const char *to, const char *in, size_t in_size,
                         char *out, size_t *out_size);

#endif
