//! Core files, the shipped descriptions and the timing function.

mod cores;
mod shipped;
mod timing;
