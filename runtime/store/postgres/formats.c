/* Cells to and from PostgreSQL's binary formats, in which every bit of a double survives. */
#include "session.h"

#include <stdckdint.h>

/* The ids of built-in types never change. */
enum {
    TYPE_BYTEA = 17,
    TYPE_INT8 = 20,
    TYPE_INT4 = 23,
    TYPE_TEXT = 25,
    TYPE_FLOAT8 = 701,
    TYPE_NUMERIC = 1700
};

enum {
    FORMAT_BINARY = 1,
    /* A server hangs up on a message of 1 GiB. */
    MAX_ROW_BYTES = 1000000000,
    NUMERIC_BASE = 10000,
    NUMERIC_HEAD_BYTES = 8,
    NUMERIC_DIGITS = 5, /* of a u64 */
    LIST_HEAD_BYTES = 20
};

static const Oid types_by_kind[ENT_CELL_KIND_COUNT] = {TYPE_INT8, TYPE_NUMERIC, TYPE_FLOAT8,
                                                       TYPE_TEXT, TYPE_BYTEA};
static const Oid list_types_by_kind[ENT_CELL_KIND_COUNT] = {1016, 1231, 1022, 1009, 1001};

static bool is_string(const ent_cell *cell)
{
    return cell->state == ENT_CELL_PRESENT &&
           (cell->kind == ENT_CELL_TEXT || cell->kind == ENT_CELL_BYTES);
}

static uint64_t size_of(const ent_cell *cell)
{
    if (cell->state == ENT_CELL_PRESENT)
        return is_string(cell)                   ? cell->size
               : cell->kind == ENT_CELL_UNSIGNED ? NUMERIC_HEAD_BYTES + 2 * NUMERIC_DIGITS
                                                 : 8;
    uint64_t size = cell->state == ENT_CELL_LIST ? LIST_HEAD_BYTES : 0;
    for (uint32_t i = 0; cell->state == ENT_CELL_LIST && i < cell->size; i++)
        size += 4 + size_of((const ent_cell *)cell->data + i);
    return size;
}

static uint8_t *store_big_endian(uint8_t *at, uint64_t number, uint32_t size)
{
    for (uint32_t i = size; i--; number >>= 8)
        at[i] = (uint8_t)number;
    return at + size;
}

/* See read_numeric. The server drops the zeros at each end. */
static uint8_t *write_numeric(uint8_t *at, uint64_t number)
{
    at = store_big_endian(at, (uint64_t)NUMERIC_DIGITS << 48 | (uint64_t)(NUMERIC_DIGITS - 1) << 32,
                          NUMERIC_HEAD_BYTES);
    for (size_t i = NUMERIC_DIGITS; i--; number /= NUMERIC_BASE)
        store_big_endian(at + 2 * i, number % NUMERIC_BASE, 2);
    return at + (size_t)2 * NUMERIC_DIGITS;
}

/* A list is its count of dimensions, its flags, its items' type, its length and its first index,
 * and then each item after its size. */
static uint8_t *write_cell(uint8_t *at, const ent_cell *cell)
{
    if (is_string(cell))
        return cell->size ? (uint8_t *)memcpy(at, cell->data, cell->size) + cell->size : at;
    if (cell->state == ENT_CELL_PRESENT)
        return cell->kind == ENT_CELL_UNSIGNED ? write_numeric(at, cell->number.u)
                                               : store_big_endian(at, cell->number.u, 8);
    const uint32_t head[] = {1, 0, types_by_kind[cell->kind], cell->size, 1};
    for (size_t i = 0; i < sizeof head / sizeof *head; i++)
        at = store_big_endian(at, head[i], 4);
    const ent_cell *items = cell->data;
    for (uint32_t i = 0; i < cell->size; i++)
        at = write_cell(store_big_endian(at, size_of(&items[i]), 4), &items[i]);
    return at;
}

