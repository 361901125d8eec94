/* One ∗ operation, from memory to memory. With the engine, each of its phases has a mark. */
#include "star.h"
#include "workload.h"

EXPORTED word_t x[4], y[4], z[4];

int main(void) {
    MARK(measure_start);
#ifdef VARIANT_arx
    load_engine(load_chunk(x), load_chunk(y));
    MARK(loaded);
    arx_start();
    MARK(started);
    store_chunk(z, read_engine());
#else
    store_chunk(z, star(load_chunk(x), load_chunk(y)));
#endif
    MARK(measure_end);
    return 0;
}
