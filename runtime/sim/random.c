/* The generator: SplitMix64, for which every state is a good seed. */
#include <entdef/random.h>

#include "values.h"

uint64_t ent_random_next(ent_random *random)
{
    return sim_mix(random->state += 0x9e3779b97f4a7c15);
}

uint32_t ent_random_below(ent_random *random, uint32_t limit)
{
    return (uint32_t)((ent_random_next(random) >> 32) * limit >> 32);
}

bool ent_random_chance(ent_random *random, uint32_t percent)
{
    return ent_random_below(random, 100) < percent;
}

double ent_random_between(ent_random *random, double low, double high)
{
    double share = (double)(ent_random_next(random) >> 11) * 0x1p-53;
    return low * (1 - share) + high * share;
}
