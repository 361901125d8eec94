//! The world outside the core: every way in which programs print, read and exit.
//!
//! All conventions are live at once, so no option names one. A program reaches its three standard
//! streams and the [`Folders`] that it is given. It has no clock but its own cycle count.

mod abi;
mod clock;
mod console;
mod course;
mod descriptors;
mod errno;
mod file_system;
mod finisher;
mod folders;
mod frames;
mod guest;
mod heap;
mod htif;
mod java;
mod linux;
mod pic24;
mod process;
mod random;
mod requests;
mod semihosting;
mod signals;
#[cfg(test)]
mod tests;
mod uart;

use std::ops::Range;
use std::path::Path;

use coresweep_family::{Device, Family};
use coresweep_program::Program;
use coresweep_source::Result;

use crate::Stop;
use crate::buried::is_buried;
use abi::Abi;
use console::Console;
pub use console::{Input, Output};
use course::Course;
pub use folders::Folders;
pub use guest::Guest;
use htif::Htif;
use pic24::Peripherals;
use process::Process;
use random::Random;
use semihosting::Semihosting;
use uart::{Receiver, Uart};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What follows the program's name in `argv`.
    pub arguments: Vec<String>,
    pub input: Input,
    pub output: Output,
    /// The source of everything random.
    pub seed: u64,
    pub folders: Folders,
}

/// The instruction with which a program asks for its host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostCall {
    SystemCall = 0,
    Breakpoint = 1,
    /// The core has stopped for good, and the program is done.
    Halt = 2,
}

#[derive(Clone)]
pub struct Host {
    console: Console,
    process: Process,
    course: Course,
    family: &'static Family,
    is_embedded: bool,
    semihosting: Option<Semihosting>,
    htif: Option<Htif>,
    uart: Option<Uart>,
    /// For the devices that are described.
    receiver: Receiver,
    has_finisher: bool,
    global_pointer: Option<u32>,
    pic24: Option<Peripherals>,
}

impl Host {
    pub fn new(family: &'static Family, program: &Program, options: Options) -> Host {
        let is_free = |range| !program.segments.iter().any(|it| it.overlaps(widen(&range)));
        let has = |device| family.host.devices.contains(&device);
        let has_at = |device, at: Range<u32>| {
            has(device) && (is_buried(program, &widen(&at)) || is_free(at))
        };
        // Without its folder, so that moving a program does not change its cycle count.
        let name = Path::new(&program.name).file_name().unwrap_or_default().to_string_lossy();
        let command = [vec![name.into_owned()], options.arguments].concat();
        let abi = family.host.linux.as_ref().map_or(&abi::GENERIC, |it| Abi::of(it.numbering));
        Host {
            console: Console::new(options.input, options.output),
            family,
            is_embedded: program.abi.embedded,
            semihosting: family.host.semihosting.map(|_| Semihosting::new(program, &command)),
            process: Process::new(program, command, options.seed, options.folders, abi),
            course: Course::new(program),
            htif: Htif::find(program).filter(|_| has(Device::Htif)),
            uart: has_at(Device::Uart, uart::ADDRESSES).then(Uart::default),
            pic24: has(Device::Pic24Peripherals).then(|| Peripherals::new(program)),
            global_pointer: program.symbol("__global_pointer$").map(|it| it.address),
            receiver: Receiver::default(),
            has_finisher: has_at(Device::Finisher, finisher::ADDRESSES),
        }
    }

    /// Gives the program its initial stack. Call it once the segments are loaded.
    pub fn start(&mut self, guest: &mut dyn Guest) -> Result<()> {
        let Family { calls, host, .. } = self.family;
        if let Some(register) = calls.stack_pointer.filter(|_| host.linux.is_some()) {
            let stack_pointer = self.process.start(guest)?;
            guest.set_register(&calls.file, register, stack_pointer);
        }
        if let Some((register, address)) = calls.global_pointer.zip(self.global_pointer) {
            guest.set_register(&calls.file, register, address);
        }
        Ok(())
    }

    /// The guard below the stack that a program is given, and that stack.
    pub fn stack(&self) -> Option<[Range<u64>; 2]> {
        self.family.host.linux.as_ref().map(|_| self.process.stack())
    }

    pub fn reseed(&mut self, seed: u64) {
        self.process.random = Random(seed);
    }

    /// Where no instruction exits, a run ends on reaching the one that would stop it.
    pub fn counts_exit(&self) -> bool {
        self.family.host.exit_status.is_none()
    }

    /// Drops the devices that stand in for a board.
    pub fn give_way_to_board(&mut self, is_ram: impl Fn(&Range<u64>) -> bool) {
        (self.uart, self.has_finisher) = (None, false);
        // A link script may put `tohost` on the board's own device for exits.
        self.htif.take_if(|it| !is_ram(&widen(&it.tohost())));
    }

    pub fn print(&mut self, byte: u8) -> Outcome<()> {
        self.console.is_starved = false;
        self.receiver.note_activity();
        self.console.write(console::Stream::Output, &[byte])
    }

