/* The cases of the tick workload. */
#ifndef BENCH_CASES_H
#define BENCH_CASES_H

#include "match.h"

size_t case_count();
match_def case_at(size_t index);
/* Fails if there is none. */
match_def case_named(const char *name);

#endif
