//! Writes a planned region as one Cranelift function.
//!
//! The function takes the address of the slots, a budget of cycles and the number of the block to
//! start at. Between blocks all state is in memory or pinned, so any block can be an entry. Regions
//! reach each other by tail calls, and return what is left of the budget.

mod caches;
mod edges;
mod instructions;
mod layout;
mod links;
mod memory;
mod operations;
mod pending;
mod prediction;
mod slots;

use std::rc::Rc;

use coresweep_ir::Slot;
use coresweep_machine::timing::OuterTiming;
use coresweep_sim::{Charge, Code, Hart, Ledger, Sim};
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, InstBuilder, JumpTableData, MemFlagsData, Signature, Type, Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::{FunctionBuilder, Variable};
use rustc_hash::FxHashMap;

use crate::output::Output;
use crate::plan;
use crate::retime::Trace;

const TRUSTED: MemFlagsData = MemFlagsData::trusted();

struct Emitter<'a, 'b> {
    builder: &'a mut FunctionBuilder<'b>,
    output: &'a mut Output,
    code: &'a Code,
    hart: &'a mut Hart,
    ledger: &'a mut Ledger,
    timing: &'a OuterTiming,
    region: &'a plan::Region,
    host_convention: CallConv,
    slots_address: Value,
    budget: Variable,
    /// State that is saved in a variable, and reaches memory when the region is left.
    pinned: Vec<(Slot, Variable, Type)>,
    /// For each of the region's blocks.
    labels: Vec<Block>,
    /// Takes a position's key, and goes there if it is compiled.
    link: Option<Block>,
    /// Likewise, but takes the address of the position's cell in the link table.
    follow: Block,
    /// Takes the mailbox's `exit`, and returns.
    exit: Block,

    /// The current value of each slot that this block has read or written.
    values: FxHashMap<Slot, Value>,
    /// State whose current value is not in memory yet.
    unsaved: Vec<Slot>,
    /// For each of the block's groups that has been checked, the host address of its first access.
    firsts: Vec<Value>,
    /// Not zero if one of those groups may have cost time, or changed the data cache.
    data_differs: Option<Value>,
    /// What the block has cost so far, apart from holds that vary.
    charge: Charge,
    cycles: u64,
}

fn signature(convention: CallConv, parameters: usize) -> Signature {
    let (params, returns) = (vec![AbiParam::new(I64); parameters], vec![AbiParam::new(I64)]);
    Signature { params, returns, call_conv: convention }
}

/// Starts a function, and gives its parameters.
fn begin<const N: usize>(builder: &mut FunctionBuilder, convention: CallConv) -> [Value; N] {
    builder.func.signature = signature(convention, N);
    let first = builder.create_block();
    builder.append_block_params_for_function_params(first);
    builder.switch_to_block(first);
    std::array::from_fn(|index| builder.block_params(first)[index])
}

/// Rust cannot call with the tail convention itself.
pub fn trampoline(builder: &mut FunctionBuilder) {
    let [slots, budget, number, code] = begin(builder, builder.func.signature.call_conv);
    let callee = builder.import_signature(signature(CallConv::Tail, 3));
    let call = builder.ins().call_indirect(callee, code, &[slots, budget, number]);
    let left = builder.inst_results(call)[0];
    builder.ins().return_(&[left]);
}

pub fn region(
    builder: &mut FunctionBuilder,
    output: &mut Output,
    sim: &mut Sim,
    region: &plan::Region,
    region_number: usize,
) {
    let host_convention = builder.func.signature.call_conv;
    let [slots_address, initial_budget, number] = begin(builder, CallConv::Tail);
    let budget = builder.declare_var(I64);
    builder.def_var(budget, initial_budget);
    let pin = |&(slot, width)| {
        let (ty, offset) = (slots::container(width), slots::offset_of_slot(slot));
        let (variable, value) =
            (builder.declare_var(ty), builder.ins().load(ty, TRUSTED, slots_address, offset));
        builder.def_var(variable, value);
        (slot, variable, ty)
    };
    let pinned = region.pinned.iter().map(pin).collect();
    let labels: Vec<Block> = region.blocks.iter().map(|_| builder.create_block()).collect();
    go_to_entry(builder, number, region.entries.iter().map(|&it| labels[it]).collect());

    let mut emitter = Emitter {
        link: None,
        follow: builder.create_block(),
        exit: builder.create_block(),
        builder,
        output,
        code: &sim.code,
        hart: &mut sim.hart,
        ledger: &mut sim.ledger,
        timing: &sim.around.timing,
        region,
        host_convention,
        slots_address,
        budget,
        pinned,
        labels,
        values: FxHashMap::default(),
        unsaved: Vec::new(),
        firsts: Vec::new(),
        data_differs: None,
        charge: Charge::default(),
        cycles: 0,
    };
    let cell = emitter.builder.append_block_param(emitter.follow, I64);
    let exit = emitter.builder.append_block_param(emitter.exit, I64);
    for (number, block) in region.blocks.iter().enumerate() {
        emitter.output.traces.push(Rc::new(Trace::new(block, emitter.timing, emitter.code)));
        emitter.builder.switch_to_block(emitter.labels[number]);
        emitter.block(block);
    }
    emitter.link_block();
    emitter.follow_block(cell);
    emitter.exit_block(exit, region_number);
    layout::spread_cold(builder.func);
}

