/* Connection strings. libpq's complaints about one quote it, so they are never passed on. */
#include "session.h"

#include <stdio.h>

static const char *value_of(const PQconninfoOption *options, const char *keyword)
{
    for (; options->keyword; options++) {
        if (options->val && strcmp(options->keyword, keyword) == 0)
            return options->val;
    }
    return "";
}

static bool is_uri(const char *location)
{
    return strncmp(location, "postgres://", strlen("postgres://")) == 0 ||
           strncmp(location, "postgresql://", strlen("postgresql://")) == 0;
}

/* A wrong separator, or a / or @ that a URI should have escaped, moves the password or its tail
 * into a value that messages show. */
static bool has_stray_password(const char *location, const PQconninfoOption *options)
{
    static const char *const after_password[] = {"host", "port", "dbname"};
    for (const PQconninfoOption *option = options; option->keyword; option++) {
        bool is_secret = *option->dispchar == '*';
        if (option->val && !is_secret && strstr(option->val, "password="))
            return true;
    }
    for (size_t i = 0; i < sizeof after_password / sizeof *after_password; i++) {
        if (is_uri(location) && strchr(value_of(options, after_password[i]), '@'))
            return true;
    }
    return false;
}

/* NULL if it is malformed. */
static PQconninfoOption *parse(const char *location)
{
    PQconninfoOption *options = PQconninfoParse(location, nullptr);
    if (!options || !has_stray_password(location, options))
        return options;
    PQconninfoFree(options);
    return nullptr;
}

ent_status ent_pg_check_location(const char *location, ent_store_error *error)
{
    PQconninfoOption *options = parse(location);
    if (!options)
        return ent_store_fail(
            error, ENT_ERR_ARGUMENT,
            "the location is not a connection string, and is not shown as it may hold a password. "
            "Write \"host=HOST dbname=NAME\" with quotes around a value that has spaces, or "
            "\"postgresql://HOST/NAME\" with any / or @ in the password percent-encoded");
    PQconninfoFree(options);
    return ENT_OK;
}

void ent_pg_describe(const char *location, char *text, size_t size)
{
    static const char *const shown[] = {"service", "host", "port", "dbname"};
    PQconninfoOption *options = parse(location);
    size_t used = (size_t)snprintf(text, size, "PostgreSQL");
    for (size_t i = 0; options && i < sizeof shown / sizeof *shown && used < size; i++) {
        const char *value = value_of(options, shown[i]);
        if (*value)
            used += (size_t)snprintf(text + used, size - used, " %s=%s", shown[i], value);
    }
    PQconninfoFree(options);
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

PGconn *ent_pg_dial(const char *location)
{
    /* The location overrides those before it. Without the timeouts, a silent network holds a call
     * up for a quarter of an hour or for ever. Of several hosts, a standby would give old rows. */
    const char *const settings[][2] = {
        {"fallback_application_name", "entdef"},
        {"connect_timeout", "5"},
        {"keepalives_idle", "10"},
        {"keepalives_interval", "5"},
        {"keepalives_count", "4"},
        {"tcp_user_timeout", "30000"},
        {"target_session_attrs", "read-write"},
        {"dbname", location},
        {"client_encoding", "UTF8"},
        {nullptr, nullptr},
    };
    const char *keywords[sizeof settings / sizeof *settings];
    const char *values[sizeof settings / sizeof *settings];
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        keywords[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    /* PQconnectdbParams prints the warnings that a server gives at login, and PQconnectPoll knows
     * no timeout. A reset has the timeout, and can be silenced first. */
    PGconn *link = PQconnectStartParams(keywords, values, true);
    if (PQstatus(link) != CONNECTION_BAD) {
        PQsetNoticeProcessor(link, ignore_notice, nullptr);
        PQreset(link);
    }
    return link;
}
