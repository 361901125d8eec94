//! The assembler, the disassembler and the C header.

mod assembler;
mod assembler_gnu;
mod assembler_pic24;
mod header;
