/* Cells to and from PostgreSQL's binary formats, in which every bit of a double survives. */
#include "session.h"

#include <inttypes.h>
#include <stdio.h>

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
    FORMAT_TEXT,
    FORMAT_BINARY
};

enum {
    /* A server hangs up on a message of 1 GiB. */
    MAX_ROW_BYTES = 1000000000,
    NUMERIC_BASE = 10000,
    NUMERIC_HEAD_BYTES = 8
};

static const Oid types_by_kind[ENT_CELL_KIND_COUNT] = {TYPE_INT8, TYPE_NUMERIC, TYPE_FLOAT8,
                                                       TYPE_TEXT, TYPE_BYTEA};

static void bind_cell(ent_pg_parameters *parameters, int index, const ent_cell *cell)
{
    char *number = parameters->numbers[index];
    parameters->types[index] = types_by_kind[cell->kind];
    parameters->formats[index] = FORMAT_BINARY;
    parameters->values[index] = number;
    parameters->sizes[index] = 0;
    if (cell->state != ENT_CELL_PRESENT) {
        parameters->values[index] = NULL;
    } else if (cell->kind == ENT_CELL_TEXT || cell->kind == ENT_CELL_BYTES) {
        parameters->values[index] = cell->size ? cell->data : "";
        parameters->sizes[index] = (int)cell->size;
    } else if (cell->kind == ENT_CELL_UNSIGNED) {
        parameters->formats[index] = FORMAT_TEXT;
        snprintf(number, ENT_PG_NUMBER_BYTES, "%" PRIu64, cell->number.u);
    } else {
        parameters->sizes[index] = 8;
        for (int i = 0; i < 8; i++)
            ((uint8_t *)number)[i] = (uint8_t)(cell->number.u >> (56 - 8 * i));
    }
}

ent_status ent_pg_bind(ent_pg_parameters *parameters, const ent_sql_query *query,
                       ent_store_error *error)
{
    uint64_t row_bytes = 0;
    parameters->count = (int)query->parameter_count;
    for (int i = 0; i < parameters->count; i++) {
        bind_cell(parameters, i, &query->parameters[i]);
        row_bytes += (uint32_t)parameters->sizes[i];
    }
    if (row_bytes <= MAX_ROW_BYTES)
        return ENT_OK;
    return ent_store_fail(error, ENT_ERR_LIMIT, "its row is over %d bytes", MAX_ROW_BYTES);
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
        if (*number > (UINT64_MAX - digit) / NUMERIC_BASE)
            return false;
        *number = *number * NUMERIC_BASE + digit;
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
