/* Reads records of moves, and keeps the tracks that they are forecast from. */
#ifndef ENT_MOVE_DECODER_H
#define ENT_MOVE_DECODER_H

#include "bundle_decoder.h"

/* After the record's code. */
void ent_read_moves(ent_bundle_decoder *decoder, ent_reader *in);
/* Follows the view's events, once they are committed. */
void ent_tracks_follow(ent_bundle_decoder *decoder);

#endif
