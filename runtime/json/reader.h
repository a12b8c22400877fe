/* One JSON text while it is read: its tree, the place of every node, and its first fault. */
#ifndef ENT_JSON_READER_H
#define ENT_JSON_READER_H

#include <entdef/json.h>

#include "base/arena.h"
#include "base/printf.h"
#include "evolve/names.h"
#include "value/value.h"

#include <cJSON.h>

/* It must not move once it is open. */
typedef struct ent_json_reader {
    const char *text; /* UTF-8, with no byte order mark */
    uint32_t size;
    cJSON *root;
    ent_json_options options;
    ent_json_error error;
    const cJSON *subject; /* paths in errors start inside this node, which at first is the root */
    const char *subject_names[2]; /* and after these, where they are not NULL */
    uint32_t ref_at;              /* the place of the ref that a hook is being asked about */
    ent_heap heap;
    ent_arena arena;
    ent_names names;
    uint32_t offers;             /* names that have been offered for misspelt ones */
    ENT_ARRAY(ent_write) writes; /* that wait for ent_json_commit; the reader owns their values */
    struct {
        uint32_t at, line, column;
    } located; /* the last place that was asked for, so that a run of them takes one pass */
} ent_json_reader;

/* Parses the text. Close the reader whatever the result. */
ent_status ent_json_open(ent_json_reader *in, const char *text, size_t size,
                         const ent_json_options *options);
/* Frees the reader, fills in `error` unless it is NULL, and returns `status`. */
ent_status ent_json_close(ent_json_reader *in, ent_status status, ent_json_error *error);

/* Where a node's value and its key start in the text. cJSON's own numbers are inexact, so their
 * members are used for this, and a number is read from the text. */
static inline uint32_t ent_json_at(const cJSON *node)
{
    return (uint32_t)node->valuedouble;
}

static inline uint32_t ent_json_key_at(const cJSON *node)
{
    return (uint32_t)node->valueint;
}

/* The length of the string, number or word at that place, or one for punctuation. */
uint32_t ent_json_token_length(const ent_json_reader *in, uint32_t at);

/* ---- Faults (error.c) ---- */

/* Fills in the line, column and path of `report`. */
void ent_json_locate(ent_json_reader *in, uint32_t at, ent_json_error *report);
/* Records a fault, and returns `status`. */
ent_status ent_json_fail(ent_json_reader *in, uint32_t at, ent_status status, const char *format,
                         ...) ENT_PRINTF(4, 5);
/* Gives a status that came with no words, such as ENT_ERR_MEMORY, its own. */
void ent_json_settle(ent_json_error *error, ent_status status);
/* Adds a suggestion to the fault, and returns its status. */
ent_status ent_json_suggest(ent_json_reader *in, const char *format, ...) ENT_PRINTF(2, 3);
/* Fails with "expected WHAT, found ...", and suggests writing it as `example`. */
ent_status ent_json_expected(ent_json_reader *in, const cJSON *node, const char *what,
                             const char *example);
ent_status ent_json_repeated(ent_json_reader *in, const cJSON *node);
/* Formats one line of UTF-8, which ends in "..." if it was cut short. */
void ent_json_print(char *chars, size_t size, const char *format, ...) ENT_PRINTF(3, 4);

/* Finds what a misspelt name may have meant. Set `wanted`, then offer each name that would do. */
typedef struct ent_json_guess {
    const char *wanted;
    const char *best;
    size_t distance;
    uint32_t offers;
    char choices[160];
} ent_json_guess;

/* False once so many have been offered in this text that the guess takes no more. */
bool ent_json_offer(ent_json_reader *in, ent_json_guess *guess, const char *name);
bool ent_json_offer_members(ent_json_reader *in, ent_json_guess *guess, const ent_type *type);
/* Fails with "OWNER has no WHAT 'name'", and suggests the nearest name, or else lists them. */
ent_status ent_json_unknown(ent_json_reader *in, uint32_t at, const char *owner, const char *what,
                            const ent_json_guess *guess);

/* ---- Values (read.c, read_scalar.c, read_variant.c) ----
 *
 * These build a value in zeroed memory, on the reader's heap. After a failure it must be freed. */

ent_status ent_json_read_value(ent_json_reader *in, const cJSON *node, const ent_type *type,
                               void *value);
/* For what is not composite. */
ent_status ent_json_read_scalar(ent_json_reader *in, const cJSON *node, const ent_type *type,
                                void *value);
/* Reads the node's key, as a map's. */
ent_status ent_json_read_key(ent_json_reader *in, const cJSON *node, const ent_type *type,
                             void *value);

/* The keys of an object that enclosing variants have taken as their markers. */
typedef struct ent_json_markers {
    const cJSON *key;
    const struct ent_json_markers *outer;
} ent_json_markers;

/* `key`, or the first after it that is not a marker; or NULL. */
const cJSON *ent_json_skip_markers(const cJSON *key, const ent_json_markers *markers);
ent_status ent_json_read_struct(ent_json_reader *in, const cJSON *object,
                                const ent_json_markers *markers, const ent_type *type, void *value);
ent_status ent_json_read_variant(ent_json_reader *in, const cJSON *object,
                                 const ent_json_markers *markers, const ent_type *type,
                                 void *value);

/* The member with that name, or else with that former name; or NULL. It looks at `first` first. */
const ent_member *ent_json_find_member(ent_names *names, const ent_type *type, const char *name,
                                       uint32_t first);

/* ---- Properties (read_entity.c) ---- */

/* Adds a write for each property that `object` gives: of `instance`, or if that is NULL of the
 * entity. Unless `keep_omitted` is set, it adds one for each of the others too. */
ent_status ent_json_stage_properties(ent_json_reader *in, const cJSON *object, ent_entity *entity,
                                     const ent_instance *instance);
ent_status ent_json_stage(ent_json_reader *in, const cJSON *node, ent_cursor at);
/* Makes all the writes, or none. */
ent_status ent_json_commit(ent_json_reader *in);

#endif
