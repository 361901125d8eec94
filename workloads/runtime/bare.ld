/* For a `BARE` program: code and constants from the address that `-Ttext` gives, then data and
 * its own stack on pages of their own. */
ENTRY(_start)

PHDRS {
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
}

SECTIONS {
    .text : { KEEP(*(.text._start)) *(.text .text.*) } :code
    .rodata : { *(.srodata .srodata.* .rodata .rodata.*) } :code

    . = ALIGN(4096);
    /* Kept even if no code refers to them: workload.toml may. */
    .htif : { KEEP(*(.htif)) } :data
    .data : {
        PROVIDE(__global_pointer$ = . + 0x800);
        KEEP(*(.sdata .sdata.* .data .data.*))
    } :data
    .bss : { KEEP(*(.sbss .sbss.* .bss .bss.* COMMON)) } :data
    .stack (NOLOAD) : ALIGN(16) {
        . += 4096;
        stack_top = .;
    } :data

    /DISCARD/ : { *(.comment .note .note.* .eh_frame .reginfo .MIPS.abiflags .pdr .mdebug.*) }
}
