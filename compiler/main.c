/* The `entdef` program. All of it is in the compiler's library, which tests link too. */
#include "commands/command.h"
#include "support/system.h"

int main(int argc, char **argv)
{
    system_start();
    return command_main(argc, argv, stdout, stderr);
}
