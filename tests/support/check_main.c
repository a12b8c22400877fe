/* Runs one Check suite. A run that selects no test fails, so a mistyped filter cannot pass. */
#include "check_main.h"

#include <stdlib.h>

int main()
{
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_ENV);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
