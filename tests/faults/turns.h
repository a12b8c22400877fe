/* Plays one script again and again, with each of its allocations failing in turn. */
#ifndef FAULTS_TURNS_H
#define FAULTS_TURNS_H

#include "rig.h"

/* The script starts afresh each time, so that no pool hides an allocation, and takes its memory
 * from `book`. It returns a digest of what it made, or NULL if a status said that it had to give
 * up. That digest must be the one of a run with no failure, and nothing may leak. */
typedef const char *turn_script(rig *tools, ledger *book, int variant);

/* Odd variants run out for good, until a status says so. Returns how many runs gave a digest. */
size_t fail_in_turn(const char *schema_text, turn_script *script, int variant);

/* False for ENT_OK. Any other status must be for want of memory, which is then to be had again. */
bool ran_out(ledger *book, ent_status status);

/* Does it again if it fails, after checking `is_unchanged`. */
#define INSIST_IF(book, call, is_unchanged) \
    do {                                    \
        while (ran_out(book, call))         \
            ck_assert(is_unchanged);        \
    } while (0)
#define INSIST(book, call) INSIST_IF(book, call, true)
#define MADE(object) ((object) ? ENT_OK : ENT_ERR_MEMORY)

#endif
