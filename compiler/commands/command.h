/* What a command is, and what it is given. Each command is one file here, and one line in list.c.
 */
#ifndef COMMANDS_COMMAND_H
#define COMMANDS_COMMAND_H

#include "sema/load.h"
#include "sema/warnings.h"
#include "support/diagnostics.h"

/* Exit statuses. */
enum {
    COMMAND_OK,
    COMMAND_FAILED, /* a fault in the input */
    COMMAND_MISUSED
};

/* Written `--name VALUE`, `--name=VALUE`, `-l VALUE` or `-lVALUE`, anywhere among the operands. */
typedef struct command_option {
    const char *name;  /* without the dashes */
    const char *value; /* the value's name in the help, such as "DIR"; NULL for a flag */
    const char *help;
    char letter;      /* or zero */
    bool is_required; /* such an option has a letter */
    bool repeats;
} command_option;

/* The option of every command that calls command_load. */
#define COMMAND_IMPORT_OPTION                               \
    {                                                       \
        .name = "import-path",                              \
        .letter = 'I',                                      \
        .value = "DIR",                                     \
        .help = "also look for imports in DIR; may repeat", \
        .repeats = true,                                    \
    }

/* That of every command with an output file. */
#define COMMAND_FORCE_OPTION                                              \
    {                                                                     \
        .name = "force",                                                  \
        .help = "replace even a file that was written or edited by hand", \
    }

/* Those of command_warning_options, and that of command_wants_json. */
#define COMMAND_NO_WARN_OPTION                         \
    {                                                  \
        .name = "no-warn",                             \
        .value = "NAME",                               \
        .help = "switch that warning off; may repeat", \
        .repeats = true,                               \
    }
#define COMMAND_PACKET_OPTION                           \
    {                                                   \
        .name = "packet-bytes",                         \
        .value = "N",                                   \
        .help = "the size of the game's packets: 1200", \
    }
#define COMMAND_RADIUS_OPTION                                 \
    {                                                         \
        .name = "radius",                                     \
        .value = "N",                                         \
        .help = "the largest radius of the game's witnesses", \
    }
#define COMMAND_FORMAT_OPTION              \
    {                                      \
        .name = "format",                  \
        .value = "FORMAT",                 \
        .help = "text, or json for tools", \
    }

typedef struct invocation {
    const struct command *command;
    arena *memory;
    diagnostics *errors; /* printed when the command returns */
    FILE *out;           /* flushed and checked when the command returns */
    FILE *err;
    text_list operands;
    text_list *values; /* for each of the command's options */
} invocation;

typedef struct command {
    const char *name;
    const char *usage;   /* what follows the name: "FILE... -o DIR" */
    const char *summary; /* one short line, in lower case */
    const char *details; /* for `COMMAND --help`: whole lines */
    const command_option *options;
    size_t option_count;
    size_t min_operands;
    size_t max_operands; /* SIZE_MAX for any number */
    int (*run)(const invocation *call);
} command;

/* By the option's name. A value is NULL if it was not given. */
const char *command_value(const invocation *call, const char *name);
const text_list *command_values(const invocation *call, const char *name);
bool command_flag(const invocation *call, const char *name);

/* Prints the fault and the usage line, and returns COMMAND_MISUSED. */
int command_misused(const invocation *call, const char *format, ...) ENT_PRINTF(2, 3);

/* Loads the schema in these files, with the -I directories. NULL if it has errors. */
const model *command_load(const invocation *call, const char *const *paths, size_t count);
load_request command_request(const invocation *call, const char *const *paths, size_t count);

/* Whether an output may go to `path`. It reports an error if that is one of the schema's files. */
bool command_spares_schema(const invocation *call, const model *schema, const char *path);

/* Each is false if it has reported wrong usage. A number that was not given is left alone. */
bool command_number(const invocation *call, const char *name, uint64_t least, uint64_t most,
                    uint64_t *number);
bool command_warning_options(const invocation *call, warning_options *options);
bool command_wants_json(const invocation *call, bool *is_json);

/* All of `entdef`: returns the exit status. */
int command_main(int argc, char *const *argv, FILE *out, FILE *err);

/* Fills in the operands and values of `call` from the words after the command's name. */
int command_parse(invocation *call, int count, char *const *words);

/* The table, which ends in NULL. */
extern const command *const command_table[];

extern const command check_command;
extern const command fmt_command;
extern const command report_command;
extern const command lsp_command;
extern const command dump_command;
extern const command gen_command;
extern const command describe_command;
extern const command diff_command;
extern const command simulate_command;
extern const command import_command;
extern const command scene_command;
extern const command table_command;
extern const command prefabs_command;

#endif
