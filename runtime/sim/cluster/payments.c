/* The third game: calls between servers, on two bases and two cells' processes that keep dying.
 *
 * Every call is a payment of a hash of its method and arguments. Its sender takes that from a
 * tally, and its handler, or the hook that gets it back, adds it to one. So the tallies must add up
 * to zero in the end. A cell's tally is one of its @persistent integers, which its death can roll
 * back. Whatever happens in a base's body is counted outside the world, since no base dies. */
#include "../calls.h"

enum {
    BASES = 2,
    ACCOUNTS = 8,
    TIMEOUT_TICKS = 400, /* beyond any silence of a link that works */
    MOST_SETTLING_TICKS = 100 * TIMEOUT_TICKS,
    SILENT_TICKS = 2 * SIM_STRAGGLER_TICKS,
    LARGE_BYTES = 300
};

typedef struct sim_ledger {
    ent_world_def world_def;
    const ent_entity_type *type;
    uint32_t tally_bit;      /* past the last if it has none, and then no process dies */
    uint64_t least, modulus; /* of its values */
    uint64_t outside;
    uint64_t clock_us;
    ent_id ids[ACCOUNTS]; /* of which some may have gone */
} sim_ledger;

static bool is_payment(const ent_method *method)
{
    return method->side != ENT_SIDE_CLIENT && !(method->flags & ENT_METHOD_UNRELIABLE) &&
           !method->reply;
}

/* ---- Tallies ---- */

static bool has_tally(const sim_ledger *ledger)
{
    return ledger->tally_bit < ledger->type->layout->property_count;
}

static uint64_t tally_of(const sim_ledger *ledger, const ent_entity *entity)
{
    if (!has_tally(ledger))
        return 0;
    const ent_property *tally = &ledger->type->layout->properties[ledger->tally_bit];
    return ent_sim_integer((sim_value){tally->type, ent_get(entity, tally)}) - ledger->least;
}

static void set_tally(simulation *sim, ent_entity *cell, uint64_t amount)
{
    const sim_ledger *ledger = sim->ledger;
    sim_number value;
    ent_sim_store_integer(ledger->type->layout->properties[ledger->tally_bit].type, &value,
                          ledger->least + amount % ledger->modulus);
    ent_sim_expect_ok(sim, (sim_place){}, "a valid write was refused",
                      ent_set(ent_edit(cell, ledger->tally_bit), &value));
}

/* `entity` may be NULL. */
static void credit(simulation *sim, ent_entity *entity, uint64_t amount)
{
    sim_ledger *ledger = sim->ledger;
    if (entity && has_tally(ledger) && ent_has_body(entity, ENT_SIDE_CELL))
        set_tally(sim, entity, tally_of(ledger, entity) + amount);
    else
        ledger->outside = (ledger->outside + amount) % ledger->modulus;
}

static uint64_t amount_of(const sim_ledger *ledger, const ent_method *method, const void *arguments)
{
    sim_digest name = {ent_sim_hash_unordered((sim_value){method->arguments, arguments}), 0};
    ent_sim_digest_bytes(&name, method->name, strlen(method->name));
    return 1 + sim_mix(name.hash) % (ledger->modulus - 1);
}

/* ---- Paying ---- */

typedef struct payment {
    ent_world *world;
    ent_id payee;
    uint32_t method;
} payment;

static ent_status send_payment(simulation *sim, const void *context, const void *const *arguments)
{
    const payment *made = context;
    return ent_world_call(made->world, sim->ledger->type, made->payee, made->method, ENT_REACH_ONE,
                          arguments);
}

static void pay(const sim_process *at, ent_entity *payer)
{
    simulation *sim = at->sim;
    const sim_ledger *ledger = sim->ledger;
    const ent_layout *layout = ledger->type->layout;
    ent_random *random = &sim->call_random;
    payment made = {at->world, SIM_PICK(random, ledger->ids), 0};
    do
        made.method = ent_random_below(random, layout->method_count);
    while (!is_payment(&layout->methods[made.method]));
    const ent_method *method = &layout->methods[made.method];
    void *arguments = method->arguments ? ent_random_value(random, method->arguments) : nullptr;
    ent_status status = method->arguments && !arguments
                            ? ENT_ERR_MEMORY
                            : ent_sim_call_with(sim, (sim_value){method->arguments, arguments},
                                                send_payment, &made);
    if (!status)
        credit(sim, payer, ledger->modulus - amount_of(ledger, method, arguments));
    else if (status != ENT_ERR_FULL && status != ENT_ERR_LIMIT && status != ENT_ERR_NOT_FOUND)
        ent_sim_expect_ok(sim, (sim_place){.process = at->number}, "a valid call was refused",
                          status);
    ent_random_value_free(arguments);
}

