/* Values, components and entities to and from JSON, exactly. Link libentdef-json.
 *
 * Equal values give equal text, in any locale, and that text reads back bit for bit.
 * docs/json.md specifies the form. */
#ifndef ENTDEF_JSON_H
#define ENTDEF_JSON_H

#include <entdef/edit.h>

ENT_BEGIN_DECLS

#define ENT_JSON_MAX_BYTES 1073741824 /* of one text; see also `allow_huge` */
#define ENT_JSON_MAX_DEPTH 200        /* arrays and objects within each other */

/* What is wrong, and where. The three texts are UTF-8, and are cut short if they do not fit. */
typedef struct ent_json_error {
    ent_status status;
    uint32_t line, column;   /* from one, in characters; zero when it is not about a place */
    uint32_t offset, length; /* of the token there, in bytes of UTF-8 after any byte order mark */
    char path[256];          /* such as "Inventory.stacks[2].count"; empty at the top */
    char message[256];       /* such as "1200 is out of range" */
    char suggestion[192];    /* such as "use 1 to 999"; may be empty */
} ent_json_error;

/* Writes "FILE:LINE:COLUMN: LABEL: PATH: MESSAGE; SUGGESTION", less the parts that are empty or
 * NULL. Returns the length, as snprintf does. */
ENT_API int ent_json_error_format(const ent_json_error *error, const char *file, const char *label,
                                  char *chars, size_t size);

/* Spells refs as names, in place of ids. Neither hook hears of a ref that is none. */
typedef struct ent_json_refs {
    /* Leaving `*name` NULL writes none. */
    ent_status (*name_of)(void *context, const ent_type *type, ent_id id, const char **name);
    /* On failure it may fill in the `message` and `suggestion` of `error`. */
    ent_status (*id_of)(void *context, const ent_type *type, const char *name, ent_id *id,
                        ent_json_error *error);
    void *context;
} ent_json_refs;

/* Zero, or a NULL pointer to it, gives compact text with every property, and refs as ids. */
typedef struct ent_json_options {
    ent_json_refs refs;
    ent_allocator allocator; /* for reading; cJSON's tree comes from cJSON's own allocator */
    ent_audience audience;   /* the properties that are written, read and reset */
    bool is_pretty;          /* write a key a line, indented by two spaces */
    bool omit_defaults;      /* write no property that has the entity type's default */
    bool keep_omitted;       /* on reading, a property that is left out keeps its value */
    bool allow_huge;         /* read a trusted text of over 128 MiB, or 2,097,152 keys and values */
} ent_json_options;

/* ---- Writing ---- */

/* Start with it zeroed, or with an allocator. Each write replaces the text and reuses the memory.
 * After a write, `chars` ends in a NUL; after a failure, `size` is zero. */
typedef struct ent_json_text {
    char *chars;
    size_t size;
    size_t capacity;
    ent_allocator allocator;
} ent_json_text;

ENT_API void ent_json_text_fini(ent_json_text *text);

/* `value` must be valid for `type`, as all that the runtime holds is. These fail only with
 * ENT_ERR_MEMORY, ENT_ERR_LIMIT, ENT_ERR_ARGUMENT, or what a hook returns. */
ENT_API ent_status ent_json_write(const ent_type *type, const void *value,
                                  const ent_json_options *options, ent_json_text *out);
ENT_API ent_status ent_json_write_entity(const ent_entity *entity, const ent_json_options *options,
                                         ent_json_text *out);
ENT_API ent_status ent_json_write_part(ent_part part, const ent_json_options *options,
                                       ent_json_text *out);

/* ---- Reading ----
 *
 * The text need not end in a NUL, and no pointer into it is kept. `error` may be NULL. */

/* A value that belongs to no entity, laid out as `type`, which may come from any tables. */
typedef struct ent_json_value {
    const ent_type *type;
    void *value;
    ent_allocator allocator;
} ent_json_value;

/* On failure `out->value` is NULL. The type must outlive `out`. */
ENT_API ent_status ent_json_read(const ent_type *type, const char *text, size_t size,
                                 const ent_json_options *options, ent_json_value *out,
                                 ent_json_error *error);
ENT_API void ent_json_value_fini(ent_json_value *value);

/* These store and mark what differs. On failure nothing has changed. ENT_ERR_READ_ONLY if a
 * property that is given, or is left out and so reset, is not ent_is_writable. */
ENT_API ent_status ent_json_read_at(ent_cursor at, const char *text, size_t size,
                                    const ent_json_options *options, ent_json_error *error);
ENT_API ent_status ent_json_read_entity(ent_entity *entity, const char *text, size_t size,
                                        const ent_json_options *options, ent_json_error *error);
ENT_API ent_status ent_json_read_part(ent_part part, const char *text, size_t size,
                                      const ent_json_options *options, ent_json_error *error);

ENT_END_DECLS

#endif
