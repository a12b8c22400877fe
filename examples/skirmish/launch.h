/* The clients' processes. Each has a pipe from the server as its standard input, and ends when that
 * closes, so none outlives the server, even one that is killed. */
#ifndef SKIRMISH_LAUNCH_H
#define SKIRMISH_LAUNCH_H

#include <stdio.h>
#include <sys/types.h>

struct child {
    pid_t pid; /* zero before it starts and after it has been waited for */
    FILE *input;
};

/* Starts the skirmish-client that lies beside `server_path`, or says why it could not. */
bool child_start(struct child *child, const char *server_path);
bool child_is_running(struct child *child);
/* Closes its input and waits for it, killing it after five seconds. True if it exited with zero. */
bool child_finish(struct child *child);

#endif
