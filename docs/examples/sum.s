# Adds the squares of 1 to 10 with mac.isa, and exits with 0 if they come to 385.
_start: li   t0, 10
1:      mac  a0, t0, t0
        addi t0, t0, -1
        bnez t0, 1b
        addi a0, a0, -385
        li   a7, 93
        ecall
