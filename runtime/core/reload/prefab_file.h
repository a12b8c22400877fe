/* A schema's prefabs as bytes, which only the same version of entdef reads:
 *
 *     the mark, a byte for the form, and a count of types
 *     for each type, after its parent:
 *         its name; its parent's place from one, or zero; and a hash of its rules
 *         1 for a prefab; or else 0, a count of members, and each one's name and hash
 *         each default that is not its parent's, as its bit from one and its exact value; then 0
 *     a hash of all that came before
 *
 * Counts are varints, names have their size before them, and hashes take eight bytes. A layout's
 * members are its properties and then its methods. */
#ifndef ENT_PREFAB_FILE_H
#define ENT_PREFAB_FILE_H

#include "base/heap.h"

#define ENT_PREFAB_FILE_MARK "entdef prefabs\n"

enum {
    ENT_PREFAB_FILE_FORM = 1,
    ENT_PREFAB_HASH_BYTES = 8
};

/* Of its levels, and of who sees it. */
uint64_t ent_rules_fingerprint(const ent_entity_type *type);

static inline bool ent_type_is_prefab(const ent_entity_type *type)
{
    return type->parent && type->parent->layout == type->layout;
}

static inline uint32_t ent_member_count(const ent_layout *layout)
{
    return layout->property_count + layout->method_count;
}

static inline const char *ent_member_name(const ent_layout *layout, uint32_t index)
{
    return index < layout->property_count ? layout->properties[index].name
                                          : layout->methods[index - layout->property_count].name;
}

#endif
