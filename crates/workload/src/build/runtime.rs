//! The start-up code, link script and C library that a compiled variant is given.

macro_rules! embedded {
    ($($path:literal)*) => {
        &[$(($path, include_str!(concat!("../../runtime/", $path)))),*]
    };
}

/// Each file's path and text.
pub const FILES: &[(&str, &str)] = embedded!(
    "link.ld" "start.S" "libc.c" "floats.c" "integers.c" "stdio.c" "stdlib.c" "string.c"
    "include/assert.h" "include/inttypes.h" "include/limits.h" "include/stdint.h"
    "include/stdio.h" "include/stdlib.h" "include/string.h"
);

/// The library is the same whatever the variant's flags. It must not be turned into calls of itself.
pub const FLAGS: &str = "-Os -fno-builtin -fno-tree-loop-distribute-patterns -fno-strict-aliasing";
