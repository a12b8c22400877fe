/* The compiler's support code: tables, text, sources, the writer and diagnostics. */
#include "check_main.h"
#include "fixture.h"

#include "support/template.h"
#include "support/text.h"
#include "support/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

START_TEST(map_keeps_every_key_as_it_grows)
{
    map table = {.memory = test_memory()};
    int values[1000];
    for (int i = 0; i < 1000; i++)
        ck_assert_ptr_null(map_add_bytes(&table, &i, sizeof i, &values[i]));
    for (int i = 0; i < 1000; i++)
        ck_assert_ptr_eq(map_add_bytes(&table, &i, sizeof i, &table), &values[i]);
    ck_assert_ptr_null(map_get(&table, "name"));
    map_set(&table, "name", &values[0]);
    map_set(&table, "name", &values[1]);
    ck_assert_ptr_eq(map_get(&table, "name"), &values[1]);
}
END_TEST

START_TEST(map_forgets_and_reserves)
{
    map table = {.memory = test_memory()};
    const int counts[] = {1000, 3, 3, 0, 40};
    for (size_t round = 0; round < COUNT_OF(counts); round++) {
        for (int i = 0; i < counts[round]; i++)
            ck_assert_ptr_null(map_add_bytes(&table, &i, sizeof i, &table));
        map_reserve(&table, 100);
        for (int i = 0; i <= counts[round]; i++)
            ck_assert((map_get_bytes(&table, &i, sizeof i) != nullptr) == (i < counts[round]));
        map_clear(&table);
    }
}
END_TEST

START_TEST(buffer_formats_text_of_any_length)
{
    buffer text = {.memory = test_memory()};
    for (int width = 250; width < 260; width++) {
        buffer_truncate(&text, 0);
        buffer_format(&text, "%*s", width, "end");
        ck_assert_uint_eq(strlen(text.bytes), (size_t)width);
        ck_assert_str_eq(text.bytes, arena_format(test_memory(), "%*s", width, "end"));
    }
}
END_TEST

START_TEST(writer_owns_indentation_and_blank_lines)
{
    writer out;
    out_init(&out, test_memory(), 4);
    out_blank(&out);
    out_open(&out, "void %s(void)", "f");
    out_blank(&out);
    out_line(&out, "x = %d;\n\nx++;", 1);
    out_blank(&out);
    out_blank(&out);
    out_open(&out, "do");
    out_blank(&out);
    out_close(&out);
    out_close(&out);
    ck_assert_str_eq(out.text.bytes,
                     "void f(void) {\n    x = 1;\n\n    x++;\n\n    do {\n    }\n}\n");
}
END_TEST

START_TEST(a_template_fills_its_holes_at_each_use)
{
    template_writer out;
    template_init(&out, test_memory());
    template_set(&out, HOLE("ab"), "$a");
    template_set_nested(&out, HOLE("call"), "f($a)");
    for (int64_t value = 0; value <= 1; value++) {
        template_set_number(&out, HOLE("a"), value ? INT64_MIN : 0);
        template_put(&out, "`$ab`_${ab}c $call;");
    }
    ck_assert_str_eq(out.text.bytes, "`$a`_$ac f(0);`$a`_$ac f(-9223372036854775808);");
}
END_TEST

START_TEST(floats_take_the_fewest_digits)
{
    arena *memory = test_memory();
    ck_assert_str_eq(text_of_float(memory, 0.1F, true), "0.1");
    ck_assert_str_eq(text_of_float(memory, 0.1 + 0.2, false), "0.30000000000000004");
    ck_assert_str_eq(text_of_float(memory, 100, true), "100");
    ck_assert_str_eq(text_of_float(memory, 1e30F, true), "1e+30");
    ck_assert_str_eq(text_of_float(memory, -0.0, false), "-0");
    ck_assert_str_eq(text_of_float(memory, -INFINITY, true), "-inf");
}
END_TEST

START_TEST(short_decimals_come_back_as_written)
{
    arena *memory = test_memory();
    for (int digits = 1; digits < 1000000; digits += 1 + digits / 16) {
        for (int places = 0; places <= 9; places++) {
            const char *text = arena_format(memory, "-%g", digits / pow(10, places));
            ck_assert_str_eq(text_of_float(memory, strtof(text, nullptr), true), text);
            ck_assert_str_eq(text_of_float(memory, -strtod(text, nullptr), false), text + 1);
        }
    }
    ck_assert_str_eq(text_of_float(memory, 1.0F / 3, true), "0.33333334");
    ck_assert_str_eq(text_of_float(memory, 0.1F, false), "0.10000000149011612");
}
END_TEST

