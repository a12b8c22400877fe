/* A capture's bytes over time, for the report. */
#include "dump/dump.h"

#include "support/files.h"

#define MAX_PERIODS 100

static report_series series_of(arena *memory, const report_traffic *traffic,
                               const dump_samples *samples)
{
    uint64_t *periods = ARENA_ARRAY(memory, uint64_t, traffic->period_count);
    report_series series = {.period_bits = periods};
    for (size_t i = 0; i < samples->count; i++) {
        const dump_sample *each = &samples->items[i];
        periods[(each->tick - traffic->first_tick) / traffic->period_ticks] += each->bits;
        series.bits += each->bits;
    }
    return series;
}

const report_traffic *dump_traffic(const model *schema, const char *path, diagnostics *errors)
{
    arena *memory = errors->memory;
    dump_totals totals = dump_replay(&(dump_request){schema, path, .totals_only = true}, errors);
    if (!diag_failed(errors) && !totals.server_samples.count)
        diag_error(errors, (span){}, "'%s' holds no packet from the server", path);
    if (diag_failed(errors))
        return nullptr;
    uint64_t first = UINT64_MAX, last = 0;
    for (size_t i = 0; i < totals.server_samples.count; i++) {
        uint64_t tick = totals.server_samples.items[i].tick;
        first = tick < first ? tick : first;
        last = tick > last ? tick : last;
    }
    report_traffic *traffic = ARENA_NEW(memory, report_traffic);
    *traffic = (report_traffic){path_name(path), first, last - first + 1,
                                .period_ticks = (last - first) / MAX_PERIODS + 1};
    traffic->period_count = (size_t)((last - first) / traffic->period_ticks) + 1;
    traffic->all = series_of(memory, traffic, &totals.server_samples);
    for (size_t i = 0; i < totals.properties.count; i++) {
        const dump_total *total = totals.properties.items[i];
        report_series series = series_of(memory, traffic, &total->samples);
        series.entity = total->type;
        series.field = total->name;
        series.count = total->count;
        VEC_PUSH(memory, traffic->fields, series);
    }
    return traffic;
}
