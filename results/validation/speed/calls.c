/* Recursion, tiny functions and function pointers. */
#include "rt.h"

static NOINLINE u32 add(u32 a, u32 b) { return a + b; }
static NOINLINE u32 differ(u32 a, u32 b) { return a ^ b; }
static NOINLINE u32 scale(u32 a, u32 b) { return a * 5 + b; }
static u32 (*volatile const OPERATIONS[3])(u32, u32) = {add, differ, scale};

static NOINLINE u32 tree(u32 depth, u32 value)
{
    if (depth < 2)
        return value + depth;
    u32 left = tree(depth - 1, value + 1), right = tree(depth - 2, left);
    return OPERATIONS[depth % 3](left, right);
}

static u32 bench(void) { return tree(33, 1); }
