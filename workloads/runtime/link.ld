/* Code and constants from the address that `-Ttext` gives, then data, then the heap.
 * The stack is the loader's. */
ENTRY(_start)

PHDRS {
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
    tls PT_TLS;
}

SECTIONS {
    .text : { *(.text._start) *(.text .text.*) } :code
    .rodata : { *(.srodata .srodata.* .rodata .rodata.*) } :code

    . = ALIGN(4096);
    .data : {
        __preinit_array_start = .;
        __preinit_array_end = .;
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array .ctors))
        __init_array_end = .;
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array))
        __fini_array_end = .;
        *(.data .data.*)
        __global_pointer$ = . + 0x800;
        *(.sdata .sdata.*)
        . = ALIGN(16);
    } :data

    /* There is one thread, so it uses the image of its own variables in place. */
    .tdata : ALIGN(16) { *(.tdata .tdata.*) } :data :tls
    .tbss : { *(.tbss .tbss.*) } :data :tls
    __tls_base = SIZEOF(.tdata) ? ADDR(.tdata) : ADDR(.tbss);
    .bss ADDR(.tbss) + SIZEOF(.tbss) : { *(.sbss .sbss.* .bss .bss.* COMMON) } :data

    __heap_start = ALIGN(16);
    __heap_end = __heap_start + 64M;

    /DISCARD/ : { *(.comment .note .note.* .eh_frame .reginfo .MIPS.abiflags .pdr .mdebug.*) }
}