START_TEST(utf8_refuses_what_is_no_character)
{
    ck_assert(utf8_is_valid("a\xc3\xa9\xe6\x97\xa5\xf0\x9f\x98\x80", 10));
    ck_assert(!utf8_is_valid("\xe0\x80\x80", 3));     /* overlong */
    ck_assert(!utf8_is_valid("\xed\xa0\x80", 3));     /* a surrogate */
    ck_assert(!utf8_is_valid("\xf4\x90\x80\x80", 4)); /* past U+10FFFF */
    ck_assert(!utf8_is_valid("\xe6\x97\xa5", 2));     /* cut short */
}
END_TEST

START_TEST(suggestions_are_close_or_absent)
{
    suggestion guess = {.typed = "helath"};
    suggestion_offer(&guess, "shield");
    ck_assert_ptr_null(guess.best);
    suggestion_offer(&guess, "wealth");
    suggestion_offer(&guess, "Health");
    ck_assert_str_eq(guess.best, "Health");
}
END_TEST

START_TEST(positions_count_characters_with_any_line_ending)
{
    buffer text = {.memory = test_memory()};
    buffer_add(&text, "a\r\nb\rc\n");
    for (int i = 0; i < 2000; i++)
        buffer_add(&text, "\xe6\x97\xa5");
    const source *file = source_create(test_memory(), "f", text.bytes, text.size);
    ck_assert_uint_eq(source_locate(file, 3).line, 2);
    ck_assert_uint_eq(source_locate(file, 5).line, 3);
    ck_assert_str_eq(span_text(test_memory(), source_line(file, 1)), "a");
    for (uint32_t i = 0; i <= 2000; i++) {
        source_position at = source_locate(file, 7 + 3 * i);
        ck_assert(at.line == 4 && at.column == i + 1);
    }
}
END_TEST

START_TEST(lines_are_found_in_any_order)
{
    static const char line[] = "plain ASCII \xf0\x9f\x8e\xb2\t!\r\n";
    const uint32_t size = sizeof line - 1, count = 600;
    buffer text = {.memory = test_memory()};
    for (uint32_t i = 0; i < count; i++)
        buffer_add(&text, line);
    buffer_add(&text, "end");
    const source *file = source_create(test_memory(), "f", text.bytes, text.size);
    for (uint32_t step = 0; step < count; step++) {
        uint32_t i = step * 77 % count;
        span whole = source_line(file, i + 1);
        ck_assert(whole.start == i * size && whole.end == whole.start + size - 2);
        source_position at = source_locate(file, whole.end);
        ck_assert(at.line == i + 1 && at.column == 16 && at.utf16_units == 16);
    }
    ck_assert_str_eq(span_text(test_memory(), source_line(file, count + 1)), "end");
    ck_assert_uint_eq(source_line(file, count + 2).start, file->size);
}
END_TEST

START_TEST(diagnostics_are_sorted_and_not_repeated)
{
    const source *file = source_create(test_memory(), "f", "one \x1b two", 9);
    diagnostics list;
    buffer text = {.memory = test_memory()};
    diag_init(&list, test_memory());
    diag_report(&list, DIAG_WARNING, (span){file, 6, 9}, "late")->name = "slow";
    ck_assert(!diag_failed(&list));
    diag_suggest(diag_error(&list, (span){file, 0, 3}, "early"), "won");
    ck_assert_ptr_null(diag_error(&list, (span){file, 0, 3}, "early"));
    diag_render(&list, &text, false);
    ck_assert_str_eq(list.kept.items[0]->fix, "won");
    ck_assert_str_eq(text.bytes, "f:1:1: error: early\n"
                                 "    1 | one \xef\xbf\xbd two\n"
                                 "      | ^^^\n"
                                 "      = help: did you mean 'won'?\n"
                                 "f:1:7: warning: late [slow]\n"
                                 "    1 | one \xef\xbf\xbd two\n"
                                 "      |       ^^^\n");
}
END_TEST

START_TEST(a_long_line_is_cut_around_the_caret)
{
    const char *text = arena_format(test_memory(), "@const A =%5000s$%5000s# end", "", "");
    const char *printed = errors_of(text);
    ck_assert_ptr_nonnull(strstr(printed, "test.def:1:5011: error"));
    ck_assert_uint_lt(strlen(printed), 400);
    const char *line = strchr(printed, '\n') + 1, *carets = strchr(line, '\n') + 1;
    ck_assert_int_eq(strchr(line, '$') - line, strchr(carets, '^') - carets);
}
END_TEST

Suite *test_suite()
{
    return suite_of("support",
                    (const TTest *const[]){
                        map_keeps_every_key_as_it_grows, map_forgets_and_reserves,
                        buffer_formats_text_of_any_length, writer_owns_indentation_and_blank_lines,
                        a_template_fills_its_holes_at_each_use, floats_take_the_fewest_digits,
                        short_decimals_come_back_as_written, utf8_refuses_what_is_no_character,
                        suggestions_are_close_or_absent,
                        positions_count_characters_with_any_line_ending,
                        lines_are_found_in_any_order, diagnostics_are_sorted_and_not_repeated,
                        a_long_line_is_cut_around_the_caret, nullptr});
}
