/* See turns.h. */
#include "turns.h"

#include <stdio.h>

bool ran_out(ledger *book, ent_status status)
{
    if (!status)
        return false;
    if (status != ENT_ERR_MEMORY || !ledger_has_refused(book))
        ck_abort_msg("at allocation %zu: %s", book->fail_at, ent_status_text(status));
    book->fail_at = 0;
    return true;
}

size_t fail_in_turn(const char *schema_text, turn_script *script, int variant)
{
    rig *tools = rig_start(schema_text);
    ledger whole = {};
    const char *expected = script(tools, &whole, variant);
    ck_assert_ptr_nonnull(expected);
    size_t survived = 0;
    for (size_t nth = 1; nth <= whole.calls; nth++) {
        ledger book = {.fail_at = nth, .stays_out = variant % 2};
        const char *digest = script(tools, &book, variant);
        if (book.bytes || book.calls < nth || (digest && strcmp(digest, expected) != 0))
            ck_abort_msg("allocation %zu leaked %zu bytes, and gave %.1500s and not %.1500s", nth,
                         book.bytes, digest ? digest : "nothing", expected);
        survived += digest != nullptr;
    }
    printf("# %zu allocations, %zu survived\n", whole.calls, survived);
    rig_stop(tools);
    return survived;
}