static bool receive(const void *table, const ent_call *call)
{
    const sim_process *at = table;
    simulation *sim = at->sim;
    credit(sim, call->entity, amount_of(sim->ledger, call->method, call->arguments));
    sim->report->counts.calls++;
    if (!sim->is_settling && ent_random_chance(&sim->random, 30))
        pay(at, call->entity);
    return true;
}

static void refund(void *context, const ent_returned_call *call)
{
    const sim_process *at = context;
    if (call->why == ENT_ERR_PEER)
        ent_sim_fail(at->sim, ENT_SIM_WRONG_CALL, (sim_place){.process = at->number},
                     "a call came back that may have run, though no base has died");
    credit(at->sim, call->sender, amount_of(at->sim->ledger, call->method, call->arguments));
    at->sim->report->counts.returned_calls++;
}

/* ---- Processes and entities ---- */

static uint16_t any_process(simulation *sim)
{
    return (uint16_t)(SIM_BASE + ent_random_below(&sim->random, SIM_MAX_PROCESSES));
}

static void close_account(void *context, ent_entity *entity)
{
    const sim_process *at = context;
    if (ent_has_body(entity, ENT_SIDE_BASE))
        credit(at->sim, nullptr, tally_of(at->sim->ledger, entity));
}

static void place_cell(void *context, ent_entity *entity, ent_status why)
{
    (void)why;
    ent_entity_create_cell(entity, any_process(((const sim_process *)context)->sim));
}

static void restart(sim_process *at)
{
    simulation *sim = at->sim;
    ent_world_destroy(at->world);
    ent_sim_start_process(at, sim->ledger->world_def,
                          (ent_cluster_def){.started_us = sim->ledger->clock_us += 1000000000,
                                            .timeout_ticks = TIMEOUT_TICKS,
                                            .on_cell_gone = place_cell});
    ent_hooks hooks = {.on_destroy = close_account, .on_call_returned = refund, .context = at};
    if (!sim_has_failed(sim) &&
        (ent_world_add_hooks(at->world, &hooks) ||
         ent_world_add_handler(at->world, &(ent_handler){.run = receive, .table = at})))
        ent_sim_out_of_memory(sim);
}

static void open_account(simulation *sim, uint32_t index)
{
    sim_process *base = &sim->processes[index % BASES];
    ent_entity *entity = ent_entity_create(base->world, sim->ledger->type);
    if (!entity) {
        ent_sim_out_of_memory(sim);
        return;
    }
    sim->ledger->ids[index] = entity->id;
    if (has_tally(sim->ledger))
        set_tally(sim, entity, 0);
    place_cell(base, entity, ENT_OK);
}

/* A move that the entity's state forbids is refused, and that does no harm. */
static void act(sim_process *at, uint32_t index)
{
    simulation *sim = at->sim;
    ent_entity *entity = ent_world_find(at->world, sim->ledger->ids[index]);
    uint32_t pick = ent_random_below(&sim->random, 1000);
    if (!entity && at == &sim->processes[index % BASES] && pick < 50)
        open_account(sim, index);
    ent_side side = entity && ent_has_body(entity, ENT_SIDE_CELL) ? ENT_SIDE_CELL : ENT_SIDE_BASE;
    if (!entity || !ent_has_body(entity, side))
        return;
    ent_world_set_sender(at->world, entity, side);
    if (pick < 5)
        ent_entity_destroy(entity);
    else if (pick < 60)
        ent_entity_migrate(entity, any_process(sim));
    else if (pick < 100)
        ent_entity_set_ghosts(entity, &(uint16_t){any_process(sim)}, 1);
    else if (pick < 400)
        pay(at, entity);
}

/* ---- The game ---- */

static uint32_t find_tally(const ent_layout *layout, uint64_t *least, uint64_t *span)
{
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        const ent_property *property = &layout->properties[bit];
        uint64_t greatest;
        if (property->type->kind < ENT_KIND_I8 || property->type->kind > ENT_KIND_U64 ||
            (property->flags & (ENT_PROPERTY_PERSISTENT | ENT_PROPERTY_BASE)) !=
                ENT_PROPERTY_PERSISTENT)
            continue;
        ent_sim_integer_range(property->type, least, &greatest);
        if ((*span = greatest - *least))
            return bit;
    }
    *span = UINT64_MAX;
    return layout->property_count;
}

