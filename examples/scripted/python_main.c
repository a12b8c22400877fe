/* The hunt, with its rules in Python: hunt-python rules.py */
#include <entdef/python.h>

#include "server.h"

static void start_python(const char *program)
{
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    /* Without a name, Python takes the library of whichever python3 is first on the PATH. */
    PyStatus status = PyConfig_SetBytesString(&config, &config.program_name, program);
    if (!PyStatus_Exception(status))
        status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    if (PyStatus_Exception(status))
        Py_ExitStatusException(status);
}

static bool run_file(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return false;
    }
    bool has_run = PyRun_SimpleFile(file, path) == 0;
    fclose(file);
    return has_run;
}

int main(int argc, char **argv)
{
    server game;
    if (!server_start(&game, argc, argv))
        return 2;
    start_python(argv[0]);
    ent_status status = ent_python_open(&game.scripts);
    if (status)
        fprintf(stderr, "%s\n", ent_status_text(status));
    game.has_failed |= status || !run_file(argv[1]);
    int exit_status = server_finish(&game);
    return Py_FinalizeEx() == 0 ? exit_status : 1;
}
