/* Takes a schema through every pass of the compiler. */
#include "compiling.h"

#include "diff/diff.h"
#include "emit/c/c.h"
#include "emit/descriptor.h"
#include "format/format.h"
#include "report/report.h"
#include "round_trip.h"
#include "sema/load.h"
#include "sema/warnings.h"
#include "tables/tables.h"

#include <string.h>

static void require_within_file(span where)
{
    REQUIRE(!where.file || (where.start <= where.end && where.end <= where.file->size));
}

void require_sound_diagnostics(diagnostics *errors)
{
    for (size_t i = 0; i < errors->kept.count; i++) {
        const diagnostic *entry = errors->kept.items[i];
        REQUIRE(*entry->message);
        require_within_file(entry->where);
        for (size_t k = 0; k < entry->remarks.count; k++)
            require_within_file(entry->remarks.items[k].where);
    }
    buffer text = {.memory = errors->memory};
    diag_render(errors, &text, false);
    REQUIRE(ent_text_of(buffer_text(&text)).size == text.size);
    REQUIRE(!strchr(buffer_text(&text), '\x1b')); /* a file must not control the terminal */

    fuzz_stream stream;
    diag_print_json(errors, fuzz_stream_open(&stream));
    cJSON *tree = cJSON_Parse((const char *)fuzz_stream_close(&stream, errors->memory).data);
    REQUIRE(tree);
    cJSON_Delete(tree);
}

static const model *load(fuzz_bytes text, diagnostics *errors)
{
    static const char *const paths[] = {"main.def", "a.def", "b.def", "c.def"};
    load_overlay files[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        fuzz_bytes part = fuzz_take_until(&text, "\f");
        files[i] = (load_overlay){paths[i], (const char *)part.data, part.size};
    }
    load_request request = {.paths = paths,
                            .path_count = 1,
                            .overlays = files,
                            .overlay_count = COUNT_OF(files),
                            .overlays_only = true};
    const model *schema = model_load(&request, errors);
    REQUIRE(!schema == diag_failed(errors));
    return schema;
}

const model *require_model(arena *memory, fuzz_bytes text)
{
    diagnostics *errors = ARENA_NEW(memory, diagnostics);
    diag_init(errors, memory);
    const model *schema = load(text, errors);
    if (!schema) {
        diag_print(errors, stderr);
        FAIL("this schema should be valid");
    }
    return schema;
}

fuzz_bytes descriptor_of(arena *memory, const model *schema)
{
    fuzz_stream stream;
    descriptor_write(schema, fuzz_stream_open(&stream));
    return fuzz_stream_close(&stream, memory);
}

static bool format(arena *memory, fuzz_bytes text, buffer *result)
{
    diagnostics errors;
    diag_init(&errors, memory);
    const source *file = source_create(memory, "main.def", (const char *)text.data, text.size);
    buffer formatted = {.memory = memory};
    bool is_done = format_source(file, &errors, &formatted);
    REQUIRE(is_done != diag_failed(&errors));
    return is_done && source_encode(file, buffer_text(&formatted), formatted.size, result);
}

/* `descriptor` is empty if the schema is not valid. */
static void require_sound_formatter(arena *memory, fuzz_bytes text, fuzz_bytes descriptor)
{
    buffer once = {.memory = memory}, twice = {.memory = memory};
    if (!format(memory, fuzz_take_until(&text, "\f"), &once))
        return;
    REQUIRE(format(memory, fuzz_buffer(&once), &twice));
    REQUIRE_SAME(fuzz_buffer(&once), fuzz_buffer(&twice));
    if (!descriptor.size || memchr(buffer_text(&once), '\f', once.size))
        return;
    buffer_add_char(&once, '\f');
    buffer_add_bytes(&once, text.data, text.size);
    REQUIRE_SAME(descriptor_of(memory, require_model(memory, fuzz_buffer(&once))), descriptor);
}

static void require_same_from_windows(arena *memory, fuzz_bytes text, fuzz_bytes descriptor)
{
    if (!text.size || text.data[0] > '~' || memchr(text.data, 0, text.size) ||
        memchr(text.data, '\r', text.size))
        return;
    buffer saved = {.memory = memory};
    buffer_add(&saved, "\xef\xbb\xbf");
    while (text.size) {
        fuzz_bytes line = fuzz_take_until(&text, "\n");
        buffer_add_bytes(&saved, line.data, line.size);
        buffer_add(&saved, text.size ? "\r\n" : "");
    }
    REQUIRE_SAME(descriptor_of(memory, require_model(memory, fuzz_buffer(&saved))), descriptor);
}

static void require_no_change_from_itself(fuzz_bytes descriptor, diagnostics *errors)
{
    const source *text =
        source_create(errors->memory, "main.json", (const char *)descriptor.data, descriptor.size);
    outline *side = outline_of_descriptor(text, errors);
    if (!side)
        FAIL("%s", errors->kept.items[errors->kept.count - 1]->message);
    const diff *result = diff_schemas(errors->memory, side, side);
    if (result->changes.count)
        FAIL("%s: %s", result->changes.items[0]->subject, result->changes.items[0]->what);
    outline_fini(side);
}

static void make_reports(arena *memory, const model *schema)
{
    report facts = report_of(memory, schema);
    fuzz_stream stream;
    report_print(&facts, fuzz_stream_open(&stream));
    fuzz_stream_close(&stream, memory);
}

bool require_sound_compiler(arena *memory, fuzz_bytes text)
{
    diagnostics errors;
    diag_init(&errors, memory);
    const model *schema = load(text, &errors);
    bool is_valid = schema && c_check(schema, "main", &errors);
    fuzz_bytes descriptor = {};
    if (is_valid) {
        warnings_report(schema, &(warning_options){}, &errors);
        REQUIRE(c_generate(schema, "main", true, &errors, (c_output){}));
        descriptor = descriptor_of(memory, schema);
        require_same_from_windows(memory, text, descriptor);
        require_no_change_from_itself(descriptor, &errors);
        make_reports(memory, schema);
        require_round_trips(memory, &tables_build(memory, schema, "main", false)->schema,
                            &tables_build(memory, schema, "main", true)->schema, text.size);
    }
    require_sound_diagnostics(&errors);
    require_sound_formatter(memory, text, descriptor);
    return is_valid;
}
