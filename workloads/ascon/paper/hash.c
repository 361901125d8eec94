/* The hashes and XOFs. */
#include "permutation.h"

static inline __attribute__((always_inline)) void absorb(state_t *s, const uint8_t *in,
                                                         length_t length) {
    while (length >= RATE) {
        s->x[0] ^= load_bytes(in, 8);
        p_block(s);
        in += RATE;
        length -= RATE;
    }
    s->x[0] ^= load_bytes(in, length);
    s->x[0] ^= padding(length);
    p12(s);
}

void ascon_hash(uint8_t *digest, const uint8_t *message, length_t length CUSTOMIZATION) {
    state_t s = {{IV, 0, 0, 0, 0}};
    p12(&s);
#ifdef ASCON_cxof128
    s.x[0] ^= 8 * customization_length;
    p12(&s);
    absorb(&s, customization, customization_length);
#endif
    absorb(&s, message, length);

    length = DIGEST_BYTES;
    while (length > RATE) {
        store_bytes(digest, s.x[0], 8);
        p_block(&s);
        digest += RATE;
        length -= RATE;
    }
    store_bytes(digest, s.x[0], length);
}
