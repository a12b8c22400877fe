/* Compares a replica with the server, by a path that shares no code with bundles: the server lists,
 * as text, what a client should hold, and the client checks each line. It works by reflection.
 *
 *     seen 17 = Wolf, level 1
 *     value 17 Health.hp = 28
 *     entities = 31
 */
#ifndef COMMON_COMPARE_H
#define COMMON_COMPARE_H

#include <entdef/entdef.h>

#include <stdio.h>

/* Lists what the owner of `viewer` may see from there, and returns the number of values.
 * Distance and keys decide. The witness is asked only where hysteresis allows two answers. */
size_t compare_list(FILE *list, const ent_entity *viewer, const ent_witness *witness, float radius,
                    float hysteresis);

/* Reads a list, writes each difference to `log` after `name`, and returns how many there were.
 * -1 if the list stops short of its end. */
int compare_check(FILE *list, const ent_replica *replica, const char *name, FILE *log);

#endif
