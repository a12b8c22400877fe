/* Starts and ends the clients' processes. */
#include "launch.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

bool child_start(struct child *child, const char *server_path)
{
    const char *slash = strrchr(server_path, '/');
    char path[4096];
    snprintf(path, sizeof path, "%.*sskirmish-client", slash ? (int)(slash + 1 - server_path) : 0,
             server_path);
    int ends[2];
    if (pipe(ends) != 0 || (child->input = fdopen(ends[1], "w")) == nullptr) {
        perror("skirmish: cannot make a pipe");
        return false;
    }
    /* A client that inherited a writing end would keep that pipe from closing. */
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    pid_t pid;
    int error = posix_spawnp(&pid, path, &actions, nullptr, (char *[]){path, nullptr}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    if (error)
        fprintf(stderr, "skirmish: cannot start %s: %s\n", path, strerror(error));
    child->pid = error ? 0 : pid;
    return !error;
}

bool child_is_running(struct child *child)
{
    if (child->pid && waitpid(child->pid, nullptr, WNOHANG) != 0)
        child->pid = 0;
    return child->pid != 0;
}

bool child_finish(struct child *child)
{
    if (child->input)
        fclose(child->input);
    child->input = nullptr;
    int status = -1;
    for (int waits = 0; child->pid && waitpid(child->pid, &status, WNOHANG) == 0; waits++) {
        if (waits == 1000)
            kill(child->pid, SIGKILL);
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, nullptr);
    }
    child->pid = 0;
    return status == 0;
}
