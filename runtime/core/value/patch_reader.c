/* Checks a patch against the value that it is for, and makes it into steps. It changes nothing. */
#include "patch.h"

#define NEW_ITEMS UINT32_MAX /* the start of a piece that was inserted */

typedef struct checker {
    ent_patches *patches;
    ent_decoder decoder;
    bool is_versioned;
    uint64_t span;        /* of versions, from the base to the new one */
    uint64_t missing;     /* how many of those the receiver lacks */
    uint64_t freed_bytes; /* of the value's and the decoder's pooled storage */
} checker;

static bool require(checker *self, bool condition)
{
    return ent_require(self->decoder.in, condition, ENT_ERR_MALFORMED);
}

static bool has_memory(checker *self, bool condition)
{
    return ent_require(self->decoder.in, condition, ENT_ERR_MEMORY) && condition;
}

static ent_step *add_step(checker *self, ent_step_kind kind, uint32_t index)
{
    ent_step *step = ent_patches_add_step(self->patches, kind, index);
    return has_memory(self, step != NULL) ? step : NULL;
}

static bool claim_items(checker *self, const ent_type *type, uint32_t count)
{
    return ent_decoder_claim(&self->decoder, (uint64_t)count * type->item->size);
}

static void free_items(checker *self, const ent_type *type, const ent_slot *slot, uint32_t index,
                       uint32_t count)
{
    ent_slot run = {.items = ent_slot_item(type, slot, index), .count = count};
    self->freed_bytes += ent_value_pooled_bytes(type, &run);
}

static void end_step(checker *self, uint32_t step, const ent_type *type, const void *current,
                     uint32_t gained, uint32_t lost)
{
    if (self->decoder.in->status)
        return;
    ent_status status = ent_patches_end_step(self->patches, step, type, current, gained, lost);
    if (has_memory(self, status != ENT_ERR_MEMORY))
        require(self, status == ENT_OK);
}

/* Reads what `mode` says for the part that the last step is for. `current` is NULL if it is new. */
static void read_part(checker *self, const ent_type *type, const void *current, uint32_t mode);

/* ---- Maps ---- */

typedef struct map_walk {
    const ent_type *type;
    const ent_slot *map;
    uint32_t least; /* earlier steps have passed the entries before this one */
    uint32_t gained, lost;
    bool follows_new; /* the last step added a key just before that entry, */
    uint32_t new_at;  /* which is here in the patches' memory */
} map_walk;

static bool is_in_order(const checker *self, const map_walk *walk, ent_key key, uint32_t index)
{
    if (index != walk->least || !walk->follows_new)
        return index >= walk->least;
    const void *last = self->patches->memory.items + walk->new_at;
    return ent_key_compare(ent_entry_key(walk->type, last), key) < 0;
}

static void read_entry(checker *self, map_walk *walk, const void *key, uint32_t mode)
{
    const ent_type *type = walk->type;
    const ent_member *member = ent_map_value(type);
    uint32_t index;
    bool is_present = ent_map_search(type, walk->map, ent_entry_key(type, key), &index);
    if (!require(self, is_in_order(self, walk, ent_entry_key(type, key), index)))
        return;
    if (is_present || mode == ENT_PATCH_ERASE)
        self->freed_bytes += ent_value_pooled_bytes(ent_map_key_type(type), key);
    if (!is_present && mode == ENT_PATCH_ERASE) {
        ent_patches_drop_step(self->patches);
        return;
    }
    walk->least = index + is_present;
    walk->follows_new = !is_present;
    if (!is_present) {
        walk->new_at = (uint32_t)((const uint8_t *)key - self->patches->memory.items);
        walk->gained++;
        if (claim_items(self, type, 1))
            read_part(self, member->type, NULL, mode);
    } else if (mode == ENT_PATCH_ERASE) {
        walk->lost++;
        free_items(self, type, walk->map, index, 1);
    } else {
        read_part(self, member->type, ent_slot_item(type, walk->map, index) + member->offset, mode);
    }
}

/* A step may move half of the entries. Being few, they cannot make that quadratic. */
static void read_entries(checker *self, const ent_type *type, const ent_slot *map)
{
    ent_reader *in = self->decoder.in;
    map_walk walk = {.type = type, .map = map};
    uint32_t own = self->patches->steps.count - 1, code = ENT_PATCH_MORE;
    for (uint32_t count = 0;
         code & ENT_PATCH_MORE && ent_require(in, count < ENT_MAX_PARTS, ENT_ERR_LIMIT); count++) {
        code = ent_read_at_most(in, ENT_PATCH_MORE | ENT_PATCH_MODE);
        uint32_t mode = code & ENT_PATCH_MODE;
        if (!add_step(self, mode == ENT_PATCH_ERASE ? ENT_STEP_ERASE : ENT_STEP_INSIDE, 0))
            return;
        void *key = ent_patches_add_key(self->patches, ent_map_key_type(type));
        if (has_memory(self, key != NULL))
            ent_read_value(&self->decoder, ent_map_key_type(type), key);
        if (!in->status)
            read_entry(self, &walk, key, mode);
    }
    end_step(self, own, type, map, walk.gained, walk.lost);
}

