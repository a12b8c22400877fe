/* Fills in errors, for the store and its back ends. */
#include "backend.h"

#include <stdarg.h>
#include <stdio.h>

ent_status ent_store_fail(ent_store_error *error, ent_status status, const char *format, ...)
{
    ent_store_error next = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    *error = next;
    return status;
}

ent_status ent_store_fail_taken(ent_store_error *error)
{
    return ent_store_fail(error, ENT_ERR_STATE, "another store has this database open");
}

ent_status ent_store_fail_revoked(ent_store_error *error)
{
    return ent_store_fail(error, ENT_ERR_STATE,
                          "another store has taken this one's entities while it was out of touch");
}

ent_status ent_store_fail_foreign(ent_store_error *error)
{
    return ent_store_fail(error, ENT_ERR_MALFORMED, "this database is not entdef's");
}

ent_status ent_store_fail_damaged(ent_store_error *error, const char *table)
{
    return ent_store_fail(error, ENT_ERR_MALFORMED, "the table %s is damaged", table);
}

ent_status ent_store_fail_no_row(ent_store_error *error)
{
    return ent_store_fail(error, ENT_ERR_NOT_FOUND, "its row has been deleted");
}
