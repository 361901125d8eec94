// A port of CoreMark as a program of the RTL corpus, whose start-up code times all of `bench`.
#include "coremark.h"
#include "platform.h"

#ifndef PUT
#define PUT(character) (*(volatile char *)UART = character)
#endif

// The seeds of a performance run, and the number of iterations.
volatile ee_s32 seed1_volatile = 0, seed2_volatile = 0, seed3_volatile = 0x66;
volatile ee_s32 seed4_volatile = ITERATIONS, seed5_volatile = 0;
ee_u32 default_num_contexts = 1;

void portable_init(core_portable *port, int *argc, char *argv[]) {}
void portable_fini(core_portable *port) {}
void start_time(void) {}
void stop_time(void) {}
CORE_TICKS get_time(void) { return 0; }
secs_ret time_in_secs(CORE_TICKS ticks) { return ticks; }

// The bare format is enough to tell whether CoreMark found its checksums right.
int ee_printf(const char *format, ...) {
    while (*format) PUT(*format++);
    return 0;
}

int main(void);
int bench(void) { return main(); }
