/* A suite with one failure, which runner.c must report. */
#include "check_main.h"

START_TEST(only_the_second_fails)
{
    ck_assert_int_ne(_i, 1);
}
END_TEST

Suite *test_suite()
{
    Suite *suite = suite_create("mixed");
    TCase *loop = tcase_create("loop");
    suite_add_tcase(suite, loop);
    tcase_add_loop_test(loop, only_the_second_fails, 0, 3);
    return suite;
}
