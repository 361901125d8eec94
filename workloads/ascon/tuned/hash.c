/* The hashes and XOFs. */
#include "sponge.h"

/* p12 of (IV, 0, 0, 0, 0), which the specification gives for this purpose. */
static const uint64_t INITIAL_STATE[5] = {
#if defined(ASCON_hash)
    0xee9398aadb67f03d, 0x8bb21831c60f1002, 0xb48a92db98d5da62,
    0x43189921b8f8e3e8, 0x348fa5c9d525e140,
#elif defined(ASCON_hasha)
    0x01470194fc6528a6, 0x738ec38ac0adffa7, 0x2ec8e3296c76384c,
    0xd6f6a54d7f52377d, 0xa13c42a223be8d87,
#elif defined(ASCON_xof)
    0xb57e273b814cd416, 0x2b51042562ae2420, 0x66a3a7768ddf2218,
    0x5aad0a7a8153650c, 0x4f3e0e32539493b6,
#elif defined(ASCON_xofa)
    0x44906568b77b9832, 0xcd8d6cae53455532, 0xf7b5212756422129,
    0x246885e1de0d225b, 0xa8cb5ce33449973f,
#elif defined(ASCON_hash256)
    0x9b1e5494e934d681, 0x4bc3a01e333751d2, 0xae65396c6b34b81a,
    0x3c7fd4a4d56a4db3, 0x1a5c464906c5976d,
#elif defined(ASCON_xof128)
    0xda82ce768d9447eb, 0xcc7ce6c75f1ef969, 0xe7508fd780085631,
    0x0ee0ea53416b58cc, 0xe0547524db6f0bde,
#elif defined(ASCON_cxof128)
    0x675527c2a0e8de03, 0x43d12d7dc0377bbc, 0xe9901dec426e81b5,
    0x2ab14907720780b6, 0x8f3f1d02d432bc46,
#endif
};

INLINE void customize(state_t *s, const uint8_t *customization, length_t length) {
    add(s, 0, to_lane((words_t){8 * length, 0}));
    permute(s, 12);
    absorb(s, customization, length);
    permute(s, 12);
}

void ascon_hash(uint8_t *digest, const uint8_t *message, length_t length CUSTOMIZATION) {
    state_t s;
    UNROLLED for (int i = 0; i < 5; i++) s.x[i] = constant_lane(INITIAL_STATE[i]);
#ifdef ASCON_cxof128
    customize(&s, customization, customization_length);
#endif
    absorb(&s, message, length);
    permute(&s, 12);

    for (uint8_t *last = digest + DIGEST_BYTES - RATE; digest != last; digest += RATE) {
        permute_begin(&s, BLOCK_ROUNDS);
        store_lane(digest, s.x[0]);
        permute_end(&s, BLOCK_ROUNDS);
    }
    store_lane(digest, s.x[0]);
}
