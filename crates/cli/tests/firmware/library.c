/* Uses each part of the supplied C library. The host's own must print the same. */
#include <assert.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t state;

__attribute__((constructor)) static void seed(void) { state = 88172645463325252u; }

static uint64_t next(void) {
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    return state;
}

static int ascending(const void *a, const void *b) { return *(int *)a - *(int *)b; }

static void formats(void) {
    printf("[%d|%5d|%-5d|%05d|%+d|% d|%.3d|%8.3d|%.0d]\n", INT_MIN, 42, 42, -42, 7, 7, 5, -5, 0);
    printf("[%x|%#X|%#o|%#x|%hhd|%hu|%zu|%*d|%-*d]\n", 0xbeefu, 0xbeefu, 8, 0, 200, 70000, sizeof(int),
           4, 1, -4, 2);
    printf("[%c|%3c|%s|%8s|%-8s|%.2s|%.*s|%%]\n", 'a', 'b', "text", "text", "text", "text", 3, "text");
    printf("[%f|%.0f|%.0f|%#.0f|%8.2f|%-8.1f|%+08.3f|%.2f|%f]\n", 3.14159265, 0.5, 1.5, 2.0, 99.999,
           -0.25, 0.0625, 0.005, 0.0);
    printf("[%.1f|%.30f|%5f]\n", 1.7976931348623157e308, 1e-20, __builtin_inf());
    char text[8];
    int length = snprintf(text, sizeof text, "%s%" PRIu32, "abcde", UINT32_MAX);
    fprintf(stdout, "%d %s\n", length, text);
}

static void integers(void) {
    for (int i = 0; i < 64; i++) {
        uint64_t a = next(), b = next() >> i | 1;
        int64_t c = a, d = i % 2 ? b : -b;
        printf("%" PRIu64 " %" PRIx64 " %" PRId64 " %" PRId64, a / b, a % b, c / d, c % d);
        printf(" %" PRIx64 " %" PRId64 " %" PRIx64, a << i, c >> i, __builtin_bswap64(b));
        printf(" %d %d %d\n", __builtin_clzll(b), __builtin_ctzll(b << i), __builtin_popcountll(b));
    }
}

/* Every pair of the edge cases, and of random numbers that are near enough to interact. */
#define REALS(name, real, bits, tiny, huge) \
    static void name(void) { \
        union { real value; bits word; } x[24] = {{0}, {-0.0}, {1}, {-1}, {tiny}, {huge}, {-huge}, \
                                                  {__builtin_inf()}, {__builtin_nan("")}}, y; \
        for (int i = 9; i < 24; i++) x[i].word = next(); \
        for (int i = 9; i < 12; i++) x[i].word >>= 6 + i; \
        for (int i = 16; i < 24; i++) x[i].value = (int64_t)next(); \
        for (int i = 16; i < 24; i++) x[i].value /= (uint32_t)next(); \
        for (int i = 0; i < 24; i++) { \
            uint64_t hash = 0; \
            for (int j = 0; j < 24; j++) { \
                real a = x[i].value, b = x[j].value, all[] = {a + b, a - b, a * b, a / b, (float)a}; \
                for (int k = 0; k < 5; k++) \
                    y.value = all[k], hash = hash * 31 + (y.value == y.value ? y.word : 1); \
                hash = hash * 31 + (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a != b); \
            } \
            printf("%" PRIx64 " %lld\n", hash, i < 16 ? 0 : (long long)x[i].value); \
        } \
    }

REALS(floats, float, uint32_t, __FLT_DENORM_MIN__, __FLT_MAX__)
REALS(doubles, double, uint64_t, __DBL_DENORM_MIN__, __DBL_MAX__)

static void memory(void) {
    int *numbers = calloc(3, sizeof(int));
    numbers = realloc(numbers, 40 * sizeof(int));
    for (int i = 3; i < 40; i++) numbers[i] = next() % 100;
    qsort(numbers, 40, sizeof(int), ascending);
    for (int i = 0; i < 40; i++) printf("%d ", numbers[i]);
    free(numbers);

    char *text = malloc(32);
    for (int i = 0; i < 8; i++) {
        strcat(strcpy(text, "abcdefghijkl"), "mnopqrstuvw");
        memcpy(text + i, "0123456789", i + 2);
        memmove(text + 3, text + i, 7);
        memset(text + 12 + i % 2, '.', i);
        printf("%s %d %d %d\n", text, (int)strlen(strchr(text, 'v')), strcmp(text, "a01") > 0,
               memcmp(text, "ab0", i % 4) == 0);
    }
}

int main(int count, char **arguments) {
    formats();
    integers();
    floats();
    doubles();
    memory();
    assert(count == 2);
    for (int byte; (byte = getchar()) != EOF;) putchar(byte);
    puts(arguments[1]);
    return abs(atoi(arguments[1]));
}
