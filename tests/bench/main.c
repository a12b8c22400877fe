/* The benchmark's native program: its command line, its table of workloads, and the rounds. */
#include "bench.h"
#include "servers/cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROUNDS = 1000000
};

static const struct {
    const char *name;
    void (*run)(const bench *self);
    uint32_t rounds;
    const char *contenders; /* NULL for the tick's, which cases.c has */
} workloads[] = {
    {"access", run_access, 31, "get_entdef get_struct set_entdef set_hand set_cpython"},
    {"delta", run_delta, 21, "entdef protobuf flatbuffers flatbuffers_verified"},
    {"snapshot", run_snapshot, 21, "entdef memcpy protobuf flatbuffers flatbuffers_verified"},
    {"tick", run_tick, 9, nullptr},
    {"edit", run_edit, 9, "write_200 write_10000 shift_200 shift_10000"},
    {"near", run_near, 9, "scan radius nearest moved"},
    {"message", run_message, 15, "entdef protobuf flatbuffers flatbuffers_verified"},
    {"stalls", run_stalls, 2, "large deaths"},
    {"bytes", run_bytes, 3, ""},
    {"rocks", run_rocks, 3, ""},
    {"memory", run_memory, 10, ""},
    {"script", run_script, 15, "python setattr property lua newindex"},
    {"loops", run_loops, 15,
     "type array query_spawn query_still lua_list lua_list_own lua_structs lua_structs_own lua_map "
     "lua_map_own python_list python_list_own python_structs python_structs_own python_map "
     "python_map_own"},
    {"load", run_load, 7, "small large"},
    {"export", run_export, 3, "plain game_stream"},
    {"packets", run_packets, 3, "plain game_stream"},
    {"store", run_store, 11, "insert_entdef insert_hand update_entdef update_hand"},
    {"postgres", run_postgres, 11, "batch single select"},
    {"cluster", run_cluster, 3, "single spread"},
};

/* The words have a space or a comma between them. */
static bool has_word(const char *words, const char *word, size_t word_size)
{
    for (size_t size; (size = strcspn(words, " ,")) != 0; words += size + (words[size] != 0)) {
        if (size == word_size && memcmp(words, word, size) == 0)
            return true;
    }
    return false;
}

bool bench_wants(const bench *self, const char *name)
{
    return !self->only || has_word(self->only, name, strlen(name));
}

void bench_report(const bench *self, const char *name, double value)
{
    if (self->summary)
        summary_add(self->summary, name, value);
    else
        printf("%s.%s %.6g\n", self->workload, name, value);
}

void bench_report_as(const bench *self, const char *name, const char *suffix, double value)
{
    char both[64];
    snprintf(both, sizeof both, "%s_%s", name, suffix);
    bench_report(self, both, value);
}

/* Says that it is idle, and waits for a line. */
static void await_turn()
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

static const char *contenders_of(size_t workload)
{
    static char names[1024];
    if (workloads[workload].contenders)
        return workloads[workload].contenders;
    FILE *text = present(fmemopen(names, sizeof names, "w"));
    for (size_t i = 0; i < case_count(); i++)
        fprintf(text, "%s ", case_at(i).name);
    fputs("memcpy schema", text);
    fclose(text);
    return names;
}

static int usage()
{
    fputs("usage: entdef-bench WORKLOAD [--only NAME,...] [--rounds N] [--unchecked] [--summary]\n"
          "                             [--ticks N] [--paced] [--schema LIBRARY]\n\n"
          "To profile one case, and to see it beside plain:\n\n"
          "  perf record --no-inherit entdef-bench tick --only game --unchecked --rounds 30\n"
          "  entdef-bench tick --only plain,game --unchecked --rounds 5 --summary\n\n"
          "A case with loss is first played with clients in a child process, even when unchecked.\n"
          "The timed part of a tick is the function play_tick. The workloads and their names "
          "are:\n\n",
          stderr);
    for (size_t i = 0; i < COUNT_OF(workloads); i++)
        fprintf(stderr, "  %-9s %s\n", workloads[i].name, contenders_of(i));
    return 2;
}

static bool has_all(const char *words, const char *wanted)
{
    for (;; wanted++) {
        size_t size = strcspn(wanted, ",");
        if (!has_word(words, wanted, size))
            return false;
        wanted += size;
        if (!*wanted)
            return true;
    }
}

static bool read_count(const char *text, uint32_t most, uint32_t *count)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    *count = (uint32_t)number;
    return !*end && number >= 1 && number <= most;
}

static bool read_value(const char *option, const char *value, const char *contenders, bench *self)
{
    if (strcmp(option, "--rounds") == 0)
        return read_count(value, MAX_ROUNDS, &self->rounds);
    if (strcmp(option, "--ticks") == 0)
        return read_count(value, ROUND_TIMED_TICKS, &self->ticks);
    if (strcmp(option, "--schema") == 0)
        self->schema_library = value;
    else if (strcmp(option, "--only") == 0 && has_all(contenders, value))
        self->only = value;
    else
        return false;
    return true;
}

static bool read_options(char **next, const char *contenders, summary *table, bench *self)
{
    for (; *next; next++) {
        if (strcmp(*next, "--unchecked") == 0)
            self->is_unchecked = true;
        else if (strcmp(*next, "--summary") == 0)
            self->summary = table;
        else if (strcmp(*next, "--paced") == 0)
            self->is_paced = true;
        else if (next[1] && read_value(*next, next[1], contenders, self))
            next++;
        else
            return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < COUNT_OF(workloads) && argc > 1; i++) {
        summary table = {};
        bench self = {.workload = workloads[i].name, .rounds = workloads[i].rounds};
        if (strcmp(argv[1], self.workload) != 0 ||
            !read_options(argv + 2, contenders_of(i), &table, &self))
            continue;
        workloads[i].run(&self);
        summary_print(&table);
        if (fflush(stdout) != 0 || ferror(stdout))
            die("cannot write the results");
        return 0;
    }
    return usage();
}
