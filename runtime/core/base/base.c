/* Status phrases, and views of the caller's text and bytes. */
#include <entdef/base.h>

#include <string.h>

const char *ent_status_text(ent_status status)
{
    static const char *const phrases[] = {
        [ENT_OK] = "ok",
        [ENT_ERR_MEMORY] = "out of memory",
        [ENT_ERR_ARGUMENT] = "invalid argument",
        [ENT_ERR_RANGE] = "value out of range",
        [ENT_ERR_TOO_LONG] = "text or bytes too long",
        [ENT_ERR_TEXT] = "text is not UTF-8, or holds a NUL",
        [ENT_ERR_FULL] = "no room left",
        [ENT_ERR_NOT_FOUND] = "not found",
        [ENT_ERR_DUPLICATE] = "duplicate key or id",
        [ENT_ERR_TRUNCATED] = "bytes end too soon",
        [ENT_ERR_MALFORMED] = "malformed bytes",
        [ENT_ERR_LIMIT] = "past a limit",
        [ENT_ERR_STALE] = "late or repeated bundle",
        [ENT_ERR_VERSION] = "unsupported version",
        [ENT_ERR_INCOMPATIBLE] = "incompatible schemas",
        [ENT_ERR_TIMEOUT] = "peer stopped acknowledging",
        [ENT_ERR_STATE] = "not allowed in this state",
        [ENT_ERR_IO] = "input or output failed",
        [ENT_ERR_READ_ONLY] = "read-only in this process",
        [ENT_ERR_PEER] = "the other process restarted, refused or gave up",
        [ENT_ERR_ELSEWHERE] = "another process has it loaded",
    };
    return (size_t)status < sizeof phrases / sizeof *phrases ? phrases[status] : "unknown status";
}

/* A size too large for the field stays too large for any value, so the write is refused. */
static uint32_t saturate(size_t size)
{
    return size > ENT_MAX_VALUE_BYTES ? ENT_MAX_VALUE_BYTES + 1 : (uint32_t)size;
}

ent_text ent_text_of(const char *chars)
{
    return (ent_text){.chars = chars ? chars : "", .size = chars ? saturate(strlen(chars)) : 0};
}

ent_bytes ent_bytes_of(const void *data, size_t size)
{
    return (ent_bytes){.data = data, .size = saturate(size)};
}
