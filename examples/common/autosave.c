/* One save at a time, each on a thread of its own. */
#include "autosave.h"

#include <stdio.h>

enum {
    SAVE_TICKS = 40
};

bool autosave_check(const struct autosave *autosave, ent_status status)
{
    if (status != ENT_OK)
        fprintf(stderr, "%s: %s\n", autosave->name, ent_store_message(autosave->storage));
    return status == ENT_OK;
}

static void *write_save(void *save)
{
    ent_save_write(save);
    return nullptr;
}

/* What a failed save held goes into the next, so the game plays on. */
static void take_back(struct autosave *autosave)
{
    autosave_check(autosave, ent_store_finish(autosave->storage, autosave->save));
    autosave->save = nullptr;
}

static void finish(struct autosave *autosave)
{
    pthread_join(autosave->writer, nullptr);
    take_back(autosave);
}

void autosave_tick(struct autosave *autosave, const ent_world *world)
{
    if (autosave->save && ent_save_is_written(autosave->save))
        finish(autosave);
    if (!autosave->storage || autosave->save || ent_world_tick_count(world) % SAVE_TICKS)
        return;
    if (autosave_check(autosave, ent_store_capture(autosave->storage, &autosave->save)) &&
        pthread_create(&autosave->writer, nullptr, write_save, autosave->save) != 0)
        take_back(autosave);
}

bool autosave_close(struct autosave *autosave)
{
    if (autosave->save)
        finish(autosave);
    bool is_saved =
        !autosave->storage || autosave_check(autosave, ent_store_save(autosave->storage));
    ent_store_close(autosave->storage);
    return is_saved;
}
