/* A bare program with rotations, table look-ups and a jump table, for `discover` to speed up. */
#include <stdint.h>

volatile uint64_t tohost, fromhost;
static uint32_t table[64];
uint32_t stack[256];

__asm__(".globl _start\n_start: la sp, stack + 1024\nj run");

static uint32_t rotate(uint32_t x, int by) { return x << by | x >> (32 - by); }

void run(void) {
    uint32_t sum = 1;
    for (int i = 0; i < 64; i++) table[i] = sum = sum * 1664525 + 1013904223;
    for (uint32_t i = 0; i < 400; i++) {
        sum = rotate(sum, 7) ^ rotate(sum, 18) ^ i;
        sum += table[sum >> 9 & 63];
        switch (sum >> 20 & 7) {
            case 0: sum += 3; break;
            case 1: sum ^= i << 3; break;
            case 2: sum -= i; break;
            case 3: sum = ~sum; break;
            case 4: sum += sum >> 5; break;
            case 5: table[i & 63] = sum; break;
            case 6: sum |= 9; break;
            case 7: sum *= 5; break;
        }
    }
    for (int i = 0; i < 8; i++, sum <<= 4) *(volatile char *)0x10000000 = "0123456789abcdef"[sum >> 28];
    tohost = 1;
    for (;;) {}
}
