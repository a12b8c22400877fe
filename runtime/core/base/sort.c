/* Insertion sort for a few keys; otherwise a radix sort over the bytes in which they differ. */
#include "sort.h"

#include <string.h>

static void sort_few(uint64_t *keys, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        uint32_t place = i;
        for (; place && keys[place - 1] >> 32 > key >> 32; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

static void sort_by_byte(const uint64_t *from, uint64_t *to, uint32_t count, uint32_t shift)
{
    uint32_t starts[256] = {0};
    for (uint32_t i = 0; i < count; i++)
        starts[from[i] >> shift & 0xff]++;
    for (uint32_t byte = 0, total = 0; byte < 256; byte++) {
        total += starts[byte];
        starts[byte] = total - starts[byte];
    }
    for (uint32_t i = 0; i < count; i++)
        to[starts[from[i] >> shift & 0xff]++] = from[i];
}

void ent_sort(uint64_t *keys, uint64_t *scratch, uint32_t count)
{
    if (count <= 24) {
        sort_few(keys, count);
        return;
    }
    uint64_t differing = 0, *from = keys;
    for (uint32_t i = 1; i < count; i++)
        differing |= keys[i] ^ keys[0];
    for (uint32_t shift = 32; shift < 64; shift += 8) {
        uint64_t *to = from == keys ? scratch : keys;
        if (differing >> shift & 0xff) {
            sort_by_byte(from, to, count, shift);
            from = to;
        }
    }
    if (from != keys)
        memcpy(keys, from, count * sizeof *keys);
}
