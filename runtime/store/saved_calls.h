/* The calls to @persistent methods that a store answers for.
 *
 * A save inserts a call with its sender's writes, and deletes it with the writes of its handler.
 * One that has run by then is never inserted. A call for another base's entity reaches it only
 * through the database, so never before its sender's writes are safe. Each load reads the calls
 * that wait for its entities, and each save those that have come since. */
#ifndef ENT_STORE_SAVED_CALLS_H
#define ENT_STORE_SAVED_CALLS_H

#include "sql/calls.h"
#include "world/extension.h"

typedef struct ent_saved_call ent_saved_call;

/* On the world's thread: those that have yet to be inserted, to run or to be deleted. */
typedef struct ent_saved_calls {
    ENT_ARRAY(ent_saved_call *) all; /* oldest first */
    ent_table by_number;             /* its index, from one */
    ent_table waiting_by_id; /* likewise the last that waits in memory for an addressee to load */
    size_t unwritten_bytes;
    bool must_read; /* the table may have calls for an entity that is loaded */
} ent_saved_calls;

/* One call's part of a save. */
typedef struct ent_call_change {
    const ent_call_row *row;
    const struct ent_row_change *sender, *addressee; /* either may be NULL */
    uint64_t doubtful_save; /* the serial of one that may have inserted it, or zero */
    bool is_given, has_run;
    bool has_row; /* before this save; the thread that writes may find that it has */
    /* What that thread has done. */
    bool is_inserted, is_finished;
} ent_call_change;

/* A save's calls. The rows that it reads are from its database's heap. */
typedef struct ent_call_save {
    ENT_ARRAY(ent_call_change) changes;
    ent_cell_array addressees; /* to read the calls of; none if there is no need */
    ent_call_rows rows;
    ent_arena arena;
    bool has_read;
} ent_call_save;

/* ---- saved_calls.c ---- */

void ent_saved_calls_attach(ent_store *store);
void ent_saved_calls_fini(ent_store *store);
/* Gives the world the calls for an entity that has just been loaded: its rows, if they have been
 * read, and then those that wait in memory. */
void ent_saved_calls_give(ent_store *store, ent_id id, const ent_call_rows *rows);
size_t ent_saved_calls_pending(const ent_store *store);
/* After the entities' changes have been taken; false when out of memory. */
bool ent_saved_calls_capture(ent_store *store);
/* After they have been settled. */
void ent_saved_calls_finish(ent_store *store, bool is_committed);

/* ---- write_calls.c ---- */

/* In a save's transaction: before its fence, and after its entities. And then after its commit. */
ent_status ent_save_resolve_doubts(ent_save *save);
ent_status ent_save_write_calls(ent_save *save);
void ent_save_read_calls(ent_save *save);

#endif
