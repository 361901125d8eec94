/* One call of the π-function. */
#include "pi16.h"
#include "workload.h"

EXPORTED word_t state[16];

int main(void) {
    MARK(measure_start);
    permute(state);
    MARK(measure_end);
    return 0;
}
