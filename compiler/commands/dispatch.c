/* Picks the command, prints help, and ends every run the same way: diagnostics, then a check that
 * standard output was written. */
#include "commands/command.h"

#include "support/text.h"

#include <errno.h>
#include <string.h>

static bool is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int print_overview(FILE *out)
{
    fputs("entdef compiles entity schemas to C.\n\n"
          "usage: entdef COMMAND [ARGUMENT...]\n"
          "       entdef COMMAND --help\n"
          "       entdef --version\n\n"
          "commands:\n",
          out);
    for (const command *const *each = command_table; *each; each++)
        fprintf(out, "  %-10s %s\n", (*each)->name, (*each)->summary);
    fputs("\nExit status: 0 for success, 1 for faults in the input, 2 for wrong usage.\n", out);
    return COMMAND_OK;
}

static int print_help(const invocation *call)
{
    const command *which = call->command;
    fprintf(call->out, "entdef %s: %s\n\nusage: entdef %s %s\n\n", which->name, which->summary,
            which->name, which->usage);
    fprintf(call->out, "%s\noptions:\n", which->details);
    for (size_t i = 0; i < which->option_count; i++) {
        const command_option *option = &which->options[i];
        const char *letter =
            option->letter ? arena_format(call->memory, "-%c,", option->letter) : "";
        const char *form =
            arena_format(call->memory, "--%s %s", option->name, option->value ? option->value : "");
        fprintf(call->out, "  %3s %-20s %s\n", letter, form, option->help);
    }
    fprintf(call->out, "  -h, %-20s show this help\n", "--help");
    return COMMAND_OK;
}

/* Sets call->command, or reports that there is none. */
static bool find_command(invocation *call, const char *name)
{
    suggestion guess = {.typed = name};
    for (const command *const *each = command_table; *each; each++) {
        if (strcmp((*each)->name, name) == 0) {
            call->command = *each;
            return true;
        }
        suggestion_offer(&guess, (*each)->name);
    }
    if (guess.best)
        command_misused(call, "unknown command '%s'; did you mean '%s'?", name, guess.best);
    else if (name[0] == '-')
        command_misused(call, "expected a command before '%s'", name);
    else
        command_misused(call, "unknown command '%s'", name);
    return false;
}

static int dispatch(invocation *call, int count, char *const *words)
{
    if (count <= 0) {
        print_overview(call->err);
        return COMMAND_MISUSED;
    }
    if (strcmp(words[0], "--version") == 0) {
        fputs("entdef " ENTDEF_VERSION "\n", call->out);
        return COMMAND_OK;
    }
    if (is_help(words[0]) || strcmp(words[0], "help") == 0) {
        if (count == 1)
            return print_overview(call->out);
        return find_command(call, words[1]) ? print_help(call) : COMMAND_MISUSED;
    }
    if (!find_command(call, words[0]))
        return COMMAND_MISUSED;
    for (int i = 1; i < count && strcmp(words[i], "--") != 0; i++)
        if (is_help(words[i]))
            return print_help(call);
    int status = command_parse(call, count - 1, words + 1);
    return status == COMMAND_OK ? call->command->run(call) : status;
}

int command_main(int argc, char *const *argv, FILE *out, FILE *err)
{
    arena memory = {};
    diagnostics errors;
    diag_init(&errors, &memory);
    invocation call = {.memory = &memory, .errors = &errors, .out = out, .err = err};
    int status = dispatch(&call, argc - 1, argv + 1);
    if (fflush(out) != 0 || ferror(out))
        diag_error(&errors, (span){}, "cannot write the output: %s", strerror(errno));
    if (status == COMMAND_OK && diag_failed(&errors))
        status = COMMAND_FAILED;
    diag_print(&errors, err);
    arena_fini(&memory);
    return status;
}