/* ---- Splices ---- */

/* Returns the place of the piece that starts at `index`, cutting one in two if need be. */
static uint32_t cut_at(ent_patches *patches, uint32_t index)
{
    ent_piece *pieces = patches->pieces.items;
    uint32_t place = 0;
    for (; index && index >= pieces[place].count; place++)
        index -= pieces[place].count;
    if (!index)
        return place;
    ENT_ASSERT(patches->pieces.count < patches->pieces.capacity);
    memmove(pieces + place + 1, pieces + place, (patches->pieces.count++ - place) * sizeof *pieces);
    pieces[place].count = index;
    pieces[place + 1].count -= index;
    if (pieces[place].start != NEW_ITEMS)
        pieces[place + 1].start += index;
    return place + 1;
}

/* Does a splice to the pieces, which stand for a list of `*total` items. A ghost does a patch's
 * inserts and removals in the order of their places, so on the way a list may pass its bound. */
static void splice_pieces(checker *self, const ent_type *type, uint32_t *total, uint32_t index,
                          uint32_t count, bool is_insert)
{
    ent_patches *patches = self->patches;
    uint32_t most = is_insert ? 2 * ent_type_bound(type) - *total : *total - index;
    if (!require(self, index <= *total && count <= most) || !count ||
        !has_memory(self, ENT_RESERVE_MORE(patches->heap, &patches->pieces, 2)))
        return;
    uint32_t start = cut_at(patches, index), end = start;
    if (!is_insert)
        end = cut_at(patches, index + count);
    ent_piece *pieces = patches->pieces.items;
    memmove(pieces + start + is_insert, pieces + end,
            (patches->pieces.count - end) * sizeof *pieces);
    patches->pieces.count = patches->pieces.count + is_insert - (end - start);
    if (is_insert)
        pieces[start] = (ent_piece){NEW_ITEMS, count};
    *total = is_insert ? *total + count : *total - count;
}

static void read_splice(checker *self, const ent_type *type, uint32_t *total)
{
    ent_reader *in = self->decoder.in;
    uint32_t code = ent_read_at_most(in, UINT32_MAX), count = 1;
    if (code & ENT_SPLICE_SEVERAL) {
        count = ent_read_at_most(in, INT32_MAX);
        require(self, count > 1);
    }
    uint64_t age = self->span > 1 ? ent_read_varint(in) : 0;
    if (require(self, age < self->span) && age < self->missing)
        splice_pieces(self, type, total, code >> ENT_SPLICE_SHIFT, count, code & ENT_SPLICE_INSERT);
}

/* Leaves the list that they make in the pieces. Returns whether steps follow. */
static bool read_splices(checker *self, const ent_type *type, uint32_t total)
{
    ent_patches *patches = self->patches;
    ent_reader *in = self->decoder.in;
    uint32_t code = ent_read_at_most(in, UINT32_MAX), count = code / 2;
    patches->pieces.count = 0;
    if (!has_memory(self, ENT_RESERVE(patches->heap, &patches->pieces, 1)))
        return false;
    if (total)
        patches->pieces.items[patches->pieces.count++] = (ent_piece){0, total};
    if (self->is_versioned) {
        while (count && ent_require(in, count-- <= ENT_MAX_SPLICES, ENT_ERR_LIMIT))
            read_splice(self, type, &total);
    } else if (count > total) { /* wire version 1 gave a new length */
        splice_pieces(self, type, &total, total, count - total, true);
    } else {
        splice_pieces(self, type, &total, count, total - count, false);
    }
    return code % 2;
}

/* ---- Lists, and the composites that keep their shape ---- */

typedef struct item_walk {
    const ent_type *type;
    const void *current;
    uint32_t gained, lost;
    uint32_t splice, splices_end; /* the steps that insert and remove, from the next to be passed */
    uint32_t shift;               /* from a final index to an old one, past those before */
} item_walk;

static void add_splice(checker *self, item_walk *walk, ent_step_kind kind, uint32_t index,
                       uint32_t count)
{
    ent_step *step = count ? add_step(self, kind, index) : NULL;
    if (!step)
        return;
    step->count = count;
    *(kind == ENT_STEP_INSERT ? &walk->gained : &walk->lost) += count;
    walk->splices_end++;
}

static void add_removal(checker *self, item_walk *walk, uint32_t index, uint32_t old_index,
                        uint32_t count)
{
    if (count)
        free_items(self, walk->type, walk->current, old_index, count);
    add_splice(self, walk, ENT_STEP_REMOVE, index, count);
}

