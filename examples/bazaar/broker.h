/* A process's connection to NATS, which carries its cluster's packets. */
#ifndef BAZAAR_BROKER_H
#define BAZAAR_BROKER_H

#include <entdef/nats.h>

/* Its zero value is for a process that is alone: it carries nothing, and only sleeps. */
struct broker {
    natsConnection *connection;
    ent_nats *nats;
    ent_status last_status;
};

/* These two return false, having said why, when the process cannot go on. */
bool broker_open(struct broker *broker, ent_cluster *cluster, const char *url);
/* Sends what the tick has made, then answers other processes until that CLOCK_MONOTONIC time. */
bool broker_serve(struct broker *broker, uint64_t until_us);
void broker_close(struct broker *broker);

#endif
