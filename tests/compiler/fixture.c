/* The compiler tests' shared set-up. */
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

static arena memory;

static void free_memory()
{
    arena_fini(&memory);
}

arena *test_memory()
{
    return &memory;
}

Suite *suite_of(const char *name, const TTest *const *tests)
{
    Suite *suite = suite_create(name);
    TCase *cases = tcase_create(name);
    tcase_add_checked_fixture(cases, nullptr, free_memory);
    for (; *tests; tests++)
        tcase_add_test(cases, *tests);
    suite_add_tcase(suite, cases);
    return suite;
}

static const model *load(const char *text, diagnostics *errors, buffer *rendered)
{
    diag_init(errors, &memory);
    const model *schema = model_load_text("test.def", text, strlen(text), errors);
    *rendered = (buffer){.memory = &memory};
    diag_render(errors, rendered, false);
    return schema;
}

const model *load_valid(const char *text)
{
    diagnostics errors;
    buffer rendered;
    const model *schema = load(text, &errors, &rendered);
    ck_assert_msg(schema && !rendered.size, "%.1000s", buffer_text(&rendered));
    return schema;
}

const char *errors_of(const char *text)
{
    diagnostics errors;
    buffer rendered;
    ck_assert_ptr_null(load(text, &errors, &rendered));
    return buffer_text(&rendered);
}

void expect_one_error(const char *text, const char *phrase)
{
    diagnostics errors;
    buffer rendered;
    ck_assert_msg(!load(text, &errors, &rendered), "expected: %s", phrase);
    ck_assert_msg(errors.kept.count == 1 && strstr(errors.kept.items[0]->message, phrase),
                  "expected only '%s', got: %.1000s", phrase, buffer_text(&rendered));
}

const model_entity *entity_named(const model *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->entity_count; i++)
        if (strcmp(schema->entities[i]->name, name) == 0)
            return schema->entities[i];
    ck_abort_msg("no entity %s", name);
    abort();
}

const model_property *property_named(const model_entity *entity, const char *name)
{
    for (uint32_t i = 0; i < entity->layout->property_count; i++)
        if (strcmp(entity->layout->properties[i]->name, name) == 0)
            return entity->layout->properties[i];
    ck_abort_msg("no property %s", name);
    abort();
}
