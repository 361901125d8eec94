; One call of the π-function.

        .include "permute.inc"

        start
measure_start:
        rcall   permute
measure_end:
        reset
        end     __reset
