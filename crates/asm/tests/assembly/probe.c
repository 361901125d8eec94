/* Calls each intrinsic of probe.isa, and exits with the number of the first wrong result. */
#include "probe.h"
#include "probe.h"

typedef __UINT32_TYPE__ word;

static volatile word three = 3;

__attribute__((noinline)) static word twice(word value) { return 2 * value; }

static int first_failure(void) {
    word cells[2] = {0, 0}, low, high, sum = 10, difference;
    if (p_mix(three, -8, p_mix(1, 4, 0)) != (3 ^ 0x500) - 8) return 1;
    if (p_keep(7, three, 0) != 7 || p_keep(7, three, 1) != 3) return 2;
    if (p_pick(three, 9, 0) != 3 || p_pick(three, 9, 1) != 9) return 3;
    word before = p_total();
    p_add(three);
    p_add(three);
    if (p_total() != before + 6 || *(volatile word *)PROBE_TOTAL_ADDRESS != 6) return 4;
    if (p_store(5, p_store(4, cells)) != (word)(cells + 2) || cells[0] != 4 || cells[1] != 5) return 5;
    p_fixed(twice(three), sum, difference);
    if (sum != 16 || difference != 4) return 6;
    p_wide(low, high, 0x80000001, twice(three));
    if (low != 6 || high != 3) return 7;
    if (p_small(PROBE_STAGES + PROBE_ON + PROBE_KIND_FAST) != 4) return 8;
    return 100;
}

#ifdef __riscv
#define NUMBER "a7"
#define STATUS "a0"
#define EXIT 93
#define CALL "ecall"
#else
#define NUMBER "$2"
#define STATUS "$4"
#define EXIT 4001
#define CALL "syscall"
#endif

void start(void) {
    int result = first_failure();
    register int number __asm__(NUMBER) = EXIT;
    register int status __asm__(STATUS) = result;
    __asm__ volatile(CALL : : "r"(number), "r"(status));
}
