/* The demo's command line. */
#ifndef SKIRMISH_OPTIONS_H
#define SKIRMISH_OPTIONS_H

#include <stdint.h>

struct options {
    uint32_t ticks, clients, loss_percent, seed;
    const char *capture_path; /* or NULL */
    bool desync;
    const char *database; /* or NULL */
};

/* Exits after --help, and with status 2 after wrong usage. */
struct options options_parse(int argc, char **argv);

#endif
