//! The bus of a custom function unit, as CFU Playground has it. The command is taken in the unit's
//! last cycle, so the core holds the operands; the response follows from a register.

use super::Way::{In, Out};
use super::{Board, Pin, Signal, Standard, Units};
use coresweep_machine::Interface;

pub static STANDARD: Standard = Standard {
    module: "Cfu",
    piece: "CFU wrapper",
    has_own_multiplexer: true,
    holds_operands: false,
    clock: "clk",
    pins: &[
        Pin(In, "cmd_valid", 1),
        Pin(Out, "cmd_ready", 1),
        Pin(In, "cmd_payload_function_id", 10),
        Pin(In, "cmd_payload_inputs_0", 32),
        Pin(In, "cmd_payload_inputs_1", 32),
        Pin(Out, "rsp_valid", 1),
        Pin(In, "rsp_ready", 1),
        Pin(Out, "rsp_payload_outputs_0", 32),
        Pin(In, "reset", 1),
        Pin(In, "clk", 1),
    ],
    build,
};

fn build<'a>(board: &'a Board, units: &Units<'a>) {
    let (reset, function) = (board.read("reset"), board.read("cmd_payload_function_id"));
    let [_, opcode] = Interface::Cfu.opcode().expect("the bus has one");
    let (funct3, funct7) = (function.bits(0, 3), function.bits(3, 7));
    let word = board.join([board.number(12, opcode.into()), funct3, board.number(10, 0), funct7]);

    let answers = board.control("answers", 1, reset);
    let is_unheard = answers & !board.read("rsp_ready");
    let is_asked = board.read("cmd_valid");
    let runs = (is_asked & !is_unheard).named("runs");
    units.drive(Signal::Reset, reset);
    units.drive(Signal::Valid, runs);
    units.drive(Signal::Instruction, word);
    units.drive_operand(0, is_asked, board.read("cmd_payload_inputs_0"));
    units.drive_operand(1, is_asked, board.read("cmd_payload_inputs_1"));

    // The bus cannot refuse a function, and the core would wait for ever.
    let ends = units.strobe(Signal::Done) | runs & !units.strobe(Signal::Recognised);
    answers.becomes(ends | is_unheard);
    let result = board.kept("result", units.strobe(Signal::Write), units.value(Signal::Result, 32));
    // VexRiscv repeats a command unless this is high between commands too.
    board.drive("cmd_ready", ends | !is_asked);
    board.drive("rsp_valid", answers);
    board.drive("rsp_payload_outputs_0", result);
}
