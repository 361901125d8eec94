//! The shipped workloads, against published vectors and code that we did not write.

mod aes_sha256;
mod ascon;
mod masked_ascon;
mod pi16;
mod properties;
mod sha3;
mod unrolled_ascon;
mod vectors;
