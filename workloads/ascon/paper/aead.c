/* Ascon-128, Ascon-128a, Ascon-80pq and Ascon-AEAD128. */
#include "permutation.h"

/* The key as it lies in the initial state. `top` is its first four bytes in Ascon-80pq, or zero. */
typedef struct {
    uint64_t top, high, low;
} key_t;

static inline key_t load_key(const uint8_t *key) {
    return (key_t){load_bytes(key, KEY_BYTES - 16) >> 32, load_bytes(key + KEY_BYTES - 16, 8),
                   load_bytes(key + KEY_BYTES - 8, 8)};
}

static inline void initialize(state_t *s, key_t k, const uint8_t *nonce) {
    *s = (state_t){{IV | k.top, k.high, k.low, load_bytes(nonce, 8), load_bytes(nonce + 8, 8)}};
    p12(s);
    s->x[2] ^= k.top;
    s->x[3] ^= k.high;
    s->x[4] ^= k.low;
}

static inline void absorb_ad(state_t *s, const uint8_t *ad, length_t length) {
    if (length) {
        while (length >= RATE) {
            s->x[0] ^= load_bytes(ad, 8);
            if (RATE == 16) s->x[1] ^= load_bytes(ad + 8, 8);
            p_block(s);
            ad += RATE;
            length -= RATE;
        }
        if (RATE == 16 && length >= 8) {
            s->x[0] ^= load_bytes(ad, 8);
            s->x[1] ^= load_bytes(ad + 8, length - 8) ^ padding(length - 8);
        } else {
            s->x[0] ^= load_bytes(ad, length) ^ padding(length);
        }
        p_block(s);
    }
    s->x[4] ^= SEPARATOR;
}

static inline void finalize(state_t *s, key_t k, uint8_t *tag) {
    if (KEY_BYTES == 20) {
        s->x[1] ^= k.top << 32 | k.high >> 32;
        s->x[2] ^= k.high << 32 | k.low >> 32;
        s->x[3] ^= k.low << 32;
    } else {
        s->x[RATE / 8] ^= k.high;
        s->x[RATE / 8 + 1] ^= k.low;
    }
    p12(s);
    s->x[3] ^= k.high;
    s->x[4] ^= k.low;
    store_bytes(tag, s->x[3], 8);
    store_bytes(tag + 8, s->x[4], 8);
}

static inline void encrypt_word(uint64_t *x, uint8_t *out, const uint8_t *in, int count) {
    *x ^= load_bytes(in, count);
    store_bytes(out, *x, count);
    if (count < 8) *x ^= padding(count);
}

static inline void decrypt_word(uint64_t *x, uint8_t *out, const uint8_t *in, int count) {
    uint64_t word = load_bytes(in, count);
    store_bytes(out, *x ^ word, count);
    *x = count < 8 ? (clear_bytes(*x, count) | word) ^ padding(count) : word;
}

/* Passes the text through the state with `step`, and leaves `out` and `in` at the tag. */
#define PROCESS_TEXT(step, s, out, in, length)                                                     \
    do {                                                                                           \
        while (length >= RATE) {                                                                   \
            step(&s.x[0], out, in, 8);                                                             \
            if (RATE == 16) step(&s.x[1], out + 8, in + 8, 8);                                     \
            p_block(&s);                                                                           \
            in += RATE, out += RATE, length -= RATE;                                               \
        }                                                                                          \
        if (RATE == 16 && length >= 8) {                                                           \
            step(&s.x[0], out, in, 8);                                                             \
            step(&s.x[1], out + 8, in + 8, length - 8);                                            \
        } else {                                                                                   \
            step(&s.x[0], out, in, length);                                                        \
        }                                                                                          \
        in += length, out += length;                                                               \
    } while (0)

void ascon_encrypt(uint8_t *ciphertext, const uint8_t *message, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key) {
    const key_t k = load_key(key);
    state_t s;
    initialize(&s, k, nonce);
    absorb_ad(&s, ad, ad_length);
    PROCESS_TEXT(encrypt_word, s, ciphertext, message, length);
    finalize(&s, k, ciphertext);
}

bool ascon_decrypt(uint8_t *plaintext, const uint8_t *ciphertext, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key) {
    const key_t k = load_key(key);
    state_t s;
    uint8_t tag[TAG_BYTES];
    initialize(&s, k, nonce);
    absorb_ad(&s, ad, ad_length);
    PROCESS_TEXT(decrypt_word, s, plaintext, ciphertext, length);
    finalize(&s, k, tag);

    int difference = 0;
    for (int i = 0; i < TAG_BYTES; i++) difference |= ciphertext[i] ^ tag[i];
    return difference == 0;
}
