/* Statuses, versions, limits and the small value types that every other header uses. */
#ifndef ENTDEF_BASE_H
#define ENTDEF_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The release, as major * 10000 + minor * 100 + patch. Generated code refuses a runtime of an
 * earlier major or minor version than the compiler that wrote it. */
#define ENT_VERSION 100

/* The form of the tables in schema.h. Generated code checks it when it is compiled. */
#define ENT_TABLES_VERSION 2

#ifdef __cplusplus
#define ENT_BEGIN_DECLS extern "C" {
#define ENT_END_DECLS }
#define ENT_ALIGN8 alignas(8)
#define ENT_STATIC_ASSERT(condition) static_assert(condition, #condition)
#else
#define ENT_BEGIN_DECLS
#define ENT_END_DECLS
/* Goes before every 64-bit member, which i686 would otherwise align to 4. */
#define ENT_ALIGN8 _Alignas(8)
#define ENT_STATIC_ASSERT(condition) _Static_assert(condition, #condition)
#endif

#define ENT_ASSERT_OFFSET(type, member, at) ENT_STATIC_ASSERT(offsetof(type, member) == (at))

/* A build of the amalgamation may give its own, such as __declspec(dllexport). */
#ifndef ENT_API
#if defined(__GNUC__) && !defined(_WIN32)
#define ENT_API __attribute__((visibility("default")))
#else
#define ENT_API
#endif
#endif

/* A pointer member that takes 8 bytes on every target. */
#define ENT_POINTER(type, name)          \
    union {                              \
        type *name;                      \
        ENT_ALIGN8 uint64_t name##_bits; \
    }

ENT_BEGIN_DECLS

#define ENT_MAX_DEPTH 64             /* types within types */
#define ENT_MAX_PROPERTIES 4096      /* in one entity */
#define ENT_MAX_ENTITY_TYPES 65535   /* in one schema */
#define ENT_MAX_LEVELS 15            /* in one @levels table */
#define ENT_MAX_FIELD_GROUPS 4       /* keys that the fields of one entity are grouped by */
#define ENT_MAX_HISTORY 1024         /* ticks */
#define ENT_MAX_RATE 4096            /* ticks */
#define ENT_MAX_BLOCK_BYTES 1048576  /* one block, or one value's fixed part */
#define ENT_MAX_VALUE_BYTES 16777216 /* the pooled storage of one text, bytes, list or map */

typedef enum ent_status {
    ENT_OK,
    ENT_ERR_MEMORY,       /* the allocator returned NULL */
    ENT_ERR_ARGUMENT,     /* the call cannot mean anything, such as a push to a number */
    ENT_ERR_RANGE,        /* outside its @range, or no member of its enum or variant */
    ENT_ERR_TOO_LONG,     /* text or bytes past the bound */
    ENT_ERR_TEXT,         /* text that is not UTF-8, or holds a NUL */
    ENT_ERR_FULL,         /* a list or map past its bound, or a buffer with no room */
    ENT_ERR_NOT_FOUND,    /* no such index, key, arm, property or entity */
    ENT_ERR_DUPLICATE,    /* a key or an id that is already there */
    ENT_ERR_TRUNCATED,    /* the bytes end too soon */
    ENT_ERR_MALFORMED,    /* the bytes break the wire format */
    ENT_ERR_LIMIT,        /* past one of the documented limits */
    ENT_ERR_STALE,        /* a late or repeated bundle, which was dropped; this is normal */
    ENT_ERR_VERSION,      /* another version of the tables or the wire format */
    ENT_ERR_INCOMPATIBLE, /* the two schemas cannot be bridged */
    ENT_ERR_TIMEOUT,      /* the peer stopped acknowledging */
    ENT_ERR_STATE,        /* not allowed now, such as a tick inside a tick */
    ENT_ERR_IO,           /* a transport or a database failed */
    ENT_ERR_READ_ONLY,    /* a ghost, or a body that is migrating or in another process */
    ENT_ERR_PEER,         /* another process restarted, refused or gave up */
    ENT_ERR_ELSEWHERE     /* another process has the entity loaded */
} ent_status;

/* A short phrase for a log line. Never NULL. */
ENT_API const char *ent_status_text(ent_status status);

/* Where memory comes from. With `resize` NULL it is malloc and free.
 * `resize` acts as realloc: a NULL `memory` allocates, a zero `new_size` frees, and the result is
 * aligned to 8. A world that has workers calls it from them. */
typedef struct ent_allocator {
    void *(*resize)(void *context, void *memory, size_t old_size, size_t new_size);
    void *context;
} ent_allocator;

/* Names one entity for good, and is what a `ref` holds. Zero is none. */
typedef uint64_t ent_id;

typedef struct ent_vec2 {
    float x, y;
} ent_vec2;

typedef struct ent_vec3 {
    float x, y, z;
} ent_vec3;

typedef struct ent_vec4 {
    float x, y, z, w;
} ent_vec4;

typedef struct ent_quat {
    float x, y, z, w;
} ent_quat;

typedef struct ent_mat3 {
    float m[9];
} ent_mat3;

typedef struct ent_mat4 {
    float m[16];
} ent_mat4;

/* A `str`. In a value that the runtime holds, `chars` is never NULL and ends in a NUL.
 * `capacity`, here and in bytes, lists and maps, is the runtime's: it ignores the one you pass. */
typedef struct ent_text {
    ENT_POINTER(const char, chars);
    uint32_t size;
    uint32_t capacity;
} ent_text;

/* A `bytes`. */
typedef struct ent_bytes {
    ENT_POINTER(const uint8_t, data);
    uint32_t size;
    uint32_t capacity;
} ent_bytes;

/* Any list or map. Generated code has a typed twin for each item type. */
typedef struct ent_list {
    ENT_POINTER(const void, items);
    uint32_t count;
    uint32_t capacity;
} ent_list;

/* Views of the caller's memory, to put in a value that is about to be written. NULL is empty. */
ENT_API ent_text ent_text_of(const char *chars);
ENT_API ent_bytes ent_bytes_of(const void *data, size_t size);

ENT_END_DECLS

#endif
