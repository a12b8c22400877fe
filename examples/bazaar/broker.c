/* The options that a game's NATS connection wants, and the time between ticks. */
#include "broker.h"

#include "clock.h"

#include <stdio.h>

enum {
    PATIENCE_MS = 10000,
    RETRY_MS = 100
};

/* docs/networking.md gives the reason for each. */
static natsStatus connect_to(natsConnection **connection, const char *url)
{
    natsOptions *options = nullptr;
    natsStatus status = natsOptions_Create(&options);
    status = status ? status : natsOptions_SetURL(options, url);
    status = status ? status : natsOptions_SetSendAsap(options, true);
    status = status ? status : natsOptions_SetMaxReconnect(options, -1);
    status = status ? status : natsOptions_SetReconnectWait(options, RETRY_MS);
    status = status ? status : natsOptions_SetPingInterval(options, PATIENCE_MS / 2);
    status = status ? status : natsOptions_SetWriteDeadline(options, PATIENCE_MS);
    status = status ? status : natsOptions_SetTimeout(options, PATIENCE_MS);
    status = status ? status : natsConnection_Connect(connection, options);
    natsOptions_Destroy(options);
    return status;
}

bool broker_open(struct broker *broker, ent_cluster *cluster, const char *url)
{
    natsStatus connected = connect_to(&broker->connection, url);
    if (connected != NATS_OK) {
        fprintf(stderr, "bazaar: cannot connect to NATS: %s\n", natsStatus_GetText(connected));
        return false;
    }
    ent_nats_def def = {.cluster = cluster, .connection = broker->connection, .prefix = "bazaar"};
    ent_status status = ent_nats_create(&def, &broker->nats);
    if (status != ENT_OK)
        fprintf(stderr, "bazaar: cannot subscribe: %s\n", ent_status_text(status));
    return status == ENT_OK;
}

static uint32_t ms_until(uint64_t until_us)
{
    uint64_t now_us = clock_us(CLOCK_MONOTONIC);
    return now_us < until_us ? (uint32_t)((until_us - now_us + 999) / 1000) : 0;
}

/* A process of another version sends a bad packet each tick, which is worth one line. */
static bool can_go_on(struct broker *broker, ent_status status)
{
    if (status != ENT_OK && status != broker->last_status) {
        fprintf(stderr, "bazaar: NATS: %s\n", ent_status_text(status));
        broker->last_status = status;
    }
    return status != ENT_ERR_IO;
}

/* It receives once even when the tick is late, or its peers would seem silent. */
bool broker_serve(struct broker *broker, uint64_t until_us)
{
    if (!broker->nats) {
        nats_Sleep(ms_until(until_us));
        return true;
    }
    if (!can_go_on(broker, ent_nats_send(broker->nats)))
        return false;
    do {
        if (!can_go_on(broker, ent_nats_receive(broker->nats, ms_until(until_us))))
            return false;
    } while (ms_until(until_us));
    return true;
}

void broker_close(struct broker *broker)
{
    ent_nats_destroy(broker->nats);
    natsConnection_Destroy(broker->connection);
    (void)nats_CloseAndWait(PATIENCE_MS);
}
