/* The part of the server that is the same for both languages. */
#ifndef SERVER_H
#define SERVER_H

#include <entdef/script.h>

typedef struct server {
    ent_script_def scripts; /* with the world */
    bool has_failed;
} server;

/* False, after saying why, unless the arguments are one script. */
bool server_start(server *self, int argc, char **argv);
/* Plays, says what each hunter carries, and destroys the world. Returns the exit status. */
int server_finish(server *self);

#endif
