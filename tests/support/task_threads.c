/* Workers for tests under ThreadSanitizer. */
#include "task_threads.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MOST_TASKS = 64
};

typedef struct job {
    void (*task)(void *argument, uint32_t index);
    void *argument;
    uint32_t index;
    pthread_t thread;
} job;

static void *run_job(void *context)
{
    const job *self = context;
    self->task(self->argument, self->index);
    return nullptr;
}

void run_on_threads(void *context, void (*task)(void *, uint32_t), void *argument, uint32_t count)
{
    job jobs[MOST_TASKS];
    *(uint32_t *)context += count;
    for (uint32_t i = 0; i < count; i++) {
        jobs[i] = (job){.task = task, .argument = argument, .index = i};
        if (count > MOST_TASKS || pthread_create(&jobs[i].thread, nullptr, run_job, &jobs[i]))
            abort();
    }
    for (uint32_t i = 0; i < count; i++)
        pthread_join(jobs[i].thread, nullptr);
}
