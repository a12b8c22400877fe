/* The C back end's entry: plan the names, write the two files, and look for clashes. */
#include "emit/c.h"

#include "emit/c_parts.h"

static c_output render(const c_plan *plan, c_names *names, bool discards)
{
    c_writer *out = c_writer_create(plan->memory, names, discards);
    c_output output;
    c_add_library_names(names, &plan->speller);
    c_set(out, "prefix", plan->speller.prefix);
    c_set(out, "PREFIX", plan->speller.upper_prefix);
    c_put_header(out, plan);
    output.header = c_writer_take(out);
    c_put_source(out, plan);
    output.source = c_writer_take(out);
    return output;
}

/* With `output` NULL it keeps no text. */
static bool render_and_check(const c_plan *plan, diagnostics *errors, c_output *output)
{
    size_t earlier_errors = errors->counts[DIAG_ERROR];
    c_names names = {.memory = plan->memory};
    c_output rendered = render(plan, &names, !output);
    if (c_names_need_report(&names, errors))
        render(plan, &names, true);
    if (output)
        *output = rendered;
    return errors->counts[DIAG_ERROR] == earlier_errors;
}

bool c_generate(const model *schema, const char *name, bool client_only, diagnostics *errors,
                c_output *output)
{
    return render_and_check(c_plan_create(errors->memory, schema, name, client_only), errors,
                            output);
}

bool c_check(const model *schema, const char *name, diagnostics *errors)
{
    return render_and_check(c_plan_create(errors->memory, schema, name, false), errors, NULL);
}
