/* The edit workload: one edit in a list, with the tick that sends it and the client's apply. */
#include "bench.h"
#include "servers/party.h"
#include "variants.h"

constexpr int LEAD_EDITS = 20;
constexpr int TIMED_EDITS = 200;

typedef struct editor {
    const char *name;
    uint32_t length;
    bool shifts; /* inserts and removes in turn, in place of writing one item's count */
    const bench *bench;
    party party;
    rng random;
    uint32_t rounds_played;
} editor;

static variants_item make_item(rng *random)
{
    uint64_t bits = rng_next(random);
    return (variants_item){bits, (uint32_t)(bits >> 8), (uint16_t)(bits >> 40), (uint16_t)bits};
}

static ent_status edit(editor *self, uint32_t turn)
{
    variants_hoard *hoard = variants_hoard_from(self->party.hoard);
    uint32_t index = rng_below(&self->random, self->length);
    if (!self->shifts) {
        uint16_t count = variants_hoard_get_items(hoard)->items[index].count;
        return variants_item_set_count(variants_hoard_edit_items_at(hoard, index),
                                       (uint16_t)(count + 1));
    }
    if (turn % 2)
        return variants_hoard_remove_items(hoard, index);
    variants_item item = make_item(&self->random);
    return variants_hoard_insert_items(hoard, index, &item);
}

/* Returns the most bytes that one edit sent. */
static size_t play_edits(editor *self, uint32_t count)
{
    size_t most = 0;
    for (uint32_t turn = 0; turn < count; turn++) {
        require_ok(edit(self, turn), "edit a list");
        party_serve(&self->party);
        party_deliver(&self->party);
        most = self->party.sent_bytes > most ? self->party.sent_bytes : most;
    }
    return most;
}

static double play(void *state)
{
    editor *self = state;
    elapsed time = {};
    play_edits(self, LEAD_EDITS);
    elapsed start = stopwatch_start();
    size_t bytes = play_edits(self, TIMED_EDITS);
    stopwatch_stop(start, &time);
    party_check(&self->party);
    if (self->rounds_played++)
        bench_report_as(self->bench, self->name, "bytes", (double)bytes);
    return time.cpu / TIMED_EDITS;
}

static editor editor_create(const bench *run, const char *name, uint32_t length, bool shifts)
{
    editor self = {name, length, shifts, run, party_create(1), {BENCH_SEED}, 0};
    for (uint32_t i = 0; i < length; i++) {
        variants_item item = make_item(&self.random);
        require_ok(variants_hoard_push_items(variants_hoard_from(self.party.hoard), &item), "push");
    }
    party_settle(&self.party);
    return self;
}

void run_edit(const bench *self)
{
    editor editors[] = {
        editor_create(self, "write_200", 200, false),
        editor_create(self, "write_10000", 10000, false),
        editor_create(self, "shift_200", 200, true),
        editor_create(self, "shift_10000", 10000, true),
    };
    contender contenders[COUNT_OF(editors)];
    for (size_t i = 0; i < COUNT_OF(editors); i++)
        contenders[i] = (contender){editors[i].name, play, &editors[i]};
    bench_interleave(self, contenders, COUNT_OF(contenders));
    for (size_t i = 0; i < COUNT_OF(editors); i++)
        party_destroy(&editors[i].party);
}
