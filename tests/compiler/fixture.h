/* Loads schemas from text for the compiler's tests. Each test gets a fresh arena. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include "sema/load.h"

#include <check.h>

/* A suite of these tests, which ends in NULL. */
Suite *suite_of(const char *name, const TTest *const *tests);

arena *test_memory();

/* The model of a schema that must be valid. */
const model *load_valid(const char *text);

/* The rendered diagnostics of a schema that must be invalid. */
const char *errors_of(const char *text);

/* Asserts that the schema has exactly one error, whose message holds `phrase`. */
void expect_one_error(const char *text, const char *phrase);

/* Each fails the test if there is no such thing. */
const model_entity *entity_named(const model *schema, const char *name);
const model_property *property_named(const model_entity *entity, const char *name);

#endif
