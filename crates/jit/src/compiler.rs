//! Owns compiled code, and is the only place that enters or frees it.
//!
//! Why no guest can reach other host memory. Compiled code touches:
//! - state slots, at constant offsets or at indices compared with their array's length;
//! - guest RAM, only after a check that the whole access lies in a window of a region, and a
//!   machine's regions never move or shrink;
//! - constant tables, after a like check, and counters, both kept alive here;
//! - the mailbox, the link table and the traces, which are owned here and never reallocated;
//! - the `latest` lines of the caches and the predictor's tables, which it only reads, at indices
//!   masked to their lengths.
//!
//! Some of these it finds by their distance from the slots, so it runs only while those have not
//! moved. It jumps only to entries in the link table, and those are all of this compiler's module.

#![allow(unsafe_code)]

use std::mem::{self, ManuallyDrop};

use coresweep_machine::timing::{Cache, OuterTiming, Predictor};
use coresweep_sim::{Position, Sim};
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};

use crate::emit;
use crate::links::{Entry, Links};
use crate::output::{Output, Reason};
use crate::plan::Region;
use crate::retime::Retimer;

/// Aligned functions run at the same speed wherever they are put.
const HOST_LINE_BYTES: u64 = 64;

/// Room for the temporaries of code that is decoded later, so that the slots seldom move.
const SPARE_SLOTS: usize = 4096;

/// Takes the slots, the budget and an entry's number and code, and gives what is left of the budget.
type Trampoline = unsafe extern "C" fn(*mut u64, i64, u64, u64) -> i64;

pub struct Compiler {
    module: ManuallyDrop<JITModule>,
    /// Without and with the optimiser.
    targets: [OwnedTargetIsa; 2],
    context: Context,
    builder_context: FunctionBuilderContext,
    trampoline: u64,
    /// What compiled code takes the lengths of the [`timing_tables`] to be.
    table_lengths: [usize; 4],
    pub output: Output,
}

pub enum Failure {
    /// Nothing can be compiled and run here.
    Host(String),
    /// Cranelift has refused one function.
    Function(String),
}

/// The address and the length of each table of the caches and the predictor that compiled code reads.
fn timing_tables(timing: &OuterTiming) -> [(u64, usize); 4] {
    fn extent<T>(table: &[T]) -> (u64, usize) {
        (table.as_ptr().expose_provenance() as u64, table.len())
    }
    let fetches = timing.instruction_cache.as_ref().map(|fetching| fetching.cache());
    let data = timing.data.as_ref().and_then(|data| data.cache());
    let [fetches, data] = [fetches, data].map(|it| it.map(Cache::latest).unwrap_or_default());
    let (counters, targets) = timing.predictor.as_ref().map(Predictor::tables).unwrap_or_default();
    [extent(fetches), extent(data), extent(counters), extent(targets)]
}

fn target(opt_level: &str, verify: bool) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    for (flag, value) in [
        ("opt_level", opt_level),
        // Tail calls need them.
        ("preserve_frame_pointers", "true"),
        ("enable_verifier", if verify { "true" } else { "false" }),
        ("unwind_info", "false"),
        ("is_pic", "false"),
    ] {
        flags.set(flag, value).map_err(|error| error.to_string())?;
    }
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|it| it.to_string())
}

impl Compiler {
    pub fn new(sim: &mut Sim, verify: bool) -> Result<Compiler, Failure> {
        if cfg!(any(target_endian = "big", not(target_pointer_width = "64"))) {
            return Err(Failure::Host("it needs a 64-bit little-endian host".into()));
        }
        let targets = ["none", "speed"].map(|level| target(level, verify).map_err(Failure::Host));
        let [plain, optimising] = targets;
        let targets = [plain?, optimising?];
        let module =
            JITModule::new(JITBuilder::with_isa(targets[0].clone(), default_libcall_names()));
        sim.hart.slots.reserve(SPARE_SLOTS);
        let output = Output {
            slots_address: sim.hart.slots.as_ptr().addr(),
            mailbox: Box::default(),
            links: Links::new(),
            bails: Vec::new(),
            traces: Vec::new(),
            counters: Vec::new(),
            tables: Vec::new(),
        };
        let mut compiler = Compiler {
            context: module.make_context(),
            module: ManuallyDrop::new(module),
            builder_context: FunctionBuilderContext::new(),
            targets,
            trampoline: 0,
            table_lengths: timing_tables(&sim.around.timing).map(|(_, length)| length),
            output,
        };
        compiler.trampoline = compiler
            .define(false, |builder, _| emit::trampoline(builder))
            .map_err(|(Failure::Host(reason) | Failure::Function(reason))| Failure::Host(reason))?;
        Ok(compiler)
    }

