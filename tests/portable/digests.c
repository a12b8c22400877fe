/* Plays some simulator seeds on generated code, and prints a digest of each one's bytes. Every
 * target must print the same. The generated headers' assertions hold the offsets. */
#include <entdef/sim.h>

#include "containers.h"
#include "everything.h"
#include "skirmish.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SEEDS = 6
};

int main()
{
    ent_sim_def defs[] = {
        {.schema = &everything_schema, .client_schema = &everything_client_schema},
        {.schema = &containers_schema, .client_schema = &containers_client_schema},
        {.schema = &skirmish_schema, .client_schema = &skirmish_client_schema},
    };
    bool passed = true;
    for (ent_sim_def *def = defs; def < defs + sizeof defs / sizeof defs[0]; def++) {
        for (def->seed = 1; def->seed <= SEEDS; def->seed++) {
            ent_sim_report report;
            def->loss_percent = (uint32_t)(def->seed % 3 * 20);
            passed &= ent_simulate(def, &report) == ENT_SIM_PASSED;
            printf("%s, seed %" PRIu64 ": %" PRIu64 " bytes, digest %016" PRIx64 " %s %s\n",
                   def->schema->name, def->seed, report.counts.bytes, report.wire_digest,
                   report.problem, report.property);
        }
    }
    return !passed;
}
