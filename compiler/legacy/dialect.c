/* Tells KBEngine from BigWorld. Early KBEngine shares most of BigWorld's words, and its projects
 * keep BigWorld tags that it ignores, so no one word decides: each that occurs has a vote. */
#include "legacy/tree.h"

#include "support/files.h"

#include <string.h>

#define LONGEST_MARKER 32

typedef struct marker {
    const char *word; /* a <tag>, an attribute=, a file's name, or a tag's text */
    int votes;        /* for BigWorld; negative for KBEngine */
} marker;

static const marker markers[] = {
    {"<ClientServerEntities>", 9},
    {"<ServerOnlyEntities>", 9},
    {"<ofEntity>", 9},
    {"alias_ext.xml", 5},
    {"UNICODE_STRING", 5},
    {"WSTRING", 5},
    {"FLOAT32", 4},
    {"FLOAT64", 4},
    {"USER_TYPE", 4},
    {"UDO_REF", 4},
    {"TUPLE", 4},
    {"EDITOR_ONLY", 4},
    {"GHOSTED", 4},
    {"<LoDLevels>", 2},
    {"<Args>", 2},
    {"<ArgName>", 2},
    {"<Indexed>", 2},
    {"<TempProperties>", 2},
    {"<ReturnValues>", 2},
    {"<AllowNone>", 2},
    {"<SendLatestOnly>", 2},
    {"<IsReliable>", 2},
    {"<DetailDistance>", 2},
    {"<ServerOnly>", 2},
    {"<Widget>", 2},
    {"<size>", 1},
    {"<Editable>", 1},
    {"types.xml", -9},
    {"hasClient=", -9},
    {"hasCell=", -9},
    {"hasBase=", -9},
    {"ENTITYCALL", -5},
    {"<Interfaces>", -5},
    {"<DetailLevels>", -5},
    {"<Utype>", -5},
    {"PY_DICT", -4},
    {"PY_LIST", -4},
    {"PY_TUPLE", -4},
    {"UNICODE", -4},
    {"DOUBLE", -2},
    {"<Index>", -2},
    {"<optimized>", -2},
};

typedef struct dialect_votes {
    map by_word;
    bool seen[COUNT_OF(markers)];
    buffer word;
} dialect_votes;

static void offer(dialect_votes *vote, const char *before, const char *word, const char *after)
{
    if (!*word || strnlen(word, LONGEST_MARKER + 1) > LONGEST_MARKER)
        return;
    buffer_truncate(&vote->word, 0);
    buffer_add(&vote->word, before);
    buffer_add(&vote->word, word);
    buffer_add(&vote->word, after);
    const marker *found = map_get(&vote->by_word, buffer_text(&vote->word));
    if (found)
        vote->seen[found - markers] = true;
}

static void offer_node(dialect_votes *vote, const xml_node *node)
{
    offer(vote, "<", node->name, ">");
    offer(vote, "", node->text, "");
    for (size_t i = 0; i < node->attributes.count; i += 2)
        offer(vote, "", node->attributes.items[i], "=");
    for (size_t i = 0; i < node->children.count; i++)
        offer_node(vote, node->children.items[i]);
}

legacy_dialect legacy_detect_dialect(const legacy_tree *tree, const char **evidence)
{
    dialect_votes vote = {.by_word.memory = tree->memory, .word.memory = tree->memory};
    for (size_t i = 0; i < COUNT_OF(markers); i++)
        map_add(&vote.by_word, markers[i].word, &markers[i]);
    for (size_t i = 0; i < tree->files.count; i++) {
        offer(&vote, "", path_name(tree->files.items[i]->where.file->path), "");
        offer_node(&vote, tree->files.items[i]);
    }
    int total = 0;
    for (size_t i = 0; i < COUNT_OF(markers); i++)
        total += vote.seen[i] ? markers[i].votes : 0;
    *evidence = nullptr;
    for (size_t i = 0; i < COUNT_OF(markers) && !*evidence; i++)
        if (vote.seen[i] && (markers[i].votes > 0) == (total > 0))
            *evidence = markers[i].word;
    return total > 0 ? LEGACY_BIGWORLD : LEGACY_KBENGINE;
}

const char *legacy_dialect_name(legacy_dialect dialect)
{
    return dialect == LEGACY_BIGWORLD ? "BigWorld" : "KBEngine";
}