ent_status ent_pg_bind(ent_pg_session *self, const ent_sql_query *query, ent_store_error *error)
{
    ent_pg_parameters *bound = &self->parameters;
    uint64_t row_bytes = 0, own_bytes = 1;
    bound->count = (int)query->parameter_count;
    for (int i = 0; i < bound->count; i++) {
        uint64_t size = size_of(&query->parameters[i]);
        bound->sizes[i] = (int)(size & INT32_MAX);
        row_bytes += size;
        own_bytes += is_string(&query->parameters[i]) ? 0 : size;
    }
    if (row_bytes > MAX_ROW_BYTES)
        return ent_store_fail(error, ENT_ERR_LIMIT, "its row is over %d bytes", MAX_ROW_BYTES);
    if (!ENT_RESERVE(&self->heap, &bound->bytes, own_bytes))
        return ent_store_fail_memory(error);
    bound->total_bytes = row_bytes;
    uint8_t *at = bound->bytes.items;
    for (int i = 0; i < bound->count; i++) {
        const ent_cell *cell = &query->parameters[i];
        bound->types[i] =
            (cell->state == ENT_CELL_LIST ? list_types_by_kind : types_by_kind)[cell->kind];
        bound->formats[i] = FORMAT_BINARY;
        bound->values[i] = cell->state == ENT_CELL_NULL    ? nullptr
                           : is_string(cell) && cell->size ? cell->data
                                                           : (char *)at;
        if (cell->state != ENT_CELL_NULL && !is_string(cell))
            at = write_cell(at, cell);
    }
    return ENT_OK;
}

static uint64_t load_big_endian(const uint8_t *bytes, uint32_t size)
{
    uint64_t number = 0;
    for (uint32_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* In 16-bit words: the count of digits, the power of the first, the sign, the scale, the digits.
 * Zeros at the end are left out. */
static bool read_numeric(const uint8_t *bytes, uint32_t size, uint64_t *number)
{
    if (size < NUMERIC_HEAD_BYTES)
        return false;
    int count = (int)load_big_endian(bytes, 2), power = (int16_t)load_big_endian(bytes + 2, 2);
    bool is_positive = load_big_endian(bytes + 4, 2) == 0;
    if (!is_positive || count > power + 1 || size != NUMERIC_HEAD_BYTES + 2 * (uint32_t)count)
        return false;
    *number = 0;
    bytes += NUMERIC_HEAD_BYTES;
    for (int i = 0; i <= power; i++) {
        uint64_t digit = i < count ? load_big_endian(bytes + 2 * (size_t)i, 2) : 0;
        if (ckd_mul(number, *number, (uint64_t)NUMERIC_BASE) || ckd_add(number, *number, digit))
            return false;
    }
    return true;
}

static bool read_value(Oid type, const uint8_t *bytes, uint32_t size, ent_cell *cell)
{
    if (type == TYPE_INT4 && cell->kind == ENT_CELL_INTEGER) {
        cell->number.i = (int32_t)load_big_endian(bytes, size);
        return true;
    }
    if (type != types_by_kind[cell->kind])
        return false;
    if (type == TYPE_NUMERIC)
        return read_numeric(bytes, size, &cell->number.u);
    if (type == TYPE_TEXT || type == TYPE_BYTEA) {
        cell->data = bytes;
        cell->size = size;
    } else {
        cell->number.u = load_big_endian(bytes, size);
    }
    return true;
}

void ent_pg_read_cell(const PGresult *result, int row, int column, ent_cell *cell)
{
    const uint8_t *bytes = (const uint8_t *)PQgetvalue(result, row, column);
    uint32_t size = (uint32_t)PQgetlength(result, row, column);
    cell->state = PQgetisnull(result, row, column)                         ? ENT_CELL_NULL
                  : read_value(PQftype(result, column), bytes, size, cell) ? ENT_CELL_PRESENT
                                                                           : ENT_CELL_INVALID;
}
