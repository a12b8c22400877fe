/* The NATS adapter.
 *
 * libnats holds a connection's lock while it writes to a full socket and while it tries to
 * reconnect, for seconds at a time. So the cluster's thread uses the subscription alone, which has
 * its own lock, and leaves its packets in a tray for a thread that publishes them. */
#include <entdef/nats.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRAY_BYTES = 4 << 20,
    MAX_PACKET_BYTES = 60000,
    SUBJECT_BYTES = ENT_NATS_MAX_PREFIX_BYTES + sizeof ".65535"
};

/* Before each packet in a tray. */
typedef struct label {
    uint32_t size;
    uint16_t process;
} label;

typedef struct tray {
    size_t size;
    uint8_t bytes[TRAY_BYTES];
} tray;

struct ent_nats {
    ent_cluster *cluster;
    natsConnection *connection;
    natsSubscription *subscription;
    char prefix[ENT_NATS_MAX_PREFIX_BYTES + 1];
    pthread_t publisher;

    pthread_mutex_t lock; /* over the rest, but for the tray that is not `filling` */
    pthread_cond_t has_work;
    bool is_ending;
    int64_t max_payload; /* of the last server; zero before the first */
    tray *filling;
    tray trays[2];
};

static const char *subject_of(const ent_nats *nats, uint16_t process, char *subject)
{
    snprintf(subject, SUBJECT_BYTES, "%s.%u", nats->prefix, (unsigned)process);
    return subject;
}

/* ---- The publisher's thread ---- */

/* A packet that fails is lost, like any that NATS drops. None is left to the reconnect buffer,
 * which would replay a whole outage to peers that may have yet to subscribe again. */
static void publish(ent_nats *nats, tray *full)
{
    char subject[SUBJECT_BYTES];
    label next;
    for (size_t at = 0; at < full->size; at += sizeof next + next.size) {
        memcpy(&next, full->bytes + at, sizeof next);
        if (natsConnection_Status(nats->connection) != NATS_CONN_STATUS_CONNECTED)
            break;
        (void)natsConnection_Publish(nats->connection, subject_of(nats, next.process, subject),
                                     full->bytes + at + sizeof next, (int)next.size);
    }
    full->size = 0;
}

/* Swaps the trays. NULL at the end. */
static tray *wait_for_tray(ent_nats *nats, int64_t max_payload)
{
    pthread_mutex_lock(&nats->lock);
    nats->max_payload = max_payload;
    while (!nats->filling->size && !nats->is_ending)
        pthread_cond_wait(&nats->has_work, &nats->lock);
    tray *full = nats->filling->size ? nats->filling : nullptr;
    nats->filling = &nats->trays[nats->filling == nats->trays];
    pthread_mutex_unlock(&nats->lock);
    return full;
}

/* The payload is asked for each time, since a reconnect may reach a server with another. */
static void *run_publisher(void *argument)
{
    ent_nats *nats = argument;
    for (tray *full; (full = wait_for_tray(nats, natsConnection_GetMaxPayload(nats->connection)));)
        publish(nats, full);
    nats_ReleaseThreadMemory();
    return nullptr;
}

/* ---- Sending and receiving ---- */

static void fill(tray *into, ent_cluster *cluster, int64_t max_payload)
{
    size_t most = max_payload < MAX_PACKET_BYTES ? (size_t)max_payload : MAX_PACKET_BYTES;
    for (label next; into->size + sizeof next + most <= TRAY_BYTES;) {
        uint8_t *at = into->bytes + into->size;
        next.size =
            (uint32_t)ent_cluster_next_packet(cluster, at + sizeof next, most, &next.process);
        if (!next.size)
            return;
        memcpy(at, &next, sizeof next);
        into->size += sizeof next + next.size;
    }
}

ent_status ent_nats_send(ent_nats *nats)
{
    if (!natsSubscription_IsValid(nats->subscription))
        return ENT_ERR_IO;
    pthread_mutex_lock(&nats->lock);
    bool fits = nats->max_payload >= ENT_CLUSTER_MIN_PACKET_BYTES;
    ent_status status = fits || !nats->max_payload ? ENT_OK : ENT_ERR_LIMIT;
    fill(nats->filling, nats->cluster, fits ? nats->max_payload : ENT_CLUSTER_MIN_PACKET_BYTES);
    bool has_work = nats->filling->size > 0;
    pthread_mutex_unlock(&nats->lock);
    if (has_work)
        pthread_cond_signal(&nats->has_work);
    return status;
}

