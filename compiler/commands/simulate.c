/* `entdef simulate`: the convergence simulator, on tables built in memory. */
#include "commands/command.h"

#include "tables/tables.h"

#include <entdef/sim.h>

#include <inttypes.h>
#include <string.h>

enum {
    DEFAULT_SEEDS = 100
};

/* Without --loss, each seed has one of these. */
static const uint32_t usual_losses[] = {0, 20, 60};

typedef struct request {
    uint64_t first_seed, seed_count, loss_percent, ticks;
} request;

static void print_shell_word(FILE *out, const char *word)
{
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    bool needs_quotes = word[strspn(word, plain)] != 0;
    fputs(needs_quotes ? " '" : " ", out);
    if (word[0] == '-')
        fputs("./", out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
    }
    fputs(needs_quotes ? "'" : "", out);
}

static void print_replay(const invocation *call, const ent_sim_def *def)
{
    const text_list *directories = command_values(call, "import-path");
    fputs("  replay:   entdef simulate", call->err);
    for (size_t i = 0; i < call->operands.count; i++)
        print_shell_word(call->err, call->operands.items[i]);
    for (size_t i = 0; i < directories->count; i++) {
        fputs(" -I", call->err);
        print_shell_word(call->err, directories->items[i]);
    }
    fprintf(call->err, " --seed %" PRIu64 " --loss %" PRIu32, def->seed, def->loss_percent);
    if (def->ticks)
        fprintf(call->err, " --ticks %" PRIu32, def->ticks);
    fputc('\n', call->err);
}

static void print_fault(FILE *out, const ent_sim_report *report)
{
    fprintf(out, "entdef: error: seed %" PRIu64 ", tick %" PRIu64 ": %s\n", report->seed,
            report->tick, report->problem);
    if (report->process)
        fprintf(out, "  process:  %u of the cluster\n", (unsigned)report->process);
    if (report->client)
        fprintf(out, "  client:   %" PRIu32 " (%s)\n", report->client, report->connection);
    if (report->entity_type)
        fprintf(out, "  entity:   %s %" PRIu64 "\n", report->entity_type->name, report->entity);
    if (report->property[0])
        fprintf(out, "  property: %s\n", report->property);
    if (report->expected[0])
        fprintf(out, "  expected: %s\n", report->expected);
    if (report->found[0])
        fprintf(out, "  found:    %s\n", report->found);
}

static void add_counts(ent_sim_counts *total, const ent_sim_counts *counts)
{
    total->ticks += counts->ticks;
    total->clients += counts->clients;
    total->packets += counts->packets;
    total->dropped_packets += counts->dropped_packets;
    total->values += counts->values;
    total->calls += counts->calls;
    total->searches += counts->searches;
    total->arrivals += counts->arrivals;
    total->ghosts += counts->ghosts;
}

static void print_summary(FILE *out, uint64_t seeds, uint64_t failed, const ent_sim_counts *total)
{
    fprintf(out, "%" PRIu64 " of %" PRIu64 " seeds passed: ", seeds - failed, seeds);
    fprintf(out, "%" PRIu64 " ticks, %" PRIu64 " clients, ", total->ticks, total->clients);
    fprintf(out,
            "%" PRIu64 " packets sent, %" PRIu64 " lost, %" PRIu64 " values, %" PRIu64
            " calls and %" PRIu64 " searches checked, ",
            total->packets, total->dropped_packets, total->values, total->calls, total->searches);
    fprintf(out, "%" PRIu64 " cells placed, %" PRIu64 " ghosts\n", total->arrivals, total->ghosts);
}

static int run_seeds(const invocation *call, ent_sim_def def, const request *asked)
{
    ent_sim_counts total = {};
    uint64_t done = 0, failed = 0;
    while (done < asked->seed_count && (!failed || command_flag(call, "keep-going"))) {
        ent_sim_report report;
        def.seed = asked->first_seed + done++;
        def.loss_percent = command_flag(call, "loss")
                               ? (uint32_t)asked->loss_percent
                               : usual_losses[def.seed % COUNT_OF(usual_losses)];
        if (ent_simulate(&def, &report) != ENT_SIM_PASSED) {
            print_fault(call->err, &report);
            print_replay(call, &def);
            failed++;
        }
        add_counts(&total, &report.counts);
    }
    print_summary(call->out, done, failed, &total);
    return failed ? COMMAND_FAILED : COMMAND_OK;
}

static int run(const invocation *call)
{
    request asked = {.first_seed = 1, .seed_count = command_flag(call, "seed") ? 1 : DEFAULT_SEEDS};
    if (!command_number(call, "seed", 0, UINT64_MAX, &asked.first_seed) ||
        !command_number(call, "seeds", 1, UINT32_MAX, &asked.seed_count) ||
        !command_number(call, "loss", 0, ENT_SIM_MAX_LOSS_PERCENT, &asked.loss_percent) ||
        !command_number(call, "ticks", 1, UINT32_MAX, &asked.ticks))
        return COMMAND_MISUSED;
    const model *schema = command_load(call, call->operands.items, call->operands.count);
    if (!schema)
        return COMMAND_FAILED;
    ent_sim_def def = {
        .schema = &tables_build(call->memory, schema, "simulated", false)->schema,
        .client_schema = &tables_build(call->memory, schema, "simulated", true)->schema,
        .ticks = (uint32_t)asked.ticks,
    };
    if (!def.client_schema->type_count)
        fputs("entdef: warning: clients see nothing of this schema, so there is little to check\n",
              call->err);
    return run_seeds(call, def, &asked);
}

static const command_option options[] = {
    {.name = "seed", .value = "N", .help = "the first seed; without --seeds, the only one"},
    {.name = "seeds", .value = "COUNT", .help = "how many seeds to run (100)"},
    {.name = "loss", .value = "PERCENT", .help = "packets lost, up to 90 (0, 20 and 60 in turn)"},
    {.name = "ticks", .value = "COUNT", .help = "ticks of play in each game (120)"},
    {.name = "keep-going", .letter = 'k', .help = "carry on after a seed fails"},
    COMMAND_IMPORT_OPTION,
};

const command simulate_command = {
    .name = "simulate",
    .usage = "FILE... [--seed N] [--seeds COUNT] [--loss PERCENT] [--ticks COUNT] [-k] [-I DIR]",
    .summary = "check that a schema replicates correctly over bad links",
    .details = "Each seed plays a random game on the schema, and checks that every client ends up\n"
               "with its permitted view and is never sent more. It then plays one in a cluster,\n"
               "with ghosts and migrations. A failure prints the command that replays it.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
