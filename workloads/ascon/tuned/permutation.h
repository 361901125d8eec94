/* The permutation, on a state that never leaves the registers.
 *
 * A permutation is `permute_begin` and then `permute_end`, with the same number of rounds. Between
 * them the state may be read, with its old value, but not changed. That is the place for loads and
 * stores: chimera-cr runs in the background, and hides them. */
#ifndef PERMUTATION_H
#define PERMUTATION_H

#include "lane.h"

typedef struct {
    lane_t x[5];
} state_t;

#ifdef VARIANT_cr_tuned
#include "cr.h"

INLINE void permute_begin(state_t *s, int rounds) {
    UNROLLED for (int i = 0; i < 5; i++) cr_load(s->x[i].low, s->x[i].high, 2 * i);
    cr_perm(0, rounds);
}

/* Reads back only `count` lanes, from `first` on. The first read stalls until the unit is done. */
INLINE void permute_end_lanes(state_t *s, int rounds, int first, int count) {
    (void)rounds;
    UNROLLED for (int i = first; i < first + count; i++) {
        s->x[i].low = cr_read(2 * i);
        s->x[i].high = cr_read(2 * i + 1);
    }
}

/* Keeps the compiler from moving the work on `x` past the next `permute_end`. */
INLINE lane_t computed_here(lane_t x) {
    __asm__ volatile("" : "+r"(x.high), "+r"(x.low));
    return x;
}

#else

INLINE void permute_begin(state_t *s, int rounds) { (void)s, (void)rounds; }

/* The registers are those that ascon-regfile fixes. permutation.S uses the same ones. */
INLINE void permute_end_lanes(state_t *s, int rounds, int first, int count) {
    (void)first, (void)count;
    register uint32_t h0 __asm__("a2") = s->x[0].high, l0 __asm__("a3") = s->x[0].low;
    register uint32_t h1 __asm__("a4") = s->x[1].high, l1 __asm__("a5") = s->x[1].low;
    register uint32_t h2 __asm__("a6") = s->x[2].high, l2 __asm__("a7") = s->x[2].low;
    register uint32_t h3 __asm__("t3") = s->x[3].high, l3 __asm__("t4") = s->x[3].low;
    register uint32_t h4 __asm__("t5") = s->x[4].high, l4 __asm__("t6") = s->x[4].low;
#define STATE                                                                                      \
    "+r"(h0), "+r"(l0), "+r"(h1), "+r"(l1), "+r"(h2), "+r"(l2), "+r"(h3), "+r"(l3), "+r"(h4), "+r"(l4)
#ifdef VARIANT_regfile
#ifdef LANES_ARE_REVERSED
    const int order = -0x800;
#else
    const int order = 0;
#endif
    /* One round an instruction. The immediate is its constant, with bit 11 set to reverse bytes. */
    __asm__ volatile(".set .Lround, 12 - %[rounds]\n"
                     ".rept %[rounds]\n"
                     ".insn i 0x0b, 3, x0, x0, %[order] + 0xf0 - 15 * .Lround\n"
                     ".set .Lround, .Lround + 1\n"
                     ".endr"
                     : STATE
                     : [rounds] "i"(rounds), [order] "i"(order));
#else
    __asm__ volatile("jal ascon_p%[rounds]" : STATE : [rounds] "i"(rounds) : "ra", "a0", "a1", "t0", "t1");
#endif
    *s = (state_t){{{h0, l0}, {h1, l1}, {h2, l2}, {h3, l3}, {h4, l4}}};
}

#endif

INLINE void permute_end(state_t *s, int rounds) { permute_end_lanes(s, rounds, 0, 5); }

INLINE void permute(state_t *s, int rounds) {
    permute_begin(s, rounds);
    permute_end(s, rounds);
}

/* The last permutation, after which only `count` lanes from `first` on are used. */
INLINE void permute_last(state_t *s, int first, int count) {
    permute_begin(s, 12);
    permute_end_lanes(s, 12, first, count);
}

#endif
