/* The C back end's entry: plan the names, write the two files, and look for clashes. */
#include "emit/c/c.h"

#include "emit/c/header.h"
#include "emit/c/owners.h"
#include "emit/c/source.h"
#include "emit/c/tables.h"

static c_writer *create_writer(const c_plan *plan, c_names *names, file_draft *draft)
{
    c_writer *out = c_writer_create(plan->memory, names, draft);
    c_set(out, "prefix", plan->speller.prefix);
    c_set(out, "PREFIX", plan->speller.upper_prefix);
    return out;
}

/* An entity goes to both files at once, so that its plan need not outlast that. */
static void put_side(c_plan *plan, c_side *side, c_writer *header, c_defaults *values)
{
    c_put_components(header, plan, side);
    const c_printer *printer = c_start_tables(values, side);
    for (uint32_t i = 0; i < side->tables->schema.type_count; i++) {
        c_owner *entity = &side->entities[i];
        arena scratch = {};
        c_plan_open_entity(plan, side, entity, &scratch);
        c_put_owner(header, plan, side, entity);
        c_put_entity_tables(printer, entity);
        c_plan_close_entity(entity);
        arena_fini(&scratch);
    }
    c_end_tables(printer);
}

/* Where a draft is NULL it keeps no text. */
static void render(c_plan *plan, c_names *names, c_output output)
{
    c_writer *header = create_writer(plan, names, output.header);
    c_defaults values = {create_writer(plan, names, output.source), plan, {.memory = plan->memory}};
    c_add_library_names(names, &plan->speller);
    c_start_header(header, plan);
    c_start_source(&values);
    if (plan->server) {
        put_side(plan, plan->server, header, &values);
        c_put(header, "\n#ifndef ENT_OMIT_CLIENT\n");
    }
    put_side(plan, plan->client, header, &values);
    c_put(header, plan->server ? "\n#endif /* ENT_OMIT_CLIENT */\n" : "");
    c_end_header(header);
    c_end_source(&values);
    c_writer_flush(header);
    c_writer_flush(values.out);
}

bool c_generate(const model *schema, const char *name, bool client_only, diagnostics *errors,
                c_output output)
{
    c_plan *plan = c_plan_create(errors->memory, schema, name, client_only);
    size_t earlier_errors = errors->counts[DIAG_ERROR];
    c_names names = {.memory = plan->memory};
    render(plan, &names, output);
    if (c_names_need_report(&names, errors))
        render(plan, &names, (c_output){});
    return errors->counts[DIAG_ERROR] == earlier_errors;
}

bool c_check(const model *schema, const char *name, diagnostics *errors)
{
    return c_generate(schema, name, false, errors, (c_output){});
}
