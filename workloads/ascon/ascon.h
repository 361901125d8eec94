/* Ascon v1.2 and NIST SP 800-232: the parameters of the algorithm that the build selects, and the
 * functions that each folder implements. Every buffer must be word-aligned, and none may overlap. */
#ifndef ASCON_H
#define ASCON_H

#include <stdbool.h>
#include <stdint.h>

/* RATE is the bytes in a block, and BLOCK_ROUNDS the rounds between two blocks. */
#if defined(ASCON_128)
#define IV 0x80400c0600000000ull
#define RATE 8
#define BLOCK_ROUNDS 6
#elif defined(ASCON_128a)
#define IV 0x80800c0800000000ull
#define RATE 16
#define BLOCK_ROUNDS 8
#elif defined(ASCON_80pq)
#define IV 0xa0400c0600000000ull
#define RATE 8
#define BLOCK_ROUNDS 6
#define KEY_BYTES 20
#elif defined(ASCON_hash)
#define IV 0x00400c0000000100ull
#define RATE 8
#define BLOCK_ROUNDS 12
#elif defined(ASCON_hasha)
#define IV 0x00400c0400000100ull
#define RATE 8
#define BLOCK_ROUNDS 8
#elif defined(ASCON_xof)
#define IV 0x00400c0000000000ull
#define RATE 8
#define BLOCK_ROUNDS 12
#elif defined(ASCON_xofa)
#define IV 0x00400c0400000000ull
#define RATE 8
#define BLOCK_ROUNDS 8
#elif defined(ASCON_mac)
#define IV 0x80808c0000000080ull
#define RATE 32
#define BLOCK_ROUNDS 12
#elif defined(ASCON_prf)
#define IV 0x80808c0000000000ull
#define RATE 32
#define BLOCK_ROUNDS 12
#elif defined(ASCON_prfshort)
#define IV 0x80004c8000000000ull
#define RATE 16
#define BLOCK_ROUNDS 12
#elif defined(ASCON_aead128)
#define SP_800_232
#define IV 0x00001000808c0001ull
#define RATE 16
#define BLOCK_ROUNDS 8
#elif defined(ASCON_hash256)
#define SP_800_232
#define IV 0x0000080100cc0002ull
#define RATE 8
#define BLOCK_ROUNDS 12
#elif defined(ASCON_xof128)
#define SP_800_232
#define IV 0x0000080000cc0003ull
#define RATE 8
#define BLOCK_ROUNDS 12
#define DIGEST_BYTES 64
#elif defined(ASCON_cxof128)
#define SP_800_232
#define IV 0x0000080000cc0004ull
#define RATE 8
#define BLOCK_ROUNDS 12
#define DIGEST_BYTES 64
#else
#error "select an algorithm, such as -DASCON_128"
#endif

/* The standard's words are little-endian, and those of v1.2 big-endian. PADDING is the byte after
 * an input. SEPARATOR is added to x4 between the associated data and the text. */
#ifdef SP_800_232
#define PADDING 0x01
#define SEPARATOR (1ull << 63)
#else
#define PADDING 0x80
#define SEPARATOR 1
#endif

#ifndef KEY_BYTES
#define KEY_BYTES 16
#endif
/* A masked program takes the key as this many XOR shares, back to back. */
#ifndef KEY_SHARES
#define KEY_SHARES 1
#endif
#define NONCE_BYTES 16
#define TAG_BYTES 16
#ifndef DIGEST_BYTES
#define DIGEST_BYTES 32
#endif

/* The paper's programs count in 64 bits, as the SUPERCOP interface does. */
#ifdef TUNED
typedef uint32_t length_t;
#else
typedef uint64_t length_t;
#endif

/* Writes `length` bytes of ciphertext and then the tag. */
void ascon_encrypt(uint8_t *ciphertext, const uint8_t *message, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key);

/* Reads `length` bytes of ciphertext and then the tag, and says whether the tag is right. */
bool ascon_decrypt(uint8_t *plaintext, const uint8_t *ciphertext, length_t length, const uint8_t *ad,
                   length_t ad_length, const uint8_t *nonce, const uint8_t *key);

/* CXOF128 takes two more arguments. The standard allows 256 bytes of customization. */
#ifdef ASCON_cxof128
#define CUSTOMIZATION , const uint8_t *customization, length_t customization_length
#else
#define CUSTOMIZATION
#endif

/* A hash or an XOF, with DIGEST_BYTES of output. */
void ascon_hash(uint8_t *digest, const uint8_t *message, length_t length CUSTOMIZATION);

/* Mac, Prf or PrfShort, with TAG_BYTES of output. PrfShort takes at most 16 bytes. */
void ascon_prf(uint8_t *tag, const uint8_t *message, length_t length, const uint8_t *key);

#endif
