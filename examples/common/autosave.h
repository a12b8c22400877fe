/* Saves a world every so often. The tick copies the changes, and a thread writes them. */
#ifndef COMMON_AUTOSAVE_H
#define COMMON_AUTOSAVE_H

#include <entdef/store.h>

#include <pthread.h>

/* The caller fills in the first two. */
struct autosave {
    const char *name;   /* what each complaint on standard error starts with */
    ent_store *storage; /* NULL if there is no database */
    ent_save *save;     /* the one that `writer` has, or NULL */
    pthread_t writer;
};

/* Whether that result of a store's function is ENT_OK. If not, it says why. */
bool autosave_check(const struct autosave *autosave, ent_status status);
/* Call it after each tick. */
void autosave_tick(struct autosave *autosave, const ent_world *world);
/* Saves what is left, and closes the database. False, having said why, on failure. */
bool autosave_close(struct autosave *autosave);

#endif
