/* The simulator's own reading of values, from what schema.h says of how they lie in memory. */
#ifndef ENT_SIM_VALUES_H
#define ENT_SIM_VALUES_H

#include <entdef/sim.h>

#define SIM_COUNT_OF(array) ((uint32_t)(sizeof(array) / sizeof(array)[0]))

typedef struct sim_value {
    const ent_type *type;
    const void *at;
} sim_value;

/* A bijection that scatters its input. */
static inline uint64_t sim_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline bool sim_has_parts(const ent_type *type)
{
    return type->kind >= ENT_KIND_ARRAY;
}

static inline bool sim_is_string(const ent_type *type)
{
    return type->kind == ENT_KIND_STR || type->kind == ENT_KIND_BYTES;
}

/* An integer, a float or a vector. */
static inline bool sim_is_number(const ent_type *type)
{
    return (type->kind >= ENT_KIND_I8 && type->kind <= ENT_KIND_F64) ||
           type->kind == ENT_KIND_VECTOR;
}

static inline bool sim_is_float(const ent_type *type)
{
    return type->scalar == ENT_KIND_F32 || type->scalar == ENT_KIND_F64;
}

static inline bool sim_is_signed(const ent_type *type)
{
    return type->scalar >= ENT_KIND_I8 && type->scalar <= ENT_KIND_I64;
}

static inline uint32_t sim_lane_count(const ent_type *type)
{
    return type->kind == ENT_KIND_VECTOR ? type->count : 1;
}

/* An optional's or a variant's; zero for anything else. */
uint32_t ent_sim_arm(sim_value value);
uint32_t ent_sim_part_count(sim_value value);
sim_value ent_sim_part(sim_value value, uint32_t index);
/* The content of any text or bytes. */
ent_bytes ent_sim_string(sim_value value);

/* An integer, bool, enum or ref; a signed one is extended. */
uint64_t ent_sim_integer(sim_value value);
void ent_sim_store_integer(const ent_type *type, void *at, uint64_t bits);
/* The least and greatest that an integer type allows, as ent_sim_integer gives them. */
void ent_sim_integer_range(const ent_type *type, uint64_t *least, uint64_t *greatest);
double ent_sim_lane(sim_value value, uint32_t lane);
/* Stores the nearest that the type allows. An integer must not be given NaN. */
void ent_sim_store_lane(const ent_type *type, void *at, uint32_t lane, double number);

/* Room for any number or vector. */
typedef union sim_number {
    uint64_t integer;
    double wide;
    float lanes[16];
} sim_number;

/* A value without parts as clients must get it: itself, or a rounded copy in `room`. */
sim_value ent_sim_round(sim_value value, sim_number *room);

typedef struct sim_digest {
    uint64_t hash;
    uint64_t bytes; /* that went into it */
} sim_digest;

void ent_sim_digest_bytes(sim_digest *digest, const void *bytes, size_t size);
/* Equal for equal values, floats bit for bit. With `rounds`, of the value as clients must get it.
 */
sim_digest ent_sim_digest(sim_value value, bool rounds);

/* Finds where the two first differ; adds that place to `report->property`, and writes what each
 * holds there. `expected.at` may be NULL, if it is no longer known. */
void ent_sim_explain(ent_sim_report *report, sim_value expected, bool rounds, const void *found);

#endif
