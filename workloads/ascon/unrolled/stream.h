/* The two interfaces of unrolled-ascon. A beat is given as the words that `lw` reads. */
#ifndef STREAM_H
#define STREAM_H

#include "words.h"

enum { LOAD, AD, TEXT, LAST_TEXT };

/* Where the tag beat is among the output words. */
#define TAG_WORD 4

#ifdef VARIANT_unrolled_mmio

typedef struct {
    uint32_t send[4], next_tag, next_to_last_word, first_lane[2], output[6], ciphertext_bytes;
} unit_t;

#define UNIT ((volatile unit_t *)0x41000000)

INLINE void stage(uint32_t first, uint32_t second) {
    UNIT->first_lane[0] = first;
    UNIT->first_lane[1] = second;
}

INLINE void send(int beat, uint32_t first, uint32_t second) {
    UNIT->next_to_last_word = first;
    UNIT->send[beat] = second;
}

INLINE void next_tag(void) { UNIT->next_tag = 0; }
INLINE void set_ciphertext_bytes(uint32_t count) { UNIT->ciphertext_bytes = count; }
INLINE uint32_t get(int word) { return UNIT->output[word]; }

#else

INLINE void stage(uint32_t first, uint32_t second) {
    __asm__ volatile(".insn r 0x2b, 5, 5, x0, %z0, %z1" ::"rJ"(first), "rJ"(second));
}

INLINE void send(int beat, uint32_t first, uint32_t second) {
    __asm__ volatile(".insn r 0x2b, 5, %0, x0, %z1, %z2" ::"i"(beat), "rJ"(first), "rJ"(second));
}

INLINE void next_tag(void) { __asm__ volatile(".insn r 0x2b, 5, 4, x0, x0, x0"); }

INLINE void set_ciphertext_bytes(uint32_t count) {
    __asm__ volatile(".insn r 0x2b, 5, 6, x0, %z0, x0" ::"rJ"(count));
}

INLINE uint32_t get(int word) {
    uint32_t value;
    __asm__ volatile(".insn r 0x2b, 5, 8 + %1, %0, x0, x0" : "=r"(value) : "i"(word));
    return value;
}

#endif
#endif