/* The steps have only what the splices come to: nothing for an item that came and went. */
static void add_splices(checker *self, item_walk *walk, uint32_t old_count)
{
    uint32_t index = 0, old_index = 0;
    for (uint32_t i = 0; i < self->patches->pieces.count; i++) {
        ent_piece piece = self->patches->pieces.items[i];
        if (piece.start == NEW_ITEMS) {
            add_splice(self, walk, ENT_STEP_INSERT, index, piece.count);
        } else {
            add_removal(self, walk, index, old_index, piece.start - old_index);
            old_index = piece.start + piece.count;
        }
        index += piece.count;
    }
    add_removal(self, walk, index, old_index, old_count - old_index);
    ent_require(self->decoder.in, walk->gained <= ent_reader_left(self->decoder.in),
                ENT_ERR_TRUNCATED);
    claim_items(self, walk->type, walk->gained);
}

/* For ascending final indexes. NEW_ITEMS if the item was inserted. */
static uint32_t old_index_of(const checker *self, item_walk *walk, uint32_t index)
{
    for (; walk->splice < walk->splices_end; walk->splice++) {
        const ent_step *splice = &self->patches->steps.items[walk->splice];
        if (index < splice->index)
            break;
        if (splice->kind == ENT_STEP_REMOVE)
            walk->shift += splice->count;
        else if (index - splice->index < splice->count)
            return NEW_ITEMS;
        else
            walk->shift -= splice->count;
    }
    return index + walk->shift;
}

/* Returns how many of the steps were for new items. */
static uint32_t read_item_steps(checker *self, item_walk *walk, const ent_children *children)
{
    uint32_t total = children->count + walk->gained - walk->lost, filled = 0;
    for (uint64_t code = ENT_PATCH_MORE, index = 0; code & ENT_PATCH_MORE; index++) {
        code = ent_read_varint(self->decoder.in);
        index += code >> ENT_PATCH_SHIFT;
        ent_step *step = NULL;
        if (!require(self, index < total) ||
            !(step = add_step(self, ENT_STEP_INSIDE, (uint32_t)index)))
            break;
        step->old_index = old_index_of(self, walk, step->index);
        bool is_new = step->old_index == NEW_ITEMS;
        filled += is_new;
        read_part(self, ent_child_type(children, step->index),
                  is_new ? NULL : ent_child(children, step->old_index), code & ENT_PATCH_MODE);
    }
    return filled;
}

static void read_items(checker *self, const ent_type *type, const void *current, uint32_t mode)
{
    ent_children children = ent_children_of(type, current);
    uint32_t own = self->patches->steps.count - 1, filled = 0;
    item_walk walk = {type, current, .splice = own + 1, .splices_end = own + 1};
    bool has_steps = true;
    if (mode == ENT_PATCH_SPLICES) {
        has_steps = read_splices(self, type, children.count);
        if (!self->decoder.in->status)
            add_splices(self, &walk, children.count);
    }
    if (has_steps)
        filled = read_item_steps(self, &walk, &children);
    require(self, filled == walk.gained);
    end_step(self, own, type, current, walk.gained, walk.lost);
}

static bool suits(const ent_type *type, uint32_t mode)
{
    if (mode == ENT_PATCH_SPLICES)
        return type->kind == ENT_KIND_LIST;
    return mode == ENT_PATCH_STEPS && ent_type_is_composite(type);
}

static void read_part(checker *self, const ent_type *type, const void *current, uint32_t mode)
{
    if (mode == ENT_PATCH_WHOLE) {
        void *value = ent_patches_add_value(self->patches, type);
        if (has_memory(self, value != NULL))
            ent_read_value(&self->decoder, type, value);
        if (current)
            self->freed_bytes += ent_value_pooled_bytes(type, current);
    } else if (!require(self, current && suits(type, mode)) || !current) {
        return;
    } else if (type->kind == ENT_KIND_MAP) {
        read_entries(self, type, current);
    } else {
        read_items(self, type, current, mode);
    }
}

/* ---- A property ---- */

typedef struct patch_head {
    uint32_t mode;
    bool is_versioned;
    uint64_t size, version, span;
} patch_head;

static patch_head read_head(ent_reader *in)
{
    uint64_t code = ent_read_varint(in);
    patch_head head = {code & ENT_PATCH_MODE, code & ENT_PATCH_VERSIONED, code >> ENT_PATCH_SHIFT,
                       0, 0};
    if (!head.is_versioned || head.mode == ENT_PATCH_WHOLE) {
        ent_require(in, !head.size, ENT_ERR_MALFORMED);
        head.version = head.is_versioned ? ent_read_varint(in) : 0;
        return head;
    }
    code = ent_read_varint(in);
    head.version = code / 2;
    head.span = code % 2 ? ent_read_varint(in) : 1;
    ent_require(in, head.mode != ENT_PATCH_ERASE && head.span <= head.version, ENT_ERR_MALFORMED);
    ent_require(in, head.size <= ent_reader_left(in), ENT_ERR_TRUNCATED);
    return head;
}

