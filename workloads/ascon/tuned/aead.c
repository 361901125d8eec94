/* Ascon-128, Ascon-128a, Ascon-80pq and Ascon-AEAD128. */
#include "sponge.h"

#define KEY_WORDS (KEY_BYTES / 4)

typedef struct {
    uint32_t words[KEY_WORDS];
} key_t;

/* Words `index` and `index + 1` of the key, with zeros before and after it. */
INLINE lane_t key_lane(const key_t *k, int index) {
    return to_lane((words_t){index >= 0 && index < KEY_WORDS ? k->words[index] : 0,
                             index >= -1 && index + 1 < KEY_WORDS ? k->words[index + 1] : 0});
}

/* XORs the key into the state, from byte `offset` on. */
INLINE void add_key(state_t *s, const key_t *k, int offset) {
    UNROLLED for (int i = 0; i < 5; i++) add(s, i, key_lane(k, 2 * i - offset / 4));
}

/* Everything before the text: the key, the nonce and the associated data. */
INLINE void initialize(state_t *s, key_t *k, const uint8_t *ad, length_t ad_length,
                       const uint8_t *nonce, const uint8_t *key) {
    UNROLLED for (int i = 0; i < KEY_WORDS; i++) k->words[i] = load_word(key + 4 * i);
    *s = (state_t){{constant_lane(IV), [3] = load_lane(nonce), load_lane(nonce + 8)}};
    add_key(s, k, 24 - KEY_BYTES);
    permute(s, 12);
    add_key(s, k, 40 - KEY_BYTES);
    if (ad_length) {
        absorb(s, ad, ad_length);
        permute(s, BLOCK_ROUNDS);
    }
    add(s, 4, constant_lane(SEPARATOR));
}

/* Leaves the tag in lanes 3 and 4. */
INLINE void finalize(state_t *s, const key_t *k) {
    add_key(s, k, RATE);
    permute_last(s, 3, 2);
    add_key(s, k, 40 - KEY_BYTES);
}

/* out = in ^ the rate, for fewer than RATE bytes. */
INLINE void xor_short(const state_t *s, uint8_t *out, const uint8_t *in, uint32_t length) {
    if (length == 0) return;
    lane_t lane = s->x[0];
    if (RATE == 16 && length >= 8) {
        store_lane(out, xor(lane, load_lane(in)));
        lane = s->x[1];
        in += 8, out += 8, length -= 8;
    }
    words_t stream = to_words(lane);
    if (length >= 4) {
        store_word(out, load_word(in) ^ stream.first);
        stream.first = stream.second;
        in += 4, out += 4, length -= 4;
    }
    for (; length; length--, stream.first >>= 8) *out++ = *in++ ^ (uint8_t)stream.first;
}

/* The tag follows the text, so it may be misaligned; then it passes through an aligned buffer. */
INLINE void copy_tag(uint8_t *to, const uint8_t *from) {
    _Pragma("GCC unroll 4") for (int i = 0; i < TAG_BYTES; i++) to[i] = from[i];
}

void ascon_encrypt(uint8_t *out, const uint8_t *in, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key) {
    state_t s;
    key_t k;
    initialize(&s, &k, ad, ad_length, nonce, key);

    for (const uint8_t *end = in + (length & -RATE); in != end; in += RATE, out += RATE) {
        EACH_RATE_LANE(i) add(&s, i, load_lane(in + 8 * i));
        permute_begin(&s, BLOCK_ROUNDS);
        EACH_RATE_LANE(i) store_lane(out + 8 * i, s.x[i]);
        permute_end(&s, BLOCK_ROUNDS);
    }
    length %= RATE;
    xor_short(&s, out, in, length);
    absorb_short(&s, 0, in, length, PADDING);
    finalize(&s, &k);

    _Alignas(4) uint8_t buffer[TAG_BYTES];
    uint8_t *tag = length % 4 ? buffer : out + length;
    store_lane(tag, s.x[3]);
    store_lane(tag + 8, s.x[4]);
    if (length % 4) copy_tag(out + length, buffer);
}

bool ascon_decrypt(uint8_t *out, const uint8_t *in, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key) {
    state_t s;
    key_t k;
    initialize(&s, &k, ad, ad_length, nonce, key);

    for (const uint8_t *end = in + (length & -RATE); in != end; in += RATE, out += RATE) {
        lane_t text[RATE_LANES];
        EACH_RATE_LANE(i) {
            lane_t ciphertext = load_lane(in + 8 * i);
            text[i] = xor(s.x[i], ciphertext);
            s.x[i] = ciphertext;
        }
        permute_begin(&s, BLOCK_ROUNDS);
        EACH_RATE_LANE(i) store_lane(out + 8 * i, text[i]);
        permute_end(&s, BLOCK_ROUNDS);
    }
    length %= RATE;
    xor_short(&s, out, in, length);
    absorb_short(&s, 0, out, length, PADDING);
    finalize(&s, &k);

    _Alignas(4) uint8_t buffer[TAG_BYTES];
    const uint8_t *tag = in + length;
    if (length % 4) {
        copy_tag(buffer, tag);
        tag = buffer;
    }
    lane_t first = xor(s.x[3], load_lane(tag)), second = xor(s.x[4], load_lane(tag + 8));
    return (first.high | first.low | second.high | second.low) == 0;
}
