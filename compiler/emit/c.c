/* The C back end's entry: plan the names, then write the two files. */
#include "emit/c.h"

#include "emit/c_parts.h"

static bool render(c_writer *out, const model *schema, const char *name, bool client_only,
                   c_output *output)
{
    size_t earlier_errors = out->errors->counts[DIAG_ERROR];
    const c_plan *plan = c_plan_create(out->errors->memory, schema, name, client_only);
    c_declare_library_names(out, &plan->speller);
    c_set(out, "prefix", plan->speller.prefix);
    c_set(out, "PREFIX", plan->speller.upper_prefix);
    c_put_header(out, plan);
    output->header = c_writer_take(out);
    c_put_source(out, plan);
    output->source = c_writer_take(out);
    return out->errors->counts[DIAG_ERROR] == earlier_errors;
}

bool c_generate(const model *schema, const char *name, bool client_only, diagnostics *errors,
                c_output *output)
{
    return render(c_writer_create(errors, false), schema, name, client_only, output);
}

bool c_check(const model *schema, const char *name, diagnostics *errors)
{
    c_output unused;
    return render(c_writer_create(errors, true), schema, name, false, &unused);
}
