/* What a Check program defines; check_main.c runs it. */
#ifndef CHECK_MAIN_H
#define CHECK_MAIN_H

#include <check.h>

Suite *test_suite();

#endif
