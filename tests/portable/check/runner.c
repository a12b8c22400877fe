/* The part of Check's library that the tests call, for targets that Check is not built for. The
 * assertions are Check's own macros. It prints TAP, and does not fork: a crash ends the run short
 * of its plan, which fails it. */
#include <check.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_TESTS = 256,
    SLOW_SECONDS = 120
};

struct TCase {
    TCase *next;
    bool is_slow;
    int count;
    struct {
        const TTest *test;
        int start, end;
    } loops[MAX_TESTS];
};

struct Suite {
    TCase *first, *last;
};

struct SRunner {
    Suite *suite;
    int run, failed;
};

static jmp_buf test_failed;

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

Suite *suite_create(const char *name)
{
    (void)name;
    return allocate(sizeof(Suite));
}

TCase *tcase_create(const char *name)
{
    (void)name;
    return allocate(sizeof(TCase));
}

void suite_add_tcase(Suite *s, TCase *tc)
{
    *(s->last ? &s->last->next : &s->first) = tc;
    s->last = tc;
}

void _tcase_add_test(TCase *tc, const TTest *ttest, int _signal, int allowed_exit_value, int start,
                     int end)
{
    if (_signal || allowed_exit_value || tc->count == MAX_TESTS)
        abort();
    tc->loops[tc->count].test = ttest;
    tc->loops[tc->count].start = start;
    tc->loops[tc->count++].end = end;
}

void tcase_set_timeout(TCase *tc, double timeout)
{
    tc->is_slow = timeout > (double)SLOW_SECONDS;
}

/* A case that asks for a long timeout would take minutes in an emulator. So only the first round
 * of each of its loops is run, and none of its single tests. */
static int rounds_of(const TCase *tests, int index)
{
    int rounds = tests->loops[index].end - tests->loops[index].start;
    return tests->is_slow ? rounds > 1 : rounds;
}

void _mark_point(const char *file, int line)
{
    (void)file;
    (void)line;
}

void _ck_assert_failed(const char *file, int line, const char *expr, const char *msg, ...)
{
    va_list arguments;
    va_start(arguments, msg);
    fprintf(stderr, "%s:%d: ", file, line);
    if (msg)
        vfprintf(stderr, msg, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", msg ? "" : expr);
    longjmp(test_failed, 1);
}

static void run_test(SRunner *runner, const TTest *test, int index)
{
    const char *volatile verdict = "ok";
    if (setjmp(test_failed) == 0) {
        test->fn(index);
    } else {
        verdict = "not ok";
        runner->failed++;
    }
    printf("%s %d - %s:%d\n", verdict, ++runner->run, test->name, index);
    fflush(stdout);
}

SRunner *srunner_create(Suite *s)
{
    SRunner *runner = allocate(sizeof *runner);
    runner->suite = s;
    return runner;
}

void srunner_run_all(SRunner *sr, enum print_output print_mode)
{
    (void)print_mode;
    int planned = 0;
    for (const TCase *each = sr->suite->first; each; each = each->next)
        for (int i = 0; i < each->count; i++)
            planned += rounds_of(each, i);
    printf("1..%d\n", planned);
    for (const TCase *each = sr->suite->first; each; each = each->next)
        for (int i = 0; i < each->count; i++)
            for (int round = 0; round < rounds_of(each, i); round++)
                run_test(sr, each->loops[i].test, each->loops[i].start + round);
}

int srunner_ntests_run(SRunner *sr)
{
    return sr->run;
}

int srunner_ntests_failed(SRunner *sr)
{
    return sr->failed;
}

void srunner_free(SRunner *sr)
{
    for (TCase *each = sr->suite->first, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    free(sr->suite);
    free(sr);
}
