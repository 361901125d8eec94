//! PicoRV32's Pico Co-Processor Interface. The core holds the word and both operands until
//! `pcpi_ready`, and gives up after 16 cycles without `pcpi_wait`.

use super::Way::{In, Out};
use super::{Board, Pin, Signal, Standard, Units};

pub static STANDARD: Standard = Standard {
    module: "coresweep_pcpi",
    piece: "PCPI wrapper",
    has_own_multiplexer: false,
    holds_operands: false,
    clock: "clk",
    pins: &[
        Pin(In, "clk", 1),
        Pin(In, "resetn", 1),
        Pin(In, "pcpi_valid", 1),
        Pin(In, "pcpi_insn", 32),
        Pin(In, "pcpi_rs1", 32),
        Pin(In, "pcpi_rs2", 32),
        Pin(Out, "pcpi_wr", 1),
        Pin(Out, "pcpi_rd", 32),
        Pin(Out, "pcpi_wait", 1),
        Pin(Out, "pcpi_ready", 1),
    ],
    build,
};

fn build<'a>(board: &'a Board, units: &Units<'a>) {
    let (reset, valid) = (!board.read("resetn"), board.read("pcpi_valid"));
    units.drive(Signal::Reset, reset);
    units.drive(Signal::Valid, valid);
    units.drive(Signal::Instruction, board.read("pcpi_insn"));
    units.drive_operand(0, valid, board.read("pcpi_rs1"));
    units.drive_operand(1, valid, board.read("pcpi_rs2"));

    let done = units.strobe(Signal::Done);
    let (mut writes, mut result) = (units.strobe(Signal::Write), units.value(Signal::Result, 32));
    if units.have(|it| it.writes_early) {
        let (written, kept) = (board.control("written", 1, reset), board.register("result", 32));
        (writes, result) = (writes | written, writes.choose(result, kept));
        written.becomes(writes & !done);
        kept.becomes(result);
    }
    board.drive("pcpi_wr", writes);
    board.drive("pcpi_rd", result);
    board.drive("pcpi_wait", valid & units.strobe(Signal::Recognised));
    board.drive("pcpi_ready", done);
}
