/* Saves a client's untaken packets from the next tick, which writes over its worker's buffer. */
#include "outbox.h"

bool ent_outbox_keep(ent_outbox *outbox, ent_buffer *kept, ent_heap *heap)
{
    uint32_t size = outbox->end - outbox->first;
    if (!size || outbox->bytes == kept)
        return true;
    bool has_room = ENT_RESERVE(heap, kept, size);
    kept->count = has_room ? size : 0;
    if (has_room)
        memcpy(kept->items, outbox->bytes->items + outbox->first, size);
    outbox->bytes = kept;
    outbox->first = 0;
    outbox->end = kept->count;
    return has_room;
}
