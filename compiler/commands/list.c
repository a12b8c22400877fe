/* The commands, in the order that --help lists them. */
#include "commands/command.h"

const command *const command_table[] = {
    &check_command,    &fmt_command,   &report_command,  &gen_command,    &describe_command,
    &simulate_command, &table_command, &prefabs_command, &import_command, &diff_command,
#ifdef ENTDEF_HAS_JSON
    &scene_command,    &dump_command,
#endif
    &lsp_command,      nullptr,
};
