/* The game server that a language's test cases run in, on menagerie.def. */
#ifndef SCRIPT_HOST_H
#define SCRIPT_HOST_H

#include <entdef/script.h>
#include <entdef/store.h>

#include "rig.h"

typedef struct script_host {
    rig *rig; /* NULL once the world and its schema are gone */
    client *peer;
    ent_store *store;
    char folder[32];         /* of its database */
    char errors[4096];       /* "occasion: message" of each that scripts have not asked for */
    char answer[4096];       /* the last command's */
    char heard[256];         /* by C's handlers and hooks, and by the client */
    size_t calls, fail_from; /* of the interpreter's allocator, which fails two in a row */
    ptrdiff_t blocks;        /* that it has given out */
    bool has_refused;
} script_host;

extern script_host host;

void host_start();
/* Fails the test if a script has left an error unread. */
void host_stop();
ent_script_def host_def();

/* Whether the interpreter's allocator may grant this request. */
bool host_grants();

/* What a script gets from `host(command, entity, number)`: see host.c. */
const char *host_command(const char *command, ent_entity *entity, long number);

/* A suite with a case for each line of the file that starts with `prefix`, and has a name after it.
 * `test` finds its name with host_case. */
Suite *host_suite(const char *path, const char *prefix, const TTest *test);
const char *host_case(int index);

/* Each language's test has these. */
void language_close();
ent_status language_open(const ent_script_def *def);

#endif
