/* Sorts a schema's types and properties by what a scene does with them. */
#include "roles.h"

#include "support.h"

#include <stdlib.h>

static uint32_t first_with(const ent_layout *layout, uint16_t flag)
{
    for (uint32_t bit = 0; bit < layout->property_count; bit++) {
        if (layout->properties[bit].flags & flag)
            return bit;
    }
    return NO_BIT;
}

static uint32_t count_with(const ent_layout *layout, uint16_t flag)
{
    uint32_t count = 0;
    for (uint32_t bit = 0; bit < layout->property_count; bit++)
        count += (layout->properties[bit].flags & flag) != 0;
    return count;
}

static uint32_t first_client_method(const ent_layout *layout)
{
    for (uint32_t i = 0; i < layout->method_count; i++) {
        if (layout->methods[i].side == ENT_SIDE_CLIENT)
            return i;
    }
    return ENT_NO_METHOD;
}

static void add_bit(bit_list *list, uint32_t bit)
{
    list->bits = present(realloc(list->bits, (list->count + 1) * sizeof *list->bits));
    list->bits[list->count++] = bit;
}

static bool is_composite(const ent_type *type)
{
    return type->kind == ENT_KIND_REF || type->kind == ENT_KIND_STRUCT ||
           (type->kind == ENT_KIND_STR && !type->count);
}

static void sort_property(role *self, const roles_def *def, uint32_t bit)
{
    const ent_property *property = role_property(self, bit);
    const char *name = property->name;
    self->has_threshold |= property->threshold > 0;
    if (property->rate > self->longest_wait)
        self->longest_wait = property->rate;
    if (bit == self->position || property->alias == ENT_NO_ALIAS)
        return;
    if (property->flags & ENT_PROPERTY_VOLATILE) {
        add_bit(&self->turned, bit);
    } else if (def->team && strcmp(name, def->team) == 0) {
        self->team = bit;
    } else if (def->edits_containers && strcmp(name, "bag") == 0) {
        self->bag = bit;
    } else if (def->edits_containers && strcmp(name, "buffs") == 0) {
        self->buffs = bit;
    } else {
        add_bit(&self->filled, bit);
        if (def->writes_composites && is_composite(property->type))
            add_bit(&self->composites, bit);
        else if (!def->unwritten || strncmp(name, def->unwritten, strlen(def->unwritten)) != 0)
            add_bit(&self->written, bit);
    }
}

static role role_of(const ent_entity_type *type, const roles_def *def)
{
    role self = {.type = type,
                 .position = first_with(type->layout, ENT_PROPERTY_POSITION),
                 .buffs = NO_BIT,
                 .bag = NO_BIT,
                 .team = NO_BIT,
                 .method = first_client_method(type->layout)};
    for (uint32_t bit = 0; bit < type->layout->property_count; bit++)
        sort_property(&self, def, bit);
    self.longest_wait += type->levels[type->level_count - 1].rate;
    return self;
}

static bool is_played(const ent_entity_type *type, const roles_def *def)
{
    return (!def->type || strcmp(def->type, type->name) == 0) &&
           first_with(type->layout, ENT_PROPERTY_POSITION) != NO_BIT &&
           first_with(type->layout, ENT_PROPERTY_OTHERS) != NO_BIT;
}

roles roles_find(const roles_def *def)
{
    roles self = {allocate(def->schema->type_count, sizeof(role)), 0};
    for (uint32_t i = 0; i < def->schema->type_count; i++) {
        const ent_entity_type *type = def->schema->types[i];
        if (!is_played(type, def))
            continue;
        role next = role_of(type, def);
        self.items[self.count++] = next;
        if (count_with(type->layout, ENT_PROPERTY_OWNER) >
            count_with(self.items[0].type->layout, ENT_PROPERTY_OWNER)) {
            self.items[self.count - 1] = self.items[0];
            self.items[0] = next;
        }
    }
    if (!self.count)
        die("the schema has no entity with a @position and a field that other clients see");
    return self;
}

void roles_destroy(roles *self)
{
    for (role *each = self->items; each < self->items + self->count; each++) {
        free(each->turned.bits);
        free(each->filled.bits);
        free(each->written.bits);
        free(each->composites.bits);
    }
    free(self->items);
}
