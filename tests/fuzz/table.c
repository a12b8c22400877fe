/* The list of targets, which are in targets/. */
#include "fuzz.h"

extern const fuzz_target language_target, import_target, descriptor_target, lsp_target,
    scene_target, store_target, decode_target, patch_target, bundle_target, acknowledgement_target,
    handshake_target, call_target, capture_target, cluster_target, sheet_target, prefabs_target,
    websocket_target;

const fuzz_target *const fuzz_targets[] = {
    &language_target,   &import_target,
    &descriptor_target, &lsp_target,
    &scene_target,      &store_target,
    &decode_target,     &patch_target,
    &bundle_target,     &acknowledgement_target,
    &handshake_target,  &call_target,
    &capture_target,    &cluster_target,
    &sheet_target,      &prefabs_target,
    &websocket_target,  nullptr,
};