fn go_to_entry(builder: &mut FunctionBuilder, number: Value, entries: Vec<Block>) {
    if let [only] = entries[..] {
        builder.ins().jump(only, &[]);
        return;
    }
    let calls: Vec<_> = entries.iter().map(|&it| builder.func.dfg.block_call(it, &[])).collect();
    let otherwise = builder.func.dfg.block_call(entries[0], &[]);
    let table = builder.create_jump_table(JumpTableData::new(otherwise, &calls));
    let number = builder.ins().ireduce(I32, number);
    builder.ins().br_table(number, table);
}

impl Emitter<'_, '_> {
    fn constant(&mut self, ty: Type, value: u64) -> Value {
        self.builder.ins().iconst(ty, value as i64)
    }

    fn address<T>(&mut self, of: *const T) -> Value {
        self.constant(I64, of.expose_provenance() as u64)
    }

    /// A base and an offset. The slots are the base where they can be: that is much less code than
    /// a 64-bit constant.
    fn place<T>(&mut self, of: *const T) -> (Value, i32) {
        let distance = of.expose_provenance().wrapping_sub(self.output.slots_address);
        match i32::try_from(distance as isize) {
            Ok(offset) => (self.slots_address, offset),
            Err(_) => (self.address(of), 0),
        }
    }

    fn read<T>(&mut self, from: *const T) -> Value {
        let (base, offset) = self.place(from);
        self.builder.ins().load(I64, TRUSTED, base, offset)
    }

    fn write<T>(&mut self, to: *const T, value: Value) {
        let (base, offset) = self.place(to);
        self.builder.ins().store(TRUSTED, value, base, offset);
    }

    /// That of the current block.
    fn trace(&self) -> &Trace {
        self.output.traces.last().expect("each block begins with its trace")
    }

    /// Goes to `target` if the condition holds, and otherwise on.
    fn branch_off(&mut self, condition: Value, target: Block, arguments: &[Value]) {
        let onward = self.builder.create_block();
        let arguments: Vec<BlockArg> = arguments.iter().map(|&value| value.into()).collect();
        self.builder.ins().brif(condition, target, &arguments, onward, &[]);
        self.builder.switch_to_block(onward);
    }

    /// Writes what happens if the condition holds, which is rare, and then goes on with the rest.
    fn rarely(&mut self, condition: Value, write: impl FnOnce(&mut Self)) {
        let (rare, onward) = (self.builder.create_block(), self.builder.create_block());
        self.builder.ins().brif(condition, rare, &[], onward, &[]);
        self.switch_to_cold(rare);
        write(self);
        self.builder.switch_to_block(onward);
    }

    fn switch_to_cold(&mut self, block: Block) {
        self.builder.switch_to_block(block);
        self.builder.set_cold_block(block);
    }

    fn jump(&mut self, target: Block, arguments: &[Value]) {
        let arguments: Vec<BlockArg> = arguments.iter().map(|&value| value.into()).collect();
        self.builder.ins().jump(target, &arguments);
    }

    /// Calls one of the runtime's functions, with the retimer before `arguments`.
    fn call(&mut self, function: *const (), arguments: &[Value]) -> Value {
        let arguments = [&[self.read(&raw const self.output.mailbox.retimer)], arguments].concat();
        let callee =
            self.builder.import_signature(signature(self.host_convention, arguments.len()));
        let address = self.address(function);
        let call = self.builder.ins().call_indirect(callee, address, &arguments);
        self.builder.inst_results(call)[0]
    }

    fn exit_block(&mut self, exit: Value, region_number: usize) {
        self.switch_to_cold(self.exit);
        self.store_pinned(0..u32::MAX);
        let number = self.constant(I64, region_number as u64);
        self.write(&raw const self.output.mailbox.region, number);
        self.write(&raw const self.output.mailbox.exit, exit);
        let budget = self.builder.use_var(self.budget);
        self.builder.ins().return_(&[budget]);
    }
}
