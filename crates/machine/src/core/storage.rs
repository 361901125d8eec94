//! What it costs to keep bits, at 45 nm. The RAMs are fitted to CACTI 7's: see `docs/validation/energy.md`.

/// A synthesised register file of flip-flops, with its multiplexers.
pub const REGISTER_BIT_GE: f64 = 11.4;
/// The library's cell for one bit of two inputs.
pub const MULTIPLEXER_GE: f64 = 7.0 / 3.0;

const KIB: f64 = 8192.0;
const SRAM_KIB_GE: f64 = 4300.0;
/// What an IHP SG13G2 macro takes before its first bit.
const SRAM_PERIPHERY_GE: f64 = 2900.0;

/// A single-port RAM of low-leakage cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ram {
    pub bits: f64,
    pub word_bits: f64,
}

impl Ram {
    pub const PROCESS: &str = "CACTI 7, 45 nm";
    /// The size that is taken for each memory outside a core, if its file gives none.
    pub const USUAL_BYTES: u64 = 32 << 10;

    /// With words of 32 bits.
    pub fn of_bytes(bytes: u64) -> Ram {
        Ram { bits: 8.0 * bytes as f64, word_bits: 32.0 }
    }

    pub fn ge(self) -> f64 {
        let kib = self.bits / KIB;
        SRAM_KIB_GE * kib + SRAM_PERIPHERY_GE * (1.0 - kib).max(0.0)
    }

    pub fn access_ps(self) -> f64 {
        // Square roots give the same bits on every host, as `powf` need not.
        840.0 * (self.bits / KIB).sqrt().sqrt()
    }

    pub fn read_pj(self) -> f64 {
        self.access_pj(1.13, 0.58)
    }

    pub fn write_pj(self) -> f64 {
        self.access_pj(2.5, 0.42)
    }

    /// The fit is to words of 32 bits, from 1 KiB up. Half of it is taken to go with the width.
    fn access_pj(self, at_one_kib: f64, exponent: f64) -> f64 {
        at_one_kib * libm::pow((self.bits / KIB).max(1.0), exponent) * (0.5 + self.word_bits / 64.0)
    }

    pub fn leakage_uw(self) -> f64 {
        0.021 * self.bits / KIB
    }
}

/// The area of a table, built in whichever way is smaller, and how much of that is SRAM.
pub fn table_ge(bits: f64) -> [f64; 2] {
    let (sram, flip_flops) = (Ram { bits, word_bits: 32.0 }.ge(), bits * REGISTER_BIT_GE);
    if sram < flip_flops { [sram, sram] } else { [flip_flops, 0.0] }
}
