/* Gathers the changes, and prints them. */
#include "diff/diff.h"

#include "support/text.h"

#include <string.h>

enum {
    MOST_PHRASES = 12,
    MOST_ENTITIES = 8,
    MOST_COMPARISONS = 250000
};

void diff_say(diff_words *words, const char *format, ...)
{
    if (words->count++ >= MOST_PHRASES) {
        buffer_add(&words->text, words->is_cut ? "" : "; and more");
        words->is_cut = true;
        return;
    }
    buffer_add(&words->text, words->count > 1 ? "; " : "");
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&words->text, format, arguments);
    va_end(arguments);
}

void diff_say_all(diff_words *words, const diff_words *more)
{
    if (!more->count)
        return;
    diff_say(words, "%s", buffer_text(&more->text));
    words->count += more->count - 1;
    words->is_cut |= more->is_cut;
    words->hint = words->hint ? words->hint : more->hint;
}

bool diff_may_guess(diff *state, size_t comparisons)
{
    state->comparisons += comparisons;
    return state->comparisons <= MOST_COMPARISONS;
}

void diff_say_names(diff_words *words, const char *label, const char *before, const char *after)
{
    if (before && after ? strcmp(before, after) != 0 : before != after)
        diff_say(words, "%s %s -> %s", label, before ? before : "none", after ? after : "none");
}

void diff_say_texts(diff_words *words, const char *label, const cJSON *before, const cJSON *after)
{
    diff_say_names(words, label, cJSON_GetStringValue(before), cJSON_GetStringValue(after));
}

void diff_say_values(diff_words *words, const char *label, const cJSON *before, const cJSON *after)
{
    if ((before || after) && !outline_same(before, after))
        diff_say(words, "%s %s -> %s", label, outline_show(words->text.memory, before),
                 outline_show(words->text.memory, after));
}

static void render_verdict(buffer *text, const char *label, diff_verdict verdict)
{
    static const char *const words[] = {"unaffected", "accepted", "STRANDED", "REFUSED", "REFUSED"};
    buffer_format(text, "  %s %s", label, words[verdict.grade]);
    if (verdict.reason)
        buffer_format(text, "%s %s", verdict.grade == GRADE_REFUSED_IF ? " if" : ":",
                      verdict.reason);
    buffer_add_char(text, '\n');
}

/* All that follows the names of the entities. */
static const char *render(arena *memory, const diff_change *change)
{
    buffer text = {.memory = memory};
    buffer_format(&text, ": %s\n", change->what);
    render_verdict(&text, "saves:  ", change->saves);
    render_verdict(&text, "clients:", change->clients);
    if (change->warning)
        buffer_format(&text, "  warning: %s\n", change->warning);
    if (change->hint)
        buffer_format(&text, "  hint:    %s\n", change->hint);
    return buffer_text(&text);
}

static diff_grade worse(diff_grade a, diff_grade b)
{
    return a > b ? a : b;
}

void diff_add(diff *state, const char *entity, diff_change change)
{
    arena scratch = {};
    const char *key = arena_format(&scratch, "%s%s", change.subject, render(&scratch, &change));
    diff_change *kept = map_get(&state->by_text, key);
    if (!kept) {
        kept = ARENA_NEW(state->memory, diff_change);
        *kept = change;
        map_add_bytes(&state->by_text, key, strlen(key), kept);
        VEC_PUSH(state->memory, state->changes, kept);
        state->saves = worse(state->saves, change.saves.grade);
        state->clients = worse(state->clients, change.clients.grade);
        state->breaking_count += worse(change.saves.grade, change.clients.grade) >= GRADE_STRANDED;
    }
    if (entity)
        VEC_PUSH(state->memory, kept->entities, entity);
    arena_fini(&scratch);
}

static void print_subject(const diff_change *change, FILE *out)
{
    size_t count = change->entities.count;
    if (count == 1)
        fprintf(out, "%s.", change->entities.items[0]);
    fputs(change->subject, out);
    for (size_t i = 0; count > 1 && i < count && i < MOST_ENTITIES; i++)
        fprintf(out, "%s%s", i ? ", " : " in ", change->entities.items[i]);
    if (count > MOST_ENTITIES)
        fprintf(out, " and %zu more", count - MOST_ENTITIES);
}

void diff_print(const diff *result, FILE *out)
{
    size_t count = result->changes.count;
    for (size_t i = 0; i < count; i++) {
        print_subject(result->changes.items[i], out);
        arena scratch = {};
        fprintf(out, "%s\n", render(&scratch, result->changes.items[i]));
        arena_fini(&scratch);
    }
    if (count)
        fprintf(out, "%zu change%s, %zu breaking\n", count, text_plural(count),
                result->breaking_count);
    else
        fputs("no changes\n", out);
}
