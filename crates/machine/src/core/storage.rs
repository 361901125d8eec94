//! What it costs to keep bits, in gate equivalents and picoseconds at 45 nm.

/// A synthesised register file of flip-flops, with its multiplexers.
pub const REGISTER_BIT_GE: f64 = 11.4;
const KIB: f64 = 8192.0;
/// CACTI 7's single-port RAMs of 1 to 256 KiB are within 9% of this.
const SRAM_KIB_GE: f64 = 4300.0;
/// What an IHP SG13G2 macro takes before its first bit.
const SRAM_PERIPHERY_GE: f64 = 2900.0;

/// The area of a table, built in whichever way is smaller.
pub fn table_ge(bits: f64) -> f64 {
    let kib = bits / KIB;
    let sram = SRAM_KIB_GE * kib + SRAM_PERIPHERY_GE * (1.0 - kib).max(0.0);
    sram.min(bits * REGISTER_BIT_GE)
}

/// CACTI 7's RAMs and caches of 1 to 256 KiB are within 20% of this.
pub fn access_ps(bytes: i32) -> f64 {
    // Square roots give the same bits on every host, as `powf` need not.
    840.0 * (f64::from(bytes) / 1024.0).sqrt().sqrt()
}

/// The library's cell for one bit of two inputs.
pub const MULTIPLEXER_GE: f64 = 7.0 / 3.0;
