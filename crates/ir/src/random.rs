//! The generator behind `random`. It is SplitMix64: a counter, then rounds of `(z ^ z >> shift) * factor`.

pub const STEP: u64 = 0x9e37_79b9_7f4a_7c15;
pub const MIX: [(u64, u64); 3] =
    [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)];
