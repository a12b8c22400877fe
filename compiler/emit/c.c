/* The C back end's entry: plan the names, write the two files, and look for clashes. */
#include "emit/c.h"

#include "emit/c_parts.h"

/* Where a draft is NULL it keeps no text. */
static void render(const c_plan *plan, c_names *names, c_output output)
{
    c_writer *out = c_writer_create(plan->memory, names);
    c_add_library_names(names, &plan->speller);
    c_set(out, "prefix", plan->speller.prefix);
    c_set(out, "PREFIX", plan->speller.upper_prefix);
    out->draft = output.header;
    c_put_header(out, plan);
    c_writer_flush(out);
    out->draft = output.source;
    c_put_source(out, plan);
    c_writer_flush(out);
}

bool c_generate(const model *schema, const char *name, bool client_only, diagnostics *errors,
                c_output output)
{
    const c_plan *plan = c_plan_create(errors->memory, schema, name, client_only);
    size_t earlier_errors = errors->counts[DIAG_ERROR];
    c_names names = {.memory = plan->memory};
    render(plan, &names, output);
    if (c_names_need_report(&names, errors))
        render(plan, &names, (c_output){0});
    return errors->counts[DIAG_ERROR] == earlier_errors;
}

bool c_check(const model *schema, const char *name, diagnostics *errors)
{
    return c_generate(schema, name, false, errors, (c_output){0});
}
