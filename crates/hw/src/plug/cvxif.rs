//! The CORE-V eXtension interface, in the revision that CV32E40X 0.6 has.
//!
//! One instruction is held from its issue until its unit is done, and starts only when it is
//! committed. One that may need more than a cycle is accepted with `exc`, so that the core halts
//! what follows. `machine::timing` counts the cycles of all this.

use coresweep_ir::BinaryOp::{Add, Equal, Sub};
use coresweep_machine::Interface;
use coresweep_machine::timing::Offload;

use super::Way::{In, Out};
use super::cvxif_memory::Transfer;
use super::instructions::Writes;
use super::logic::Wire;
use super::{Board, Pin, Signal, Standard, Units};

pub static STANDARD: Standard = Standard {
    module: "coresweep_cvxif",
    piece: "CV-X-IF wrapper",
    has_own_multiplexer: true,
    holds_operands: true,
    clock: "clk_i",
    pins: &[
        Pin(In, "clk_i", 1),
        Pin(In, "rst_ni", 1),
        Pin(In, "compressed_valid", 1),
        Pin(Out, "compressed_ready", 1),
        Pin(In, "compressed_req.instr", 16),
        Pin(In, "compressed_req.mode", 2),
        Pin(In, "compressed_req.id", 4),
        Pin(Out, "compressed_resp.instr", 32),
        Pin(Out, "compressed_resp.accept", 1),
        Pin(In, "issue_valid", 1),
        Pin(Out, "issue_ready", 1),
        Pin(In, "issue_req.instr", 32),
        Pin(In, "issue_req.mode", 2),
        Pin(In, "issue_req.id", 4),
        Pin(In, "issue_req.rs", 96),
        Pin(In, "issue_req.rs_valid", 3),
        Pin(In, "issue_req.ecs", 6),
        Pin(In, "issue_req.ecs_valid", 1),
        Pin(Out, "issue_resp.accept", 1),
        Pin(Out, "issue_resp.writeback", 1),
        Pin(Out, "issue_resp.dualwrite", 1),
        Pin(Out, "issue_resp.dualread", 3),
        Pin(Out, "issue_resp.loadstore", 1),
        Pin(Out, "issue_resp.ecswrite", 1),
        Pin(Out, "issue_resp.exc", 1),
        Pin(In, "commit_valid", 1),
        Pin(In, "commit.id", 4),
        Pin(In, "commit.commit_kill", 1),
        Pin(Out, "mem_valid", 1),
        Pin(In, "mem_ready", 1),
        Pin(Out, "mem_req.id", 4),
        Pin(Out, "mem_req.addr", 32),
        Pin(Out, "mem_req.mode", 2),
        Pin(Out, "mem_req.we", 1),
        Pin(Out, "mem_req.size", 3),
        Pin(Out, "mem_req.be", 4),
        Pin(Out, "mem_req.attr", 2),
        Pin(Out, "mem_req.wdata", 32),
        Pin(Out, "mem_req.last", 1),
        Pin(Out, "mem_req.spec", 1),
        Pin(In, "mem_resp.exc", 1),
        Pin(In, "mem_resp.exccode", 6),
        Pin(In, "mem_resp.dbg", 1),
        Pin(In, "mem_result_valid", 1),
        Pin(In, "mem_result.id", 4),
        Pin(In, "mem_result.rdata", 32),
        Pin(In, "mem_result.err", 1),
        Pin(In, "mem_result.dbg", 1),
        Pin(Out, "result_valid", 1),
        Pin(In, "result_ready", 1),
        Pin(Out, "result.id", 4),
        Pin(Out, "result.data", 32),
        Pin(Out, "result.rd", 5),
        Pin(Out, "result.we", 1),
        Pin(Out, "result.ecsdata", 6),
        Pin(Out, "result.ecswe", 3),
        Pin(Out, "result.exc", 1),
        Pin(Out, "result.exccode", 6),
        Pin(Out, "result.err", 1),
        Pin(Out, "result.dbg", 1),
    ],
    build,
};

