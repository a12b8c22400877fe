/* The lexer and the parser: line breaks, documentation, and files that are half typed. */
#include "check_main.h"
#include "fixture.h"

#include "syntax/lexer.h"
#include "syntax/parser.h"

#include <string.h>

static const char tour[] =
    "@const N = 2 # two\n"
    "@alias Row = array<u8, N>\n"
    "@enum Wind: i8 { calm = -1, gale @was(storm) }\n"
    "@struct Sail { area: f32 = 1.5 @range(0, 9), row: Row = [1, 0x2] }\n"
    "@variant Rig { none, sail: Sail, oars: u8 }\n"
    "@levels Sea { close(radius=5), open(9, 1) }\n"
    "## A hull.\n"
    "@component Hull @all_clients @was(Keel) {\n"
    "  at: vec2 = (0, -1) @position @detail(open)\n"
    "  log: map<str, optional<Wind>> = {'a\\n': Wind.gale}\n"
    "  @method turn(by: i8 @range(-1, 1)) @cell @exposed @id(9)\n"
    "}\n"
    "@component Iron(Hull) { at = (1, 1), log @own_client }\n"
    "@entity Boat @levels(Sea) { Hull((2, 2)), rig: Rig = sail(area=N), crew: ref<Boat> }\n"
    "@entity Raft(Boat) { rig = oars(2), Hull.log = {} }\n";

static void expect_places_within(const diagnostics *errors, size_t size)
{
    for (size_t i = 0; i < errors->kept.count; i++) {
        span where = errors->kept.items[i]->where;
        ck_assert(where.file && where.start <= where.end && where.end <= size);
    }
}

/* Returns how many errors the text has. */
static size_t check_damaged(const char *text, size_t size)
{
    arena memory = {};
    diagnostics errors;
    buffer rendered = {.memory = &memory};
    diag_init(&errors, &memory);
    const model *schema = model_load_text("t", text, size, &errors);
    ck_assert((schema == nullptr) == diag_failed(&errors));
    expect_places_within(&errors, size);
    diag_render(&errors, &rendered, true);
    arena_fini(&memory);
    return errors.kept.count;
}

START_TEST(every_prefix_and_deletion_is_survived)
{
    char text[sizeof tour];
    ck_assert_uint_eq(check_damaged(tour, sizeof tour - 1), 0);
    for (size_t at = 0; at < sizeof tour - 1; at++) {
        check_damaged(tour, at);
        memcpy(text, tour, at);
        memcpy(text + at, tour + at + 1, sizeof tour - at - 1);
        ck_assert_msg(check_damaged(text, sizeof tour - 2) <= 4, "a cascade from byte %zu", at);
    }
}
END_TEST

START_TEST(only_spaces_lie_between_tokens)
{
    const source *file = source_create(test_memory(), "t", tour, sizeof tour - 1);
    size_t comments = 0;
    for (uint32_t at = 0; at < file->size;) {
        token next = lexer_scan(file, at);
        ck_assert_uint_eq(at + strspn(tour + at, " "), next.where.start);
        comments += next.kind == TOKEN_COMMENT || next.kind == TOKEN_DOC;
        at = next.where.end;
    }
    ck_assert_uint_eq(comments, 2);
}
END_TEST

START_TEST(a_half_typed_file_keeps_its_whole_members)
{
    static const char text[] = "@struct A { x: u8\n y: list<\n z: u8 }\n@entity B { Hull(";
    diagnostics errors;
    diag_init(&errors, test_memory());
    const syntax_file *file =
        syntax_parse(source_create(test_memory(), "t", text, sizeof text - 1), &errors);
    const syntax_declaration *first = file->declarations.first;
    ck_assert_uint_eq(errors.kept.count, 2);
    ck_assert(first->lost_members && first->members.count == 2);
    ck_assert_str_eq(span_text(test_memory(), first->members.last->where), "z: u8");
    ck_assert_str_eq(first->next->name.text, "B");
}
END_TEST

START_TEST(line_breaks_mean_nothing_inside_brackets_and_heads)
{
    const model *schema = load_valid("@levels L { a(\nradius\n=\n1\n) }\n"
                                     "@entity E\n  @levels(L)\n{\n"
                                     "  x: map<\nu8,\nlist<u8>,\n> = {\n1:\n[\n2,\n],\n}\n"
                                     "  , y: u8,\n}");
    ck_assert_uint_eq(schema->entities[0]->layout->property_count, 2);
    ck_assert_ptr_nonnull(schema->entities[0]->levels);
}
END_TEST

START_TEST(no_word_is_reserved_as_a_field_name)
{
    const model *schema = load_valid(
        "@component C { default: u8, type: u8, list: list<u8>, none: u8, true: bool, method: u8\n"
        " entity: u8, inf: f32, id: u8, ID: u8 }\n"
        "@entity E { C(none=1, true=false, ID=2, inf=inf) }");
    ck_assert_uint_eq(schema->entities[0]->layout->property_count, 10);
    ck_assert_uint_eq(schema->entities[0]->override_count, 4);
}
END_TEST

START_TEST(documentation_goes_to_what_follows_or_shares_its_line)
{
    const model *schema = load_valid("####### A banner\n## First.  \n##\n##   Indented.\n# Aside.\n"
                                     "@component C { ## About a.\n"
                                     "  a: u8\n"
                                     "  b: u8, ## About b.\n"
                                     "  c: u8\n"
                                     "  @method m(\n ## About x.\n x: u8) @cell\n}");
    const model_component *component = schema->components[0];
    ck_assert_str_eq(component->doc, "First.\n\n  Indented.");
    ck_assert_str_eq(component->declared[0]->doc, "About a.");
    ck_assert_str_eq(component->declared[1]->doc, "About b.");
    ck_assert_ptr_null(component->declared[2]->doc);
    ck_assert_str_eq(component->methods[0]->arguments->members[0].doc, "About x.");
}
END_TEST

START_TEST(overlays_stand_in_for_files)
{
    static const char root[] = "@import 'b.def' @entity A { B }", other[] = "@component B {}";
    const load_overlay overlays[] = {{"x/a.def", root, sizeof root - 1},
                                     {"x/b.def", other, sizeof other - 1}};
    load_request request = {&overlays[0].path, 1, .overlays = overlays, .overlay_count = 2,
                            .overlays_only = true};
    diagnostics errors;
    diag_init(&errors, test_memory());
    const model *schema = model_load(&request, &errors);
    ck_assert(schema && schema->file_count == 2);
    ck_assert_str_eq(schema->components[0]->where.file->path, "x/b.def");
}
END_TEST

Suite *test_suite()
{
    return suite_of("syntax",
                    (const TTest *const[]){every_prefix_and_deletion_is_survived,
                                           only_spaces_lie_between_tokens,
                                           a_half_typed_file_keeps_its_whole_members,
                                           line_breaks_mean_nothing_inside_brackets_and_heads,
                                           no_word_is_reserved_as_a_field_name,
                                           documentation_goes_to_what_follows_or_shares_its_line,
                                           overlays_stand_in_for_files, nullptr});
}
