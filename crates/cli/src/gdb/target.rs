//! A run, as gdbstub drives it.

use std::collections::BTreeSet;

use coresweep_sim::Stop;
use coresweep_workload::Run;
use gdbstub::common::Signal;
use gdbstub::stub::SingleThreadStopReason as Reason;
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::single_register_access::{
    SingleRegisterAccess, SingleRegisterAccessOps,
};
use gdbstub::target::ext::base::singlethread::{
    SingleThreadBase, SingleThreadResume, SingleThreadResumeOps, SingleThreadSingleStep,
    SingleThreadSingleStepOps,
};
use gdbstub::target::ext::breakpoints::{
    Breakpoints, BreakpointsOps, SwBreakpoint, SwBreakpointOps,
};
use gdbstub::target::ext::target_description_xml_override::{
    TargetDescriptionXmlOverride, TargetDescriptionXmlOverrideOps,
};
use gdbstub::target::{Target, TargetError, TargetResult};

use super::registers::{CoreRegisters, Described, RegisterMap, RegisterNumber};
use crate::status::exit_status;
use crate::terminal;

pub type Never = std::convert::Infallible;

/// How long the program runs between two looks for an interrupt from the user.
const SLICE_CYCLES: u64 = 1 << 20;

pub struct Debuggee<'a, 'run> {
    run: &'a mut Run<'run>,
    registers: RegisterMap,
    breakpoints: BTreeSet<u32>,
    is_stepping: bool,
    /// The stop that the program cannot go on from.
    end: Option<Stop>,
}

impl<'a, 'run> Debuggee<'a, 'run> {
    pub fn new(run: &'a mut Run<'run>, registers: RegisterMap) -> Self {
        Debuggee { run, registers, breakpoints: BTreeSet::new(), is_stepping: false, end: None }
    }

    pub fn into_end(self) -> Option<Stop> {
        self.end
    }

    /// Runs for one step or one slice, and says what GDB should hear of it.
    pub fn advance(&mut self) -> Option<Reason<u32>> {
        if self.end.is_some() {
            return Some(Reason::Terminated(Signal::SIGABRT));
        }
        let cycles = if self.is_stepping { 1 } else { SLICE_CYCLES };
        let stop = self.run.resume(self.run.sim().tally().cycles + cycles);
        self.run.sim_mut().host_mut().flush();
        let reason = match &stop {
            Stop::Breakpoint => return Some(Reason::SwBreak(())),
            Stop::CycleLimit if self.run.sim().tally().cycles < self.run.max_cycles() => {
                return self.is_stepping.then_some(Reason::DoneStep);
            }
            Stop::Exit(code) => Reason::Exited(exit_status(*code)),
            // As signals, these leave the program's state open to inspection.
            Stop::CycleLimit => Reason::Signal(Signal::SIGXCPU),
            Stop::Fault(error) => {
                terminal::note(error);
                Reason::Signal(Signal::SIGABRT)
            }
        };
        self.end = Some(stop);
        Some(reason)
    }
}

fn or_refuse<T>(done: Option<T>) -> Result<T, TargetError<Never>> {
    done.ok_or(TargetError::NonFatal)
}

impl Target for Debuggee<'_, '_> {
    type Arch = Described;
    type Error = Never;

    fn base_ops(&mut self) -> BaseOps<'_, Described, Never> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(
        &mut self,
    ) -> Option<TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadBase for Debuggee<'_, '_> {
    fn read_registers(&mut self, registers: &mut CoreRegisters) -> TargetResult<(), Self> {
        *registers = self.registers.read_core(self.run.sim());
        Ok(())
    }

    fn write_registers(&mut self, registers: &CoreRegisters) -> TargetResult<(), Self> {
        or_refuse(self.registers.write_core(self.run.sim_mut(), registers))
    }

    /// Gives as many bytes as are RAM.
    fn read_addrs(&mut self, start: u32, data: &mut [u8]) -> TargetResult<usize, Self> {
        let bytes = (start..=u32::MAX).map_while(|at| self.run.sim().read_memory(at, 1)?.pop());
        let length = data.iter_mut().zip(bytes).map(|(place, byte)| *place = byte).count();
        or_refuse(Some(length).filter(|&length| length > 0))
    }

    fn write_addrs(&mut self, start: u32, data: &[u8]) -> TargetResult<(), Self> {
        or_refuse(self.run.sim_mut().write_memory(start, data))
    }

    fn support_single_register_access(&mut self) -> Option<SingleRegisterAccessOps<'_, (), Self>> {
        Some(self)
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleRegisterAccess<()> for Debuggee<'_, '_> {
    fn read_register(
        &mut self,
        (): (),
        number: RegisterNumber,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let bytes = or_refuse(self.registers.read(self.run.sim(), number))?;
        or_refuse(buffer.get_mut(..bytes.len()))?.copy_from_slice(&bytes);
        Ok(bytes.len())
    }

    fn write_register(
        &mut self,
        (): (),
        number: RegisterNumber,
        bytes: &[u8],
    ) -> TargetResult<(), Self> {
        or_refuse(self.registers.write(self.run.sim_mut(), number, bytes))
    }
}

impl SingleThreadResume for Debuggee<'_, '_> {
    fn resume(&mut self, _: Option<Signal>) -> Result<(), Never> {
        self.is_stepping = false;
        Ok(())
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Debuggee<'_, '_> {
    fn step(&mut self, _: Option<Signal>) -> Result<(), Never> {
        self.is_stepping = true;
        Ok(())
    }
}

impl Breakpoints for Debuggee<'_, '_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }
}

/// The engine holds the breakpoints, so the program's memory is never patched.
impl SwBreakpoint for Debuggee<'_, '_> {
    fn add_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.breakpoints.insert(address);
        self.run.set_breakpoints(self.breakpoints.iter().copied());
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        let was_set = self.breakpoints.remove(&address);
        self.run.set_breakpoints(self.breakpoints.iter().copied());
        Ok(was_set)
    }
}

impl TargetDescriptionXmlOverride for Debuggee<'_, '_> {
    fn target_description_xml(
        &self,
        _: &[u8],
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let rest = self.registers.xml.as_bytes().get(offset as usize..).unwrap_or_default();
        let length = length.min(rest.len()).min(buffer.len());
        buffer[..length].copy_from_slice(&rest[..length]);
        Ok(length)
    }
}
