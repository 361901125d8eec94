/* Start-up, on the stack that the loader has filled with `argc` and `argv`.
 *
 * Nothing here clears or copies memory. Inputs are written into the loaded image before the first
 * instruction, and must still be there when `main` reads them. */

        .file "start.S" /* or the linker records a temporary name */
        .section .text._start, "ax"
        .weak _start
        .type _start, @function
_start:
#ifdef __riscv
        .option push
        .option norelax
        la      gp, __global_pointer$
        .option pop
        la      tp, __tls_base
        call    __libc_init_array
        lw      a0, 0(sp)
        addi    a1, sp, 4
        call    main
        call    exit
#else
        addiu   $sp, $sp, -16 /* a callee may keep its four arguments here */
        jal     __libc_init_array
        lw      $a0, 16($sp)
        addiu   $a1, $sp, 20
        jal     main
        move    $a0, $v0
        jal     exit
#endif
        .size _start, . - _start