static bool has_body_size(const patch_head *head)
{
    return head->is_versioned && head->mode != ENT_PATCH_WHOLE;
}

bool ent_skip_patch(ent_reader *in)
{
    ent_reader ahead = *in;
    patch_head head = read_head(&ahead);
    if (!ahead.status && !has_body_size(&head))
        return false;
    ent_read_bytes(&ahead, head.size);
    *in = ahead;
    return true;
}

/* Adds the steps to the last patch. */
static void read_body(checker *self, const patch_head *head, const ent_type *type,
                      const void *current)
{
    ent_patches *patches = self->patches;
    const uint8_t *start = self->decoder.in->at;
    uint32_t first = patches->steps.count;
    if (has_body_size(head) && (!head->size || !self->missing)) {
        ent_read_bytes(self->decoder.in, head->size);
        return;
    }
    if (add_step(self, ENT_STEP_INSIDE, 0))
        read_part(self, type, head->mode == ENT_PATCH_WHOLE ? NULL : current, head->mode);
    if (has_body_size(head))
        require(self, (uint64_t)(self->decoder.in->at - start) == head->size);
    if (patches->steps.count > first)
        patches->list.items[patches->list.count - 1].step = first;
}

/* NULL unless the replica holds a version of the property. */
static const ent_history *held_by(const ent_patches *patches, const ent_entity *entity,
                                  uint32_t bit)
{
    const ent_history *history = ent_history_find(entity, bit);
    return history && history->held.has_version && patches->forgotten != entity ? history : NULL;
}

/* Holds the value, as it will be, to the reader's limit. It had `bytes` before. */
static void keep_count(checker *self, const patch_head *head, uint64_t bytes)
{
    ent_reader *in = self->decoder.in;
    ent_patch *patch = &self->patches->list.items[self->patches->list.count - 1];
    bytes += in->max_value_bytes - self->decoder.allowance;
    bytes = bytes > self->freed_bytes ? bytes - self->freed_bytes : 0;
    if (!ent_require(in, bytes <= in->max_value_bytes, ENT_ERR_LIMIT) ||
        !has_memory(self, ent_history_add(patch->entity, patch->bit) != NULL))
        return;
    patch->has_version = true;
    patch->version = head->version;
    patch->pooled_bytes = bytes;
}

bool ent_read_patch(ent_patches *patches, ent_reader *in, ent_entity *entity, uint32_t bit,
                    bool is_quantized)
{
    const ent_property *property = &entity->type->layout->properties[bit];
    const void *current = ent_get(entity, property);
    patch_head head = read_head(in);
    checker self = {patches,           ent_decoder_of(in, patches->heap, is_quantized),
                    head.is_versioned, head.span,
                    head.span,         0};
    bool keeps_version =
        ent_history_store_of(entity)->is_replica && ent_type_is_patched(property->type);
    if (!require(&self, !head.is_versioned || ent_type_is_patched(property->type)))
        return false;
    uint64_t bytes = 0;
    if (keeps_version && head.mode != ENT_PATCH_WHOLE) {
        const ent_history *history = held_by(patches, entity, bit);
        self.missing = history ? head.version - history->held.version : UINT64_MAX;
        if (head.is_versioned && self.missing > head.span) {
            ent_read_bytes(in, head.size);
            return false;
        }
        bytes =
            history ? history->held.pooled_bytes : ent_value_pooled_bytes(property->type, current);
    }
    if (has_memory(&self, ent_patches_add(patches, entity, bit) != NULL))
        read_body(&self, &head, property->type, current);
    if (keeps_version && !in->status)
        keep_count(&self, &head, bytes);
    return !in->status && (head.size || !has_body_size(&head));
}

void ent_read_headless_patch(ent_patches *patches, ent_reader *in, ent_entity *entity, uint32_t bit)
{
    checker self = {.patches = patches, .decoder = ent_decoder_of(in, patches->heap, false)};
    if (has_memory(&self, ent_patches_add(patches, entity, bit) != NULL))
        read_body(&self, &(patch_head){.mode = ENT_PATCH_WHOLE},
                  entity->type->layout->properties[bit].type, NULL);
}

void ent_patches_forget(ent_patches *patches, ent_reader *in, ent_entity *entity)
{
    if (ent_history_slot_of(entity)->table &&
        ent_require(in, ent_patches_add(patches, entity, ENT_EVERY_BIT) != NULL, ENT_ERR_MEMORY))
        patches->forgotten = entity;
}