    #[inline]
    pub fn has_lost_the_slots(&self, sim: &Sim) -> bool {
        self.output.slots_address != sim.hart.slots.as_ptr().addr()
    }

    /// Gives the address of the region's function. Its entries are numbered as in `region.entries`.
    pub fn compile(
        &mut self,
        sim: &mut Sim,
        region: &Region,
        number: usize,
    ) -> Result<u64, Failure> {
        self.define(region.is_worth_optimising(), |builder, output| {
            emit::region(builder, output, sim, region, number);
        })
    }

    /// The function's signature starts out empty, with the host's own calling convention.
    fn define(
        &mut self,
        optimise: bool,
        write: impl FnOnce(&mut FunctionBuilder, &mut Output),
    ) -> Result<u64, Failure> {
        self.module.clear_context(&mut self.context);
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        write(&mut builder, &mut self.output);
        builder.seal_all_blocks();
        builder.finalize(self.module.target_config());
        let describe = |error: ModuleError| Failure::Host(error.to_string());
        let id = self
            .module
            .declare_anonymous_function(&self.context.func.signature)
            .map_err(describe)?;
        let compiled = self
            .context
            .compile(&*self.targets[usize::from(optimise)], &mut ControlPlane::default());
        let buffer =
            &compiled.map_err(|error| Failure::Function(format!("{:?}", error.inner)))?.buffer;
        if !buffer.relocs().is_empty() {
            return Err(Failure::Function("it would need library calls".into()));
        }
        self.module
            .define_function_bytes(id, HOST_LINE_BYTES, buffer.data(), &[])
            .map_err(describe)?;
        self.module.finalize_definitions().map_err(describe)?;
        Ok(self.module.get_finalized_function(id).expose_provenance() as u64)
    }

    /// Runs from `entry`, beginning no instruction at or after `deadline`, which must be more than
    /// the entry's lead away. Gives the last region's number and, if it left in the middle of a
    /// block, the reason.
    ///
    /// # Safety
    /// `entry` must come from this compiler, and all its code must have been compiled for `sim`.
    pub unsafe fn run(
        &mut self,
        sim: &mut Sim,
        entry: Entry,
        deadline: u64,
    ) -> (usize, Option<&mut Reason>) {
        assert!(!self.has_lost_the_slots(sim), "the machine's slots have moved");
        assert!(sim.hart.slots.len() >= sim.isa().layout().slot_count() as usize);
        let Output { mailbox, links, bails, traces, .. } = &mut self.output;
        let Sim { hart, code, ledger, around, .. } = sim;
        let (budget, timing) = ((deadline - ledger.cycles()) as i64, &mut around.timing);
        let tables = timing_tables(timing);
        assert_eq!(tables.map(|(_, length)| length), self.table_lengths, "the core was exchanged");
        [mailbox.instruction_lines, mailbox.data_lines, mailbox.counters, mailbox.targets] =
            tables.map(|(address, _)| address);
        let mut retimer = Retimer { timing, ledger, code, links };
        mailbox.retimer = (&raw mut retimer).expose_provenance() as u64;
        mailbox.deadline = deadline;
        // SAFETY: the trampoline was compiled with this signature, and lives as long as the module.
        // The slots hold at least the machine's state, and nothing else uses them, the retimer or
        // the mailbox during the call. The module's comment says what else the code touches.
        let left = unsafe {
            let trampoline = mem::transmute::<usize, Trampoline>(self.trampoline as usize);
            trampoline(hart.slots.as_mut_ptr(), budget, entry.number, entry.code)
        };
        retimer.ledger.advance((budget - left) as u64);
        if let Some(position) = retimer.links.position(mailbox.exit) {
            hart.position = position;
            return (mailbox.region as usize, None);
        }
        let bail = &mut bails[mailbox.exit as usize];
        let (cycles, pipeline) = retimer.before(&traces[bail.trace], bail.index);
        retimer.ledger.advance(cycles);
        hart.position = Position { pipeline, ..bail.position };
        (mailbox.region as usize, Some(&mut bail.reason))
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        // SAFETY: the module is not used again, and none of its code is running: `run` borrows
        // the compiler for as long as it does.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() }
    }
}