/* One with a method to pay by, and if possible with a tally. */
static void choose_type(simulation *sim, sim_ledger *ledger)
{
    const ent_schema *schema = sim->def.schema;
    uint32_t first = ent_random_below(&sim->random, schema->type_count);
    for (uint32_t i = 0; i < schema->type_count && !(ledger->type && has_tally(ledger)); i++) {
        const ent_entity_type *type = schema->types[(first + i) % schema->type_count];
        bool can_pay = false;
        uint64_t span;
        for (uint32_t j = 0; j < type->layout->method_count; j++)
            can_pay |= is_payment(&type->layout->methods[j]);
        if (!can_pay)
            continue;
        ledger->type = type;
        ledger->tally_bit = find_tally(type->layout, &ledger->least, &span);
        ledger->modulus = (span < UINT32_MAX ? span : UINT32_MAX) + 1;
    }
}

static bool end_tick(simulation *sim)
{
    ent_sim_tick_processes(sim);
    bool is_busy = !sim_has_failed(sim) && ent_sim_exchange(sim);
    sim->tick++;
    return is_busy;
}

static void play_tick(simulation *sim)
{
    for (uint32_t i = 0; i < SIM_MAX_PROCESSES * ACCOUNTS && !sim_has_failed(sim); i++)
        act(&sim->processes[i / ACCOUNTS], i % ACCOUNTS);
    end_tick(sim);
    if (sim_has_failed(sim) || !has_tally(sim->ledger) || !ent_random_chance(&sim->random, 4))
        return;
    restart(&sim->processes[BASES + ent_random_below(&sim->random, SIM_MAX_PROCESSES - BASES)]);
    sim->report->counts.deaths++;
}

static uint64_t balance(const simulation *sim)
{
    const sim_ledger *ledger = sim->ledger;
    uint64_t sum = ledger->outside;
    for (const sim_process *base = sim->processes; base < sim->processes + BASES; base++) {
        for (ent_entity *each = nullptr; (each = ent_world_next(base->world, nullptr, each));)
            sum += ent_has_body(each, ENT_SIDE_BASE) ? tally_of(ledger, each) : 0;
    }
    return sum % ledger->modulus;
}

/* A death may go unnoticed for two timeouts, so a wrong balance must outlast those. */
static void settle(simulation *sim)
{
    uint64_t end = sim->tick + MOST_SETTLING_TICKS;
    sim->is_settling = true;
    for (uint32_t silent = 0; !sim_has_failed(sim) && sim->tick < end &&
                              silent < (balance(sim) ? 3 * TIMEOUT_TICKS : SILENT_TICKS);)
        silent = end_tick(sim) ? 0 : silent + 1;
    if (sim->tick == end)
        ent_sim_fail(sim, ENT_SIM_UNSETTLED, (sim_place){},
                     "the links between processes are still busy long after the last call");
    if (!sim_has_failed(sim) && balance(sim) &&
        ent_sim_fail(sim, ENT_SIM_WRONG_CALL, (sim_place){},
                     "a call between servers was lost, changed or doubled"))
        sim->report->entity_type = sim->ledger->type;
}

void ent_sim_play_payments(simulation *sim, const ent_world_def *def, uint32_t ticks)
{
    sim_ledger ledger = {.world_def = *def};
    ledger.world_def.first_id = 0; /* each base makes its own */
    choose_type(sim, &ledger);
    sim->scenario.process_count = ledger.type ? SIM_MAX_PROCESSES : 0;
    sim->call_random.large_bytes = LARGE_BYTES;
    sim->ledger = &ledger;
    ent_sim_link_processes(sim);
    for (uint32_t i = 0; i < sim->scenario.process_count && !sim_has_failed(sim); i++)
        restart(&sim->processes[i]);
    for (uint32_t i = 0; ledger.type && i < ACCOUNTS && !sim_has_failed(sim); i++)
        open_account(sim, i);
    while (ledger.type && ticks-- && !sim_has_failed(sim))
        play_tick(sim);
    if (ledger.type)
        settle(sim);
    ent_sim_stop_processes(sim);
    sim->scenario.process_count = 0;
    sim->ledger = nullptr;
}
