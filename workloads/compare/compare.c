/* Checks a guess against a secret tag: the classic timing leak, and its cure. */
#include "workload.h"

#define TAG_BYTES 16

EXPORTED uint8_t tag[TAG_BYTES], guess[TAG_BYTES], equal;

__attribute__((noipa)) static int same_bytes(const uint8_t *a, const uint8_t *b, uint32_t length) {
#if EARLY_EXIT
    for (uint32_t i = 0; i < length; i++)
        if (a[i] != b[i]) return 0;
    return 1;
#else
    uint8_t difference = 0;
    for (uint32_t i = 0; i < length; i++) difference |= a[i] ^ b[i];
    return difference == 0;
#endif
}

int main(void) {
    MARK(measure_start);
    equal = same_bytes(tag, guess, TAG_BYTES);
    MARK(measure_end);
    return 0;
}
