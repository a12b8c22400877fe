/* FlatBuffers: a table for each entity, from one reused builder that does not look for equal
 * vtables. One contender trusts the bytes; the other runs the verifier, as it must on a network. */
#include "unit_generated.h"

#include <vector>

extern "C" {
#include "serializer.h"
}

namespace
{

using flatbuffers::Offset;

struct peer {
    plain_world *world = nullptr;
    flatbuffers::FlatBufferBuilder builder;
    std::vector<Offset<fb::Unit>> tables;
};

void *create(const unit *units, uint32_t count)
{
    auto *self = new peer;
    self->world = static_cast<plain_world *>(plain_create(units, count));
    self->builder.DedupVtables(false);
    return self;
}

void destroy(void *state)
{
    auto *self = static_cast<peer *>(state);
    plain_destroy(self->world);
    delete self;
}

void write_all(void *state, const unit_write *writes, uint32_t count)
{
    plain_write(static_cast<peer *>(state)->world, writes, count);
}

unit read_replica(void *state, uint32_t entity)
{
    return plain_read_replica(static_cast<peer *>(state)->world, entity);
}

/* Finishes the buffer, and opens it as a receiver would. */
template <bool verifies> const flatbuffers::Vector<Offset<fb::Unit>> &finish(peer &self)
{
    self.builder.Finish(fb::CreateBatch(self.builder, self.builder.CreateVector(self.tables)));
    const uint8_t *bytes = self.builder.GetBufferPointer();
    flatbuffers::Verifier verifier(bytes, self.builder.GetSize());
    if (verifies && !fb::VerifyBatchBuffer(verifier))
        die("FlatBuffers refused its own buffer");
    return *fb::GetBatch(bytes)->units();
}

#define MAKE_TEXT(bit, name, kind) \
    auto name = mask >> bit & 1 ? builder.CreateString(from.name) : Offset<flatbuffers::String>();
#define ADD_NUMBER(bit, name, kind) table.add_##name(from.name);
#define ADD_TEXT(bit, name, kind) table.add_##name(name);
#define STORE_NUMBER(bit, name, kind) to.name = table.name();
#define STORE_TEXT(bit, name, kind) \
    plain_store_text(to.name, table.name()->c_str(), table.name()->size());

#define CASE(bit, statement) \
    case bit:                \
        statement break;
#define ADD_NUMBER_CASE(bit, name, kind) CASE(bit, ADD_NUMBER(bit, name, kind))
#define ADD_TEXT_CASE(bit, name, kind) CASE(bit, ADD_TEXT(bit, name, kind))
#define STORE_NUMBER_CASE(bit, name, kind) CASE(bit, STORE_NUMBER(bit, name, kind))
#define STORE_TEXT_CASE(bit, name, kind) CASE(bit, STORE_TEXT(bit, name, kind))

/* Flattened, as the compiler otherwise stops inlining the builder in a function this long. */
[[gnu::flatten]] Offset<fb::Unit> build_delta(flatbuffers::FlatBufferBuilder &builder,
                                              const unit &from, fb::Change change)
{
    uint32_t mask = change.mask();
    UNIT_TEXTS(MAKE_TEXT)
    fb::UnitBuilder table(builder);
    table.add_change(&change);
    for (; mask; mask &= mask - 1) {
        switch (__builtin_ctz(mask)) {
            UNIT_NUMBERS(ADD_NUMBER_CASE)
            UNIT_TEXTS(ADD_TEXT_CASE)
        default:
            break;
        }
    }
    return table.Finish();
}

[[gnu::flatten]] void store_delta(unit &to, const fb::Unit &table, uint32_t mask)
{
    for (; mask; mask &= mask - 1) {
        switch (__builtin_ctz(mask)) {
            UNIT_NUMBERS(STORE_NUMBER_CASE)
            UNIT_TEXTS(STORE_TEXT_CASE)
        default:
            break;
        }
    }
}

template <bool verifies> size_t send_delta(void *state)
{
    peer &self = *static_cast<peer *>(state);
    plain_world &world = *self.world;
    self.builder.Clear();
    self.tables.clear();
    for (uint32_t i = 0; i < world.changed_count; i++) {
        uint32_t entity = world.changed[i];
        fb::Change change(entity, world.dirty[entity]);
        self.tables.push_back(build_delta(self.builder, world.sources[entity], change));
        world.dirty[entity] = 0;
    }
    world.changed_count = 0;
    for (const fb::Unit *table : finish<verifies>(self)) {
        const fb::Change *change = table->change();
        store_delta(*plain_replica(&world, change->entity()), *table, change->mask());
    }
    return self.builder.GetSize();
}

/* The generated function adds the fields widest first, which needs no padding. */
[[gnu::flatten]] Offset<fb::Unit> build_whole(flatbuffers::FlatBufferBuilder &builder,
                                              const unit &from)
{
    auto s0 = builder.CreateString(from.s0), s1 = builder.CreateString(from.s1);
    fb::Pose pose(from.pose.x, from.pose.y, from.pose.z, from.pose.yaw);
    return fb::CreateUnit(builder, nullptr, from.i0, from.i1, from.i2, from.h0, from.b0, from.b1,
                          from.f0, s0, from.i3, from.i4, from.h1, from.h2, from.b2, from.q0,
                          from.i5, from.i6, from.h3, from.b3, from.f1, s1, from.i7, from.i8,
                          from.i9, from.i10, from.i11, from.h4, from.h5, from.b4, from.b5, from.f2,
                          from.f3, from.q1, &pose);
}

[[gnu::flatten]] void store_whole(unit &to, const fb::Unit &table)
{
    const fb::Pose *pose = table.pose();
    UNIT_NUMBERS(STORE_NUMBER)
    UNIT_TEXTS(STORE_TEXT)
    to.pose = {pose->x(), pose->y(), pose->z(), pose->yaw()};
}

template <bool verifies> size_t send_snapshot(void *state)
{
    peer &self = *static_cast<peer *>(state);
    self.builder.Clear();
    self.tables.clear();
    for (uint32_t i = 0; i < self.world->count; i++)
        self.tables.push_back(build_whole(self.builder, self.world->sources[i]));
    uint32_t entity = 0;
    for (const fb::Unit *table : finish<verifies>(self))
        store_whole(*plain_replica(self.world, entity++), *table);
    return self.builder.GetSize();
}

template <bool verifies> constexpr serializer named(const char *name) noexcept
{
    return {name,        create, destroy, write_all, send_delta<verifies>, send_snapshot<verifies>,
            read_replica};
}

} // namespace

const serializer flatbuffers_serializer = named<false>("flatbuffers");
const serializer verified_flatbuffers_serializer = named<true>("flatbuffers_verified");
