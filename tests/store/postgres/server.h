/* What the tests of PostgreSQL alone share: a small schema, and an administrator's ways. */
#ifndef SERVER_H
#define SERVER_H

#include "vault.h"

#include <libpq-fe.h>

#define ACCOUNT(gold)                                                               \
    "@entity Account { seat: u32 @persistent @unique, gold: " gold " @persistent }" \
    "@entity Admin(Account) { rank: u8 @persistent }"
#define ACCOUNTS ACCOUNT("u32")
#define SEATS "SELECT seat, gold FROM \"Account\" ORDER BY 1"

ent_entity *add_seated(vault *db, int seat, int gold);
/* Opens a store on the vault's location with more settings, which override its own. */
ent_status open_with(vault *db, const char *settings);
void assert_save_fails(vault *db, ent_status status, const char *words);

/* A connection of the test's own, with more settings. */
PGconn *connect_with(vault *db, const char *settings);
/* Runs one statement, and gives its first value or its error. */
const char *ask(vault *db, PGconn *link, const char *sql);
/* Until it gives "t". */
void await_truth(vault *db, PGconn *link, const char *sql);
/* Changes a setting of the server's, and waits until every session has been told. */
void reconfigure(vault *db, PGconn *link, const char *name, const char *value);
void pause_ms(long ms);

#endif
