/* A small C library, the same on every family. The linker keeps only what a program uses. */
#include <stdint.h>

/* A program's own definition takes the place of ours. */
#define WEAK __attribute__((weak))

#ifdef __riscv
enum { READ = 63, WRITE = 64, EXIT = 93 };

/* HTIF, since `ecall` would go to the program's own trap handler if it had one. */
WEAK volatile uint64_t tohost, fromhost;

static long call_host(long number, long first, const void *second, long third) {
    static volatile uint32_t block[16] __attribute__((aligned(8)));
    block[0] = number, block[1] = 0, block[2] = first;
    block[4] = (uintptr_t)second, block[6] = third;
    __asm__ volatile("" ::: "memory");
    *(volatile uint32_t *)&tohost = (uintptr_t)block;
    __asm__ volatile("" ::: "memory");
    return block[0];
}
#else
enum { READ = 4003, WRITE = 4004, EXIT = 4001 };

static long call_host(long number, long first, const void *second, long third) {
    register long v0 __asm__("$2") = number, a0 __asm__("$4") = first, a2 __asm__("$6") = third;
    register const void *a1 __asm__("$5") = second;
    __asm__ volatile("syscall" : "+r"(v0) : "r"(a0), "r"(a1), "r"(a2) : "$3", "$7", "memory");
    return v0;
}

#include "integers.c"
#include "floats.c"
#endif

#include "stdio.c"
#include "stdlib.c"
#include "string.c"
