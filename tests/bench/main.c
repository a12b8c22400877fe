/* The benchmark's native program: its command line, its table of workloads, and the rounds. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    void (*run)(const bench *self);
    uint32_t rounds;
    const char *contenders;
} workloads[] = {
    {"access", run_access, 31, "get_entdef get_struct set_entdef set_hand set_cpython"},
    {"delta", run_delta, 21, "entdef protobuf flatbuffers flatbuffers_verified"},
    {"snapshot", run_snapshot, 21, "entdef memcpy protobuf flatbuffers flatbuffers_verified"},
    {"tick", run_tick, 9, "entdef baseline idle lossy memcpy"},
    {"scale", run_scale, 5, "usual one_worker two_workers"},
    {"crowd", run_crowd, 3, "entdef"},
    {"bytes", run_bytes, 3, ""},
    {"memory", run_memory, 10, ""},
    {"script", run_script, 15, "python setattr property lua newindex"},
    {"load", run_load, 7, "small large"},
    {"store", run_store, 11, "insert_entdef insert_hand update_entdef update_hand"},
    {"export", run_export, 1, ""},
};

bool bench_wants(const bench *self, const char *name)
{
    return !self->only || strcmp(self->only, name) == 0;
}

void bench_report(const bench *self, const char *name, double value)
{
    printf("%s.%s %.6g\n", self->workload, name, value);
}

/* Says that it is idle, and waits for a line. */
static void await_turn(void)
{
    char line[16];
    puts("ready");
    fflush(stdout);
    if (!fgets(line, sizeof line, stdin))
        die("the pacing input ended early");
}

void bench_interleave(const bench *self, const contender *contenders, size_t count)
{
    for (uint32_t round = 0; round <= self->rounds; round++) {
        if (self->is_paced && round)
            await_turn();
        for (size_t i = 0; i < count; i++) {
            const contender *next = &contenders[(round + i) % count];
            if (!bench_wants(self, next->name))
                continue;
            double seconds = next->run(next->state);
            if (round)
                bench_report(self, next->name, seconds);
        }
    }
}

static int usage(void)
{
    fputs(
        "usage: entdef-bench WORKLOAD [--only CONTENDER] [--rounds N] [--unchecked] [--paced]\n\n",
        stderr);
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        fprintf(stderr, "  %-9s %s\n", workloads[i].name, workloads[i].contenders);
    return 2;
}

static bool has_word(const char *words, const char *word)
{
    for (size_t size; (size = strcspn(words, " ")) != 0; words += size + (words[size] == ' ')) {
        if (size == strlen(word) && memcmp(words, word, size) == 0)
            return true;
    }
    return false;
}

static bool read_rounds(const char *text, uint32_t *rounds)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    *rounds = (uint32_t)number;
    return !*end && number >= 1 && number <= 1000000;
}

static bool read_options(char **next, const char *contenders, bench *self)
{
    for (; *next; next++) {
        if (strcmp(*next, "--unchecked") == 0)
            self->is_unchecked = true;
        else if (strcmp(*next, "--paced") == 0)
            self->is_paced = true;
        else if (strcmp(*next, "--only") == 0 && next[1] && has_word(contenders, next[1]))
            self->only = *++next;
        else if (strcmp(*next, "--rounds") == 0 && next[1] && read_rounds(next[1], &self->rounds))
            next++;
        else
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(workloads) && argc > 1; i++) {
        bench self = {.workload = workloads[i].name, .rounds = workloads[i].rounds};
        if (strcmp(argv[1], self.workload) != 0 ||
            !read_options(argv + 2, workloads[i].contenders, &self))
            continue;
        workloads[i].run(&self);
        if (fflush(stdout) != 0 || ferror(stdout))
            die("cannot write the results");
        return 0;
    }
    return usage();
}