    /// If it `waits`, a line is read at once; otherwise only once the program keeps asking.
    pub fn has_input(&mut self, waits: bool) -> bool {
        if waits {
            self.receiver.wait(&mut self.console);
        }
        self.receiver.poll(&mut self.console)
    }

    /// The byte that has arrived for a described device, which is left there.
    pub(crate) fn peek_input(&self) -> Option<u8> {
        self.receiver.peek()
    }

    /// Like [`Host::device_read`] without its effects, for the UART.
    pub(crate) fn peek_device(&self, address: u32) -> Option<u8> {
        self.uart.as_ref().filter(|_| uart::ADDRESSES.contains(&address)).map(|it| it.peek(address))
    }

    pub fn take_input(&mut self) -> u8 {
        self.receiver.take()
    }

    /// Addresses that are not RAM: accesses go to [`Host::device_read`] and [`Host::device_write`].
    pub fn devices(&self) -> Vec<Range<u32>> {
        let peripherals = self.pic24.iter().map(|_| pic24::ADDRESSES);
        self.uart.iter().map(|_| uart::ADDRESSES).chain(peripherals).collect()
    }

    /// RAM where each store must be followed by [`Host::stored`].
    pub fn watched(&self) -> Vec<Range<u32>> {
        let finisher = self.has_finisher.then_some(finisher::ADDRESSES);
        self.htif.iter().map(Htif::tohost).chain(finisher).collect()
    }

    /// Whether a device's register can change without being written.
    pub fn is_live(&self, address: u32) -> bool {
        self.pic24.as_ref().is_none_or(|peripherals| peripherals.is_live(address))
    }

    /// The 16550's registers are bytes, whatever the size of the access.
    pub fn device_read(&mut self, address: u32, _size: u32) -> u32 {
        self.console.is_starved = false;
        if let Some(peripherals) = &mut self.pic24 {
            return peripherals.read(address, &mut self.console).into();
        }
        self.uart.as_mut().map_or(0, |uart| uart.read(address, &mut self.console).into())
    }

    pub fn device_write(&mut self, address: u32, size: u32, value: u32) -> Option<Stop> {
        if let Some(peripherals) = &mut self.pic24 {
            let bytes = &value.to_le_bytes()[..size as usize];
            return peripherals.write(address, bytes, &mut self.console).err();
        }
        self.uart.as_mut()?.write(address, value as u8, &mut self.console).err()
    }

    pub fn stored(&mut self, guest: &mut dyn Guest, address: u32) -> Option<Stop> {
        let mut words = self.process.words(guest);
        match &mut self.htif {
            Some(htif) if htif.tohost().contains(&address) => {
                htif.stored(address, &mut words, &mut self.process, &mut self.console).err()
            }
            _ if self.has_finisher && address == finisher::ADDRESSES.start => {
                finisher::command(words.read(address)?)
            }
            _ => None,
        }
    }

    /// Whether a watched address is known by its symbol, and not by convention.
    pub fn is_named(&self, address: u32) -> bool {
        self.htif.as_ref().is_some_and(|htif| htif.tohost().contains(&address))
    }

    /// The exit that the low word of `tohost` stands for, unless the word at the address that
    /// comes with it is about to make it a console command.
    pub fn pending_exit(&self) -> Option<(Stop, u32)> {
        self.htif.as_ref()?.pending_exit()
    }

    /// Serves the instruction at `guest.pc()`. False if it is not a request to the host.
    pub fn call(&mut self, kind: HostCall, guest: &mut dyn Guest) -> Outcome<bool> {
        self.console.is_starved = false;
        let (Family { calls, host, .. }, is_breakpoint) =
            (self.family, kind == HostCall::Breakpoint);
        if let Some(register) = host.exit_status.filter(|_| is_breakpoint) {
            return Err(Stop::Exit((guest.register(&calls.file, register) as i16).into()));
        }
        match kind {
            HostCall::Halt => Err(Stop::Exit(0)),
            HostCall::SystemCall => self.system_call(guest),
            HostCall::Breakpoint => self.semihosting_call(guest),
        }
    }

    /// Whether the last call or device read only found that the input has ended. A loop of such
    /// requests gets nowhere.
    pub fn is_starved(&self) -> bool {
        self.console.is_starved
    }

    pub fn has_asked_for_input(&self) -> bool {
        self.console.has_been_read
    }

    /// The most memory that the program has held by asking for it.
    pub fn peak_heap_bytes(&self) -> u32 {
        self.process.heap.peak_bytes
    }

    pub fn output(&self) -> &[u8] {
        self.console.kept(console::Stream::Output)
    }

    pub fn error_output(&self) -> &[u8] {
        self.console.kept(console::Stream::Error)
    }

    /// What the program used that is not modelled.
    pub fn warnings(&self) -> &[String] {
        &self.console.warnings
    }

    pub fn warn(&mut self, warning: String) {
        self.console.warn(warning);
    }

    /// Passes on a last line that has no line end.
    pub fn flush(&mut self) {
        self.console.flush();
    }
}

/// The result of serving a request, or the end of the run.
type Outcome<T> = std::result::Result<T, Stop>;

fn widen(range: &Range<u32>) -> Range<u64> {
    range.start.into()..range.end.into()
}
