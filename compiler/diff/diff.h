/* Compares two schemas, and says what each change does to saves and to old clients. The verdicts
 * come from the rules in evolve.h, asked just as the migration and the handshake ask them. */
#ifndef DIFF_DIFF_H
#define DIFF_DIFF_H

#include "diff/outline.h"

#include "evolve/evolve.h"

/* From harmless to worst. The last three break a build. */
typedef enum diff_grade {
    GRADE_UNAFFECTED,
    GRADE_ACCEPTED,
    GRADE_STRANDED,   /* saved data is kept, but no longer loaded */
    GRADE_REFUSED_IF, /* it depends on the saved values */
    GRADE_REFUSED
} diff_grade;

typedef struct diff_verdict {
    diff_grade grade;
    const char *reason; /* or NULL */
} diff_verdict;

typedef struct diff_change {
    const char *subject; /* a field, a method or an entity */
    const char *what;
    diff_verdict saves, clients;
    const char *hint, *warning; /* or NULL */
    VEC(const char *) entities; /* those whose field or method it is */
} diff_change;

typedef struct diff {
    arena *memory;
    const outline *before, *after;
    VEC(diff_change *) changes;
    diff_grade saves, clients; /* the worst of each */
    size_t breaking_count;
    map by_text;
    map unique_groups;
    map type_words, enum_words, explanations; /* by a pair of types, which many fields may share */
    map unchanged;                            /* pairs of declared types */
    ent_heap heap;
    ent_names names;       /* of entities and types */
    ent_names field_names; /* cleared after each entity */
    size_t comparisons;
} diff;

/* The result lives in `memory`, and points into the outlines. */
const diff *diff_schemas(arena *memory, const outline *before, const outline *after);
void diff_print(const diff *result, FILE *out);

/* ---- Shared by the files of the diff ---- */

/* The matches of evolve.h, on the side that is not `from`. NULL where there is none, or where
 * `entity` or the entity `to` is NULL. */
const outline_entity *diff_match_entity(diff *state, const outline *from,
                                        const outline_entity *entity, outline_view view);
const outline_field *diff_match_field(diff *state, const outline_entity *from,
                                      const outline_field *field, const outline_entity *to,
                                      outline_view view);
/* The same for the item at `index` of any list of fields or methods. */
const outline_field *diff_match(diff *state, const outline_fields *from, uint32_t index,
                                const outline_fields *to);
/* For each of a client's fields or calls, the one in the server's list that it matches, or NULL. */
const outline_field **diff_sources(diff *state, arena *memory, const outline_fields *from,
                                   const outline_fields *to);

/* A change that several entities have in common is listed once. `entity` may be NULL. */
void diff_add(diff *state, const char *entity, diff_change change);

/* What has changed about one thing, a phrase at a time. */
typedef struct diff_words {
    buffer text;
    size_t count;
    bool is_cut;
    const char *hint;
} diff_words;

void diff_say(diff_words *words, const char *format, ...) ENT_PRINTF(2, 3);
void diff_say_all(diff_words *words, const diff_words *more);
/* Says "LABEL OLD -> NEW" if the two differ. NULL is none. */
void diff_say_values(diff_words *words, const char *label, const cJSON *before, const cJSON *after);
void diff_say_names(diff_words *words, const char *label, const char *before, const char *after);
void diff_say_texts(diff_words *words, const char *label, const cJSON *before, const cJSON *after);
void diff_say_types(diff *state, diff_words *words, const ent_type *before, const ent_type *after);

/* Whether the run's budget for hints at renames allows that many more comparisons. */
bool diff_may_guess(diff *state, size_t comparisons);

/* An old entity, and what it has become to each part of the runtime. Any of these may be NULL. */
typedef struct diff_pair {
    const outline_entity *before;
    const outline_entity *after[VIEW_COUNT];
} diff_pair;

void diff_fields(diff *state, const diff_pair *pair);
void diff_methods(diff *state, const diff_pair *pair);

/* These say how the rules on who sees it have changed. Each returns a warning, or NULL. */
const char *diff_entity_rules(diff_words *words, const outline_entity *had,
                              const outline_entity *has);
const char *diff_field_rules(diff_words *words, const outline_field *had, const outline_field *has);

/* For a field of `pair->before`. `sent` is the new field that old clients take it from, or NULL.
 */
diff_verdict diff_judge_saved(diff *state, const diff_pair *pair, const outline_field *field);
diff_verdict diff_judge_sent(diff *state, const outline_field *field, const outline_field *sent);
/* For a method that old clients have. `served` is the new one that they take it for, or NULL. */
diff_verdict diff_judge_call(diff *state, ent_side side, const outline_field *method,
                             const outline_field *served);
/* For a field that the entity's saves have no value for. */
diff_verdict diff_judge_newly_saved(const outline_field *field);
/* For a new entity that old clients have no match for. */
diff_verdict diff_judge_stranger(diff *state, const outline_entity *entity);

#endif
