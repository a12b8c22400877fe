/* Each limit: what just fits is accepted, and one more is refused by name, once. */
#include "check_main.h"
#include "fixture.h"

#include <string.h>

/* `head`, `count` copies of `line`, then `tail`. In each, `%` is the copy's number, counted from
 * one (in the tail, the last), and `^` is the number before that. */
static const char *repeat(const char *head, const char *line, unsigned count, const char *tail)
{
    buffer text = {.memory = test_memory()};
    buffer_add(&text, head);
    for (unsigned i = 1; i <= count + 1; i++) {
        unsigned number = i <= count ? i : count;
        for (const char *at = i <= count ? line : tail; *at; at++) {
            if (*at == '%' || *at == '^')
                buffer_format(&text, "%u", number - (*at == '^'));
            else
                buffer_add_char(&text, *at);
        }
    }
    return text.bytes;
}

static void expect_limit(const char *head, const char *line, unsigned most, const char *tail,
                         const char *phrase)
{
    load_valid(repeat(head, line, most, tail));
    expect_one_error(repeat(head, line, most + 1, tail), phrase);
}

static const char *nested_lists(unsigned depth)
{
    const char *type = repeat(repeat("@entity E { x: ", "list<", depth, "u8"), ">", depth, " = ");
    return repeat(repeat(type, "[", depth, ""), "]", depth, " }");
}

START_TEST(nesting)
{
    load_valid(nested_lists(64));
    expect_one_error(nested_lists(65), "limit of 64 levels");
    expect_one_error(nested_lists(20000), "limit of 64 levels");
}
END_TEST

START_TEST(chains)
{
    static const char phrase[] = "limit of 64 levels";
    expect_limit("@alias S0 = u8", " @struct S% { x: S^ }", 64, "", phrase);
    expect_limit("@alias A0 = u8", " @alias A% = A^", 64, "", phrase);
    expect_limit("@const C0 = 1", " @const C% = C^", 64, " @struct S { x: u8 = C% }", phrase);
    expect_limit("@component C0 {}", " @component C%(C^) {}", 64, "", phrase);
    expect_limit("@entity E0 {}", " @entity E%(E^) {}", 64, "", phrase);
}
END_TEST

START_TEST(long_chains_in_either_order)
{
    static const char phrase[] = "limit of 64 levels";
    expect_one_error(repeat("", " @struct S^ { x: S% }", 5000, " @alias S% = u8"), phrase);
    expect_one_error(repeat("@alias S0 = u8", " @struct S% { x: S^ }", 5000, ""), phrase);
    expect_one_error(repeat("", " @alias A^ = A%", 5000, " @alias A% = u8"), phrase);
    expect_one_error(repeat("", " @const C^ = [C%]", 5000, " @const C% = 1"), phrase);
    expect_one_error(repeat("", " @entity E^(E%) {}", 5000, " @entity E% {}"), phrase);
    expect_one_error(repeat("@entity E0 {}", " @entity E%(E^) {}", 5000, ""), phrase);
}
END_TEST

START_TEST(members)
{
    expect_limit("@entity E {", "f%: u8,", 4096, "}", "properties, past the limit of 4096");
    expect_limit("@component C {", "f%: u8,", 4096, "} @entity E { C }", "limit of 4096");
    expect_limit("@component C { a: u8, b: u8 } @entity E {", "s%: C,", 2048, "}", "limit of 4096");
    expect_limit("@entity E {", "@method m%() @cell,", 4096, "}", "methods, past the limit");
    expect_limit("@struct S {", "f%: u8,", 4096, "}", "limit of 4096 fields");
    expect_limit("@levels L {", "l%(%),", 15, "}", "limit of 15 levels");
    expect_limit("@entity ", "x", 255, " {}", "limit of 255 bytes");
}
END_TEST

START_TEST(entity_types)
{
    const char *text = repeat("@entity E {}", " @entity E%(E) {}", 65534, "");
    ck_assert_uint_eq(load_valid(text)->entities[65534]->id, 65535);
    expect_one_error(repeat(text, "", 0, " @entity Last {}"), "limit of 65535 entity types");
}
END_TEST

START_TEST(members_in_all)
{
    const char *parent = repeat("@component C {", "@method m%() @cell,", 4096, "}");
    expect_limit(parent, " @component C%(C) {}", 127, "",
                 "limit of 524288 fields, methods and members");
    expect_one_error(
        repeat(repeat(parent, " @component C%(C) {}", 127, ""), "", 0, " @enum E { a }"),
        "limit of 524288");
}
END_TEST

START_TEST(sizes)
{
    load_valid("@entity E { x: array<u8, 1048576> }");
    expect_one_error("@entity E { x: array<u8, 1048576>, y: u8 }", "limit of 1048576 bytes");
    expect_limit("@alias S0 = u64", " @struct S% { a: S^, b: S^ }", 17, "", "1048576 bytes");
    expect_limit("@struct S { x: bytes<1048572> } @entity E { x: list<S> = [", "S(),", 16, "] }",
                 "limit of 16777216 bytes");
}
END_TEST

START_TEST(values_that_double)
{
    const char *constants = repeat("@const C0 = 1 @alias L0 = u8",
                                   " @const C% = [C^, C^] @alias L% = list<L^>", 60, "");
    expect_one_error(repeat(constants, "", 0, " @entity E { x: L60 = C60 }"), "limit of 4194304");
    expect_one_error(repeat(constants, "", 0, " @entity E { x: L59 = C60 }"), "expected a whole");
    expect_one_error(
        repeat("@struct S0 { x: u8 }", " @struct S% { x: list<S^> = [S^(), S^()] }", 21, ""),
        "limit of 4194304");
}
END_TEST

START_TEST(errors_stop_at_a_thousand)
{
    const char *printed = errors_of(repeat("@entity E {", " f%: Nothing\n", 3000, "}"));
    ck_assert_ptr_nonnull(strstr(printed, "test.def:1000:"));
    ck_assert_ptr_null(strstr(printed, "test.def:1001:"));
    ck_assert_ptr_nonnull(strstr(printed, "only the first 1000 errors are shown"));
}
END_TEST

Suite *test_suite()
{
    return suite_of("limits",
                    (const TTest *const[]){nesting, chains, long_chains_in_either_order, members,
                                           entity_types, members_in_all, sizes, values_that_double,
                                           errors_stop_at_a_thousand, nullptr});
}
