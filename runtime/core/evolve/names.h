/* Finds things in a schema's tables by name, or by former name. A short list is searched, and a
 * long one is indexed at its first use. Without memory the answers are the same, only slower. */
#ifndef ENT_NAMES_H
#define ENT_NAMES_H

#include "base/table.h"

enum {
    ENT_MAX_SEARCHED_NAMES = 32, /* a longer list is indexed */
    ENT_HASHED_NAME_BYTES = 17   /* '#' and 16 hexadecimal digits */
};

/* A former name may be a server-only one, so a client gets its hash alone. Every search here takes
 * a hashed name as equal to the name itself. Hashing one that is hashed changes nothing. */
void ent_hash_name(const char *name, size_t size, char hashed[ENT_HASHED_NAME_BYTES]);

typedef struct ent_naming {
    const char *name, *was;
    uint8_t side; /* a method's, since each side has names of its own */
} ent_naming;

/* Entity types, properties, methods or members; and the side that is of interest. */
typedef struct ent_name_list {
    ent_naming (*get)(const void *items, uint32_t index);
    const void *items;
    uint32_t count;
    uint8_t side;
} ent_name_list;

ent_name_list ent_name_list_of_types(const ent_schema *schema);
ent_name_list ent_name_list_of_methods(const ent_layout *layout, ent_side side);
ent_name_list ent_name_list_of_members(const ent_type *type);
ent_name_list ent_name_list_of_properties(const ent_layout *layout);

/* One name, or one fact. */
typedef struct ent_names_entry {
    const void *about;
    uint32_t size, value;
    uint32_t next; /* the entry before it with the same key, from one */
} ent_names_entry;

/* Set `heap`, and zero the rest. It knows tables by address, so clear it before any are freed.
 * The functions here take NULL for one too, and then always search. */
typedef struct ent_names {
    ent_heap *heap;
    ent_table by_key;
    ENT_ARRAY(ent_names_entry) entries;
} ent_names;

void ent_names_clear(ent_names *names);

/* Steps through the things that have a name, or had it, in order. One that lists it twice may come
 * twice. Set the first four members. */
typedef struct ent_name_search {
    const ent_name_list *list;
    const char *name; /* need not end in a NUL */
    size_t size;
    bool is_former;
    bool is_started, is_indexed;
    uint32_t next;
    uint32_t index; /* of the one that was found */
} ent_name_search;

bool ent_name_search_next(ent_names *names, ent_name_search *each);
/* The index of the first of them, or the list's count. */
uint32_t ent_names_find(ent_names *names, const ent_name_list *list, const char *name,
                        bool is_former);

/* Keeps a number that was worked out about two addresses in tables, if there is memory for it. */
void ent_names_remember(ent_names *names, const void *a, const void *b, uint32_t value);
bool ent_names_recall(const ent_names *names, const void *a, const void *b, uint32_t *value);

/* Takes the first word off a `was`, which may be NULL. Returns its size, or zero at the end. */
static inline size_t ent_next_former_name(const char **was, const char **word)
{
    *word = *was ? *was + strspn(*was, " ") : "";
    size_t size = **word ? strcspn(*word, " ") : 0;
    *was = *word + size;
    return size;
}

#endif
