/* A command's options and operands. getopt_long is not used: it keeps its state in globals. */
#include "commands/command.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

int command_misused(const invocation *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(call->err, "entdef: error: %s\n", arena_vformat(call->memory, format, arguments));
    va_end(arguments);
    const command *which = call->command;
    if (which)
        fprintf(call->err, "usage: entdef %s %s\nSee 'entdef %s --help'.\n", which->name,
                which->usage, which->name);
    else
        fputs("usage: entdef COMMAND [ARGUMENT...]\nSee 'entdef --help'.\n", call->err);
    return COMMAND_MISUSED;
}

const text_list *command_values(const invocation *call, const char *name)
{
    for (size_t i = 0; i < call->command->option_count; i++)
        if (strcmp(call->command->options[i].name, name) == 0)
            return &call->values[i];
    abort(); /* the command asked for an option that it does not declare */
}

const char *command_value(const invocation *call, const char *name)
{
    const text_list *values = command_values(call, name);
    return values->count ? values->items[0] : nullptr;
}

bool command_flag(const invocation *call, const char *name)
{
    return command_values(call, name)->count > 0;
}

/* `spelt` is "-o" or "--output". Reports an unknown one, and returns NULL. */
static const command_option *find_option(const invocation *call, const char *spelt,
                                         const char *word)
{
    bool is_long = spelt[1] == '-';
    suggestion guess = {.typed = is_long ? spelt : arena_format(call->memory, "-%s", word)};
    for (size_t i = 0; i < call->command->option_count; i++) {
        const command_option *option = &call->command->options[i];
        const char *long_form = arena_format(call->memory, "--%s", option->name);
        if (is_long ? strcmp(spelt, long_form) == 0 : spelt[1] == option->letter)
            return option;
        if (strcmp(guess.typed, long_form) == 0)
            guess = (suggestion){guess.typed, long_form, 0};
        suggestion_offer(&guess, long_form);
    }
    if (guess.best)
        command_misused(call, "unknown option '%s'; did you mean '%s'?", word, guess.best);
    else
        command_misused(call, "unknown option '%s'", word);
    return nullptr;
}

/* Takes the option at words[*at], and the word after it if that is its value. */
static int take_option(invocation *call, int count, char *const *words, int *at)
{
    const char *word = words[*at];
    bool is_long = word[1] == '-';
    size_t size = is_long ? strcspn(word, "=") : 2;
    const char *spelt = arena_copy(call->memory, word, size);
    const char *value = word[size] ? word + size + is_long : nullptr;
    const command_option *option = find_option(call, spelt, word);
    if (!option)
        return COMMAND_MISUSED;
    if (!option->value && value)
        return command_misused(call, "'%s' takes no value", spelt);
    if (option->value && !value && *at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0)
        value = words[++*at];
    if (option->value && (!value || !*value))
        return command_misused(call, "'%s' needs a value: %s %s", spelt, spelt, option->value);
    text_list *values = &call->values[option - call->command->options];
    if (option->value && values->count && !option->repeats)
        return command_misused(call, "'%s' is given twice", spelt);
    VEC_PUSH(call->memory, *values, value ? value : "");
    return COMMAND_OK;
}

static int check_complete(const invocation *call)
{
    const command *which = call->command;
    if (call->operands.count < which->min_operands)
        return command_misused(call, "'%s' needs %s", which->name,
                               call->operands.count ? "another argument" : "something to read");
    if (call->operands.count > which->max_operands)
        return command_misused(call, "unexpected argument '%s'",
                               call->operands.items[which->max_operands]);
    for (size_t i = 0; i < which->option_count; i++) {
        const command_option *option = &which->options[i];
        if (option->is_required && !call->values[i].count)
            return command_misused(call, "'%s' needs -%c %s", which->name, option->letter,
                                   option->value);
    }
    return COMMAND_OK;
}

int command_parse(invocation *call, int count, char *const *words)
{
    bool options_ended = false;
    call->values = ARENA_ARRAY(call->memory, text_list, call->command->option_count);
    for (int at = 0; at < count; at++) {
        if (options_ended || words[at][0] != '-' || !words[at][1])
            VEC_PUSH(call->memory, call->operands, words[at]);
        else if (strcmp(words[at], "--") == 0)
            options_ended = true;
        else if (take_option(call, count, words, &at) != COMMAND_OK)
            return COMMAND_MISUSED;
    }
    return check_complete(call);
}
