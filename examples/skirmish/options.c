/* Reads the demo's command line. */
#include "options.h"

#include "common.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: ./run demo [OPTION...]\n"
    "\n"
    "  --ticks N     how long to play (300)\n"
    "  --clients N   how many client processes to start (3)\n"
    "  --loss N      the percentage of unreliable packets to lose, each way (10)\n"
    "  --seed N      which game to play (1)\n"
    "  --db FILE     where to keep the players (build/skirmish.db)\n"
    "  --no-db       start with new players, and do not save them\n"
    "  --record FILE keep the first client's packets, for entdef dump\n"
    "  --desync      change a value after the last tick, to see the comparison fail\n";

static uint32_t number(const char *name, uint32_t min, uint32_t max)
{
    char *end;
    long long value = strtoll(optarg, &end, 10);
    if (end != optarg && !*end && value >= min && value <= max)
        return (uint32_t)value;
    fprintf(stderr, "skirmish: --%s takes a whole number from %u to %u, not '%s'\n", name,
            (unsigned)min, (unsigned)max, optarg);
    exit(2);
}

struct options options_parse(int argc, char **argv)
{
    static const struct option known[] = {
        {"ticks", required_argument, nullptr, 't'},  {"clients", required_argument, nullptr, 'c'},
        {"loss", required_argument, nullptr, 'l'},   {"seed", required_argument, nullptr, 's'},
        {"db", required_argument, nullptr, 'b'},     {"no-db", no_argument, nullptr, 'n'},
        {"record", required_argument, nullptr, 'r'}, {"desync", no_argument, nullptr, 'd'},
        {"help", no_argument, nullptr, 'h'},         {}};
    struct options chosen = {.ticks = 300, .clients = 3, .loss_percent = 10, .seed = 1};
    for (int key; (key = getopt_long(argc, argv, "h", known, nullptr)) != -1;) {
        if (key == 't') {
            chosen.ticks = number("ticks", 0, 100000000);
        } else if (key == 'c') {
            chosen.clients = number("clients", 1, MAX_CLIENTS);
        } else if (key == 'l') {
            chosen.loss_percent = number("loss", 0, 80);
        } else if (key == 's') {
            chosen.seed = number("seed", 0, UINT32_MAX);
        } else if (key == 'b' || key == 'n') {
            chosen.database = key == 'b' ? optarg : nullptr;
        } else if (key == 'r') {
            chosen.capture_path = optarg;
        } else if (key == 'd') {
            chosen.desync = true;
        } else {
            fputs(usage, key == 'h' ? stdout : stderr);
            exit(key == 'h' ? 0 : 2);
        }
    }
    if (optind < argc) {
        fprintf(stderr, "skirmish: unexpected argument '%s'\n%s", argv[optind], usage);
        exit(2);
    }
    return chosen;
}