fn build<'a>(board: &'a Board, units: &Units<'a>) {
    let (reset, offer) = (!board.read("rst_ni"), board.read("issue_req.instr"));
    let flag = |name| board.control(name, 1, reset);
    let (held, committed, full) = (flag("held"), flag("committed"), flag("full"));
    let [is_long, accesses] = ["is_long", "accesses"].map(|name| board.register(name, 1));
    let id = board.register("id", 4);

    // Commit, and run.
    let is_judged = |id| board.read("commit_valid") & board.read("commit.id").with(Equal, id);
    let (verdict, kills) = (held & !committed & is_judged(id), board.read("commit.commit_kill"));
    let result_ready = board.read("result_ready");
    let transfer = Transfer::new(board, units, reset);
    // The core's memory port is ours once the instruction is the oldest.
    let awaits_port =
        accesses & board.number(1, transfer.is_some().into()) & (full | !result_ready);
    let may_run = held & (committed | verdict & !kills) & (!full | result_ready) & !awaits_port;
    units.drive(Signal::Reset, reset);
    units.drive(Signal::Valid, may_run.named("may_run"));
    let stalls = board.any(transfer.as_ref().map(|it| it.stalls));
    let ends = (units.strobe(Signal::Done) & !stalls).named("ends");

    // Issue.
    let is_ours = units.decode(offer, |_| true).named("is_ours");
    let offer_writes = units.decode(offer, |it| it.writes == Writes::Always);
    let offer_accesses = units.decode(offer, |it| it.offload.may_access);
    let stays_busy = units.each.iter().filter_map(|unit| {
        Some(unit.decodes(offer, |_| true) & !unit.output(Signal::BusyNext)?.is(0))
    });
    let offer_is_long =
        units.decode(offer, |it| it.offload.may_tick) | offer_accesses | board.any(stays_busy);
    let has_room = (!held | ends) & !(is_long & (held | full));
    let is_offered = board.read("issue_valid") & is_ours;
    let may_take = has_room & is_execute_free(board, reset, is_ours, is_offered & has_room);
    let may_take = has_operands(board, units, reset, is_offered & may_take).named("may_take");
    let takes = (is_offered & may_take).named("takes");
    board.drive("compressed_ready", board.number(1, 1));
    board.drive("issue_ready", !is_ours | may_take);
    board.drive("issue_resp.accept", is_ours);
    board.drive("issue_resp.writeback", offer_writes);
    board.drive("issue_resp.loadstore", offer_accesses);
    board.drive("issue_resp.exc", offer_is_long);

    let offer_is_judged = is_judged(board.read("issue_req.id"));
    held.becomes(takes.choose(!(offer_is_judged & kills), held & !ends & !(verdict & kills)));
    committed.becomes(takes.choose(offer_is_judged, committed | verdict));
    is_long.load(takes, offer_is_long);
    accesses.load(takes, offer_accesses);
    id.load(takes, board.read("issue_req.id"));
    let word = board.kept("word", takes, offer);
    units.drive(Signal::Instruction, word);
    for number in 0..Interface::OPERAND_FIELDS.len() {
        let value = board.read("issue_req.rs").bits(32 * number as u32, 32);
        let kept = board.kept(&format!("rs{}", number + 1), takes, value);
        units.drive_operand(number, board.number(1, 1), kept);
    }
    transfer.inspect(|it| it.connect(board, units, takes, id));

    // The result goes out as it is made, and waits in a register if it is not taken then.
    let (writes, value) = (units.strobe(Signal::Write) & !stalls, units.value(Signal::Result, 32));
    let kept = board.kept("result", writes, value);
    board.drive("result.data", (writes & !full).choose(value, kept));
    full.becomes(ends & full | (ends | full) & !result_ready);
    board.drive("result_valid", full | ends);
    let rd = word.bits(Interface::RESULT_FIELD, Interface::FIELD_BITS);
    for (field, now) in [("id", id), ("rd", rd), ("we", board.kept("writes", takes, offer_writes))]
    {
        let before = board.kept(&format!("result_{field}"), ends, now);
        board.drive(&format!("result.{field}"), full.choose(before, now));
    }
}

/// CV32E40X loses the result of an instruction that is accepted while its execute stage is busy,
/// and has no signal for that. But `mem_ready` shows when a load or store holds it up, and
/// `issue_req.instr` shows every word that is decoded, so the others can be waited out.
fn is_execute_free<'a>(
    board: &'a Board,
    reset: Wire<'a>,
    is_ours: Wire<'a>,
    is_waiting: Wire<'a>,
) -> Wire<'a> {
    let word = board.read("issue_req.instr");
    let (opcode, funct3) = (word.bits(0, 7), word.bits(12, 3));
    let is_arithmetic = opcode.is(0x33) & word.bits(25, 7).is(1);
    let number = |it: u8| board.number(6, it.into());
    let wait = funct3.bits(2, 1).choose(
        number(Offload::WAIT_BEHIND_DIV),
        funct3.is(0).choose(number(0), number(Offload::WAIT_BEHIND_MULH)),
    );
    // A write to a CSR may halt the load or store behind it.
    let is_behind_csr = board.control("is_behind_csr", 1, reset);
    let is_access = opcode.is(0x03) | opcode.is(0x23);
    let is_halting = opcode.is(0x73) & !funct3.is(0) | is_access & is_behind_csr;
    is_behind_csr.becomes(is_halting);
    let wait =
        is_arithmetic.choose(wait, is_halting.choose(number(Offload::WAIT_BEHIND_CSR), number(0)));

    let (left, is_moving) = (board.control("wait", 6, reset), board.read("mem_ready"));
    let counts = is_waiting & is_moving & !left.is(0);
    left.load(!is_ours | counts, is_ours.choose(left.with(Sub, number(1)), wait));
    left.is(0) & is_moving
}

/// Whether an instruction that could be taken has its operands. CV32E40X calls the third valid
/// while its value is still in the pipeline.
fn has_operands<'a>(
    board: &'a Board,
    units: &Units<'a>,
    reset: Wire<'a>,
    could_take: Wire<'a>,
) -> Wire<'a> {
    let (valid, word) = (board.read("issue_req.rs_valid"), board.read("issue_req.instr"));
    let has_two = could_take & valid.bits(0, 2).is(0b11);
    let reads_third = units.decode(word, |it| it.offload.reads_third);
    let waited = board.control("waited", 2, reset);
    let is_settled = waited.is(Offload::WAIT_FOR_THIRD.into());
    let more = waited.with(Add, board.number(2, 1));
    let waits = could_take & reads_third & valid.bits(2, 1) & !is_settled;
    waited.becomes(waits.choose(more, board.number(2, 0)));
    has_two & (!reads_third | is_settled)
}
