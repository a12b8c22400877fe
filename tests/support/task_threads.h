/* An ent_workers.run with a thread for each task, so that nothing orders one before another. */
#ifndef TASK_THREADS_H
#define TASK_THREADS_H

#include <stdint.h>

/* `context` is a uint32_t that counts the threads. */
void run_on_threads(void *context, void (*task)(void *, uint32_t), void *argument, uint32_t count);

#endif
