/* A plain thread pool: a mutex, and two condition variables. */
#include "pool.h"

#include "support.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, is_done;
    pthread_t *threads;
    void (*task)(void *argument, uint32_t index);
    void *argument;
    uint32_t count, started, finished;
    bool is_closing;
} pool;

/* Called with the lock held. */
static void take_tasks(pool *self)
{
    while (self->started < self->count) {
        uint32_t index = self->started++;
        pthread_mutex_unlock(&self->lock);
        self->task(self->argument, index);
        pthread_mutex_lock(&self->lock);
        if (++self->finished == self->count)
            pthread_cond_signal(&self->is_done);
    }
}

static void *work(void *context)
{
    pool *self = context;
    pthread_mutex_lock(&self->lock);
    for (take_tasks(self); !self->is_closing; take_tasks(self))
        pthread_cond_wait(&self->has_work, &self->lock);
    pthread_mutex_unlock(&self->lock);
    return nullptr;
}

static void run(void *context, void (*task)(void *argument, uint32_t index), void *argument,
                uint32_t count)
{
    pool *self = context;
    pthread_mutex_lock(&self->lock);
    self->task = task;
    self->argument = argument;
    self->count = count;
    self->started = self->finished = 0;
    pthread_cond_broadcast(&self->has_work);
    take_tasks(self);
    while (self->finished < count)
        pthread_cond_wait(&self->is_done, &self->lock);
    pthread_mutex_unlock(&self->lock);
}

ent_workers pool_create(uint32_t count)
{
    pool *self = allocate(1, sizeof *self);
    pthread_mutex_init(&self->lock, nullptr);
    pthread_cond_init(&self->has_work, nullptr);
    pthread_cond_init(&self->is_done, nullptr);
    self->threads = allocate(count, sizeof *self->threads);
    for (uint32_t i = 1; i < count; i++) {
        if (pthread_create(&self->threads[i], nullptr, work, self) != 0)
            die("cannot start a thread");
    }
    return (ent_workers){run, self, count};
}

void pool_destroy(ent_workers workers)
{
    pool *self = workers.context;
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    pthread_cond_broadcast(&self->has_work);
    pthread_mutex_unlock(&self->lock);
    for (uint32_t i = 1; i < workers.count; i++)
        pthread_join(self->threads[i], nullptr);
    pthread_cond_destroy(&self->has_work);
    pthread_cond_destroy(&self->is_done);
    pthread_mutex_destroy(&self->lock);
    free(self->threads);
    free(self);
}
