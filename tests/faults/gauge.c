/* See gauge.h. */
#include "gauge.h"

#include <stdio.h>
#include <stdlib.h>

uint64_t gauge_ticks(uint64_t usual)
{
    const char *given = getenv("ENTDEF_SOAK_TICKS");
    return given ? strtoull(given, nullptr, 10) : usual;
}

void gauge_read(gauge *self, uint64_t tick, const ledger *book)
{
    uint64_t stretch = tick * GAUGE_STRETCHES / self->ticks;
    self->byte_sums[stretch] += book->bytes;
    self->calls[stretch] = book->calls;
}

static size_t mean_bytes(const gauge *self, size_t first, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = first; i < first + count; i++)
        sum += self->byte_sums[i];
    return (size_t)(sum / count / (self->ticks / GAUGE_STRETCHES));
}

void gauge_expect_flat(const gauge *self, size_t slack_bytes)
{
    for (size_t i = 0; i < GAUGE_STRETCHES; i++)
        printf("# stretch %zu: %zu bytes held on average, %zu allocations\n", i + 1,
               mean_bytes(self, i, 1), self->calls[i] - (i ? self->calls[i - 1] : 0));
    fflush(stdout);
    ck_assert_uint_le(mean_bytes(self, 7, 3), mean_bytes(self, 3, 3) + slack_bytes);
}
