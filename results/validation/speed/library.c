/* A program that lives in its C library: formatting, parsing, sorting and allocating. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT 2000

static int by_text(const void *a, const void *b) { return strcmp(*(char **)a, *(char **)b); }

int main(void)
{
    static char *lines[COUNT];
    unsigned sum = 1;
    for (int round = 0; round < 50; round++) {
        for (int i = 0; i < COUNT; i++) {
            char line[40];
            sum = sum * 1664525 + 1013904223;
            snprintf(line, sizeof line, "%u %5d %x", sum, i, sum >> 7);
            lines[i] = strdup(line);
        }
        qsort(lines, COUNT, sizeof *lines, by_text);
        for (int i = 0; i < COUNT; i++) {
            sum = sum * 31 + strtoul(lines[i], NULL, 10) + strlen(lines[i]);
            free(lines[i]);
        }
    }
    printf("%08x\n", sum);
    return 0;
}