/* No packet is no failure. Nor is a slow consumer, whose gap the cluster fills; and a closed
 * connection is left for ent_nats_send to report. */
static ent_status receive_one(ent_nats *nats, uint32_t wait_ms)
{
    natsMsg *message;
    if (natsSubscription_NextMsg(&message, nats->subscription, wait_ms) != NATS_OK)
        return ENT_OK;
    ent_status status = ent_cluster_receive(nats->cluster, natsMsg_GetData(message),
                                            (size_t)natsMsg_GetDataLength(message));
    natsMsg_Destroy(message);
    return status;
}

/* What arrives meanwhile waits for the next call, so that a busy peer cannot put off the tick. */
ent_status ent_nats_receive(ent_nats *nats, uint32_t wait_ms)
{
    if (ent_cluster_receive(nats->cluster, nullptr, 0) == ENT_ERR_STATE)
        return ENT_ERR_STATE;
    ent_status first = receive_one(nats, wait_ms);
    int count = 0;
    (void)natsSubscription_GetPending(nats->subscription, &count, nullptr);
    while (count-- > 0) {
        ent_status status = receive_one(nats, 0);
        first = first ? first : status;
    }
    ent_status sent = ent_nats_send(nats);
    return sent ? sent : first;
}

/* ---- Making and freeing ---- */

/* libnats puts a subject into its protocol unchecked. */
static ent_status check_prefix(const char *prefix)
{
    char last = '.';
    for (const char *at = prefix; *at; last = *at++) {
        if (*at <= ' ' || *at > '~' || *at == '*' || *at == '>' || (*at == '.' && last == '.'))
            return ENT_ERR_ARGUMENT;
    }
    if (last == '.')
        return ENT_ERR_ARGUMENT;
    return strlen(prefix) > ENT_NATS_MAX_PREFIX_BYTES ? ENT_ERR_TOO_LONG : ENT_OK;
}

static ent_status start(ent_nats *nats)
{
    char subject[SUBJECT_BYTES];
    subject_of(nats, ent_cluster_process(nats->cluster), subject);
    natsStatus status =
        natsConnection_SubscribeSync(&nats->subscription, nats->connection, subject);
    if (status != NATS_OK)
        return status == NATS_NO_MEMORY ? ENT_ERR_MEMORY : ENT_ERR_IO;
    nats->max_payload = natsConnection_GetMaxPayload(nats->connection);
    return pthread_create(&nats->publisher, nullptr, run_publisher, nats) ? ENT_ERR_MEMORY : ENT_OK;
}

static void release(ent_nats *nats)
{
    natsSubscription_Destroy(nats->subscription);
    pthread_cond_destroy(&nats->has_work);
    pthread_mutex_destroy(&nats->lock);
    free(nats);
}

ent_status ent_nats_create(const ent_nats_def *def, ent_nats **made)
{
    *made = nullptr;
    if (!def || !def->cluster || !def->connection || !def->prefix)
        return ENT_ERR_ARGUMENT;
    ent_status status = check_prefix(def->prefix);
    ent_nats *nats = status ? nullptr : calloc(1, sizeof *nats);
    if (!nats)
        return status ? status : ENT_ERR_MEMORY;
    nats->cluster = def->cluster;
    nats->connection = def->connection;
    memcpy(nats->prefix, def->prefix, strlen(def->prefix) + 1);
    nats->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    nats->has_work = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    nats->filling = nats->trays;
    status = start(nats);
    if (status)
        release(nats);
    else
        *made = nats;
    return status;
}

void ent_nats_destroy(ent_nats *nats)
{
    if (!nats)
        return;
    pthread_mutex_lock(&nats->lock);
    nats->is_ending = true;
    pthread_mutex_unlock(&nats->lock);
    pthread_cond_signal(&nats->has_work);
    pthread_join(nats->publisher, nullptr);
    release(nats);
}
