/* A table-driven checksum that does nothing else, or else as one macro says: READ="cycle" or
 * READ="instret" reads that counter for each word, and PERIOD has a timer interrupt. RV32 only. */
#include "rt.h"

#define FINISHER ((volatile u32 *)0x00100000)
#define MTIMECMP ((volatile u32 *)0x02004000)

static u32 table[256], message[1024];

#ifdef PERIOD
static volatile u32 ticks;

static __attribute__((interrupt, aligned(256))) void tick(void)
{
    MTIMECMP[0] += PERIOD;
    ticks++;
}
#endif

static u32 bench(void)
{
    u32 seed = 5, crc = 0, read = 0;
    for (int i = 0; i < 256; i++)
        table[i] = next_random(&seed);
    for (int i = 0; i < 1024; i++)
        message[i] = next_random(&seed);
    __asm__ volatile("csrw mcountinhibit, zero");
#ifdef PERIOD
    MTIMECMP[1] = 0;
    MTIMECMP[0] = 20000;
    __asm__ volatile("csrw mtvec, %0; csrs mie, %1; csrsi mstatus, 8" : : "r"(tick), "r"(0x80));
#endif
    for (int round = 0; round < 20000; round++)
        for (int i = 0; i < 1024; i++) {
            crc = mix(crc, table[message[i] & 255]) + (message[i] >> 8);
#ifdef READ
            __asm__ volatile("csrr %0, m" READ : "=r"(read));
#endif
        }
#ifdef PERIOD
    /* The handler would get the call to exit. */
    __asm__ volatile("" : : "r"(crc));
    *FINISHER = ticks > 0 ? 0x5555 : 0x13333;
#endif
    return crc + !read;
}
