/* Packets that do not lie in their worker's buffer: shared ones, and untaken ones that are saved
 * from the next tick. */
#include "outbox.h"

bool ent_outbox_add_elsewhere(ent_outbox *outbox, ent_heap *heap, const uint8_t *bytes,
                              uint32_t size)
{
    ent_buffer *frames = outbox->bytes;
    ENT_ASSERT(!outbox->open_at);
    if (!ENT_RESERVE_MORE(heap, frames, ENT_FRAME_BYTES + sizeof bytes))
        return false;
    outbox->open_at = frames->count += ENT_FRAME_BYTES;
    frames->items[outbox->open_at - 1] = ENT_FRAME_ELSEWHERE;
    ent_outbox_append(outbox, &bytes, sizeof bytes);
    ent_outbox_close_as(outbox, size);
    return true;
}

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
