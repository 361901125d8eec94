//! A unit's loads and stores as CV-X-IF transactions: whole words with byte enables, whose data
//! comes later. The unit is stalled meanwhile. An access across a word's end takes two.

use coresweep_ir::BinaryOp::{Add, RotateLeft, RotateRight, ShiftLeft};

use super::logic::Wire;
use super::{Board, Signal, Units};

/// What the unit asks for.
struct Access<'a> {
    stores: Wire<'a>,
    address: Wire<'a>,
    /// The byte enables of both words.
    lanes: Wire<'a>,
}

/// The progress of one access.
pub struct Transfer<'a> {
    access: Access<'a>,
    /// Its first word has been asked for, and it has another.
    is_second: Wire<'a>,
    /// All of a load has been asked for.
    is_awaited: Wire<'a>,
    is_outstanding: Wire<'a>,
    /// The core has refused an access. The instruction runs out without making more.
    has_failed: Wire<'a>,
    asks: Wire<'a>,
    is_last_word: Wire<'a>,
    pub stalls: Wire<'a>,
}

impl<'a> Transfer<'a> {
    /// None if no unit loads or stores.
    pub fn new(board: &'a Board, units: &Units<'a>, reset: Wire) -> Option<Transfer<'a>> {
        units.have(|it| it.offload.may_access).then_some(())?;
        let (stores, address) = (units.strobe(Signal::Store), units.value(Signal::Address, 32));
        let size = units.value(Signal::Size, 2);
        let bytes = [board.number(1, 1), !size.is(0), size.bits(1, 1), size.bits(1, 1)];
        let lanes = board.join(bytes).bits(0, 8).with(ShiftLeft, address.bits(0, 2));
        let [is_second, is_awaited, is_outstanding, has_failed] =
            ["is_second", "is_awaited", "is_outstanding", "has_failed"]
                .map(|name| board.control(name, 1, reset));

        let wants = (stores | units.strobe(Signal::Load)) & !has_failed;
        let is_answered = board.read("mem_result_valid");
        let asks = (wants & !is_awaited & (!is_outstanding | is_answered)).named("asks");
        let is_last_word = is_second | lanes.bits(4, 4).is(0);
        let is_granted = asks & board.read("mem_ready") & !board.read("mem_resp.exc");
        let is_over = stores & is_granted & is_last_word | is_awaited & is_answered;
        Some(Transfer {
            access: Access { stores, address, lanes },
            is_second,
            is_awaited,
            is_outstanding,
            has_failed,
            asks,
            is_last_word,
            stalls: (wants & !is_over).named("stalls"),
        })
    }

    /// `takes` is high when an instruction is accepted, and `id` is that of the one that runs.
    pub fn connect(&self, board: &'a Board, units: &Units<'a>, takes: Wire<'a>, id: Wire<'a>) {
        let &Transfer { is_second, is_awaited, is_outstanding, has_failed, is_last_word, .. } =
            self;
        let Access { stores, address, lanes } = self.access;
        let is_answered = board.read("mem_result_valid");
        let (is_heard, is_refused) =
            (self.asks & board.read("mem_ready"), board.read("mem_resp.exc"));
        let is_granted = is_heard & !is_refused;
        is_second.load(is_heard, is_granted & !is_last_word);
        is_awaited.becomes(is_granted & is_last_word & !stores | is_awaited & !is_answered);
        is_outstanding.becomes(is_granted | is_outstanding & !is_answered);
        has_failed.becomes(is_heard & is_refused | has_failed & !takes);
        board.drive("result.exc", has_failed);
        board.drive(
            "result.exccode",
            board.kept("exccode", is_heard, board.read("mem_resp.exccode")),
        );

        let in_bits = |offset: Wire<'a>| board.join([board.number(3, 0), offset]);
        let (offset, crosses) = (address.bits(0, 2), !lanes.bits(4, 4).is(0));
        let word = address.bits(2, 30).with(Add, is_second.bits(0, 30));
        let data = units.value(Signal::StoreData, 32).with(RotateLeft, in_bits(offset));
        board.drive("mem_valid", self.asks);
        board.drive("mem_req.id", id);
        board.drive(
            "mem_req.addr",
            board.join([is_second.choose(board.number(2, 0), offset), word]),
        );
        board.drive("mem_req.mode", board.kept("mode", takes, board.read("issue_req.mode")));
        board.drive("mem_req.we", stores);
        board.drive("mem_req.size", units.value(Signal::Size, 2));
        board.drive("mem_req.be", is_second.choose(lanes.bits(4, 4), lanes.bits(0, 4)));
        board.drive("mem_req.attr", board.join([board.number(1, 0), crosses]));
        board.drive("mem_req.wdata", data);
        board.drive("mem_req.last", units.strobe(Signal::Done) & is_last_word);

        // From registers, so that no path leads from the unit's address back to its data.
        let offset = board.kept("offset", is_heard, offset);
        let has_two_words = board.kept("has_two_words", is_heard, is_second);
        let answer = board.read("mem_result.rdata");
        let first_word = board.kept("first_word", is_answered, answer);
        let byte = |lane: u32| {
            let is_in_first = board.any((1..=lane).map(|it| offset.is(it.into()))) & has_two_words;
            is_in_first.choose(first_word.bits(8 * lane, 8), answer.bits(8 * lane, 8))
        };
        let loaded = board.join((0..4).map(byte)).with(RotateRight, in_bits(offset));
        units.drive(Signal::LoadData, loaded);
        for unit in &units.each {
            unit.drive(Signal::Stall, self.stalls & unit.strobe(Signal::Recognised));
        }
    }
}
