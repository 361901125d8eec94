//! Linux system calls, as far as a static program with no files needs them.
//!
//! What a call does is written once. A family's record gives its registers, and names its numbering.

use coresweep_family::{Linux, Numbering};

use super::console::{Console, Stream};
use super::guest::{Guest, Words};
use super::process::Process;
use super::{CYCLES_PER_SECOND, Outcome};
use crate::Stop;

const PROCESS_ID: u32 = 1;
const MOST_BUFFERS: u32 = 1024;
const MOST_RANDOM_BYTES: u32 = 1 << 20;
const MAP_FIXED: u32 = 0x10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Read,
    Write,
    WriteVector,
    Close,
    Exit,
    Kill {
        signal_argument: usize,
    },
    Break,
    Map {
        anonymous_flag: u32,
    },
    Unmap,
    Clock,
    Random,
    /// Keeps the first argument in the description's state of this name.
    Remember(&'static str),
    /// Nothing to do but give this result.
    Succeed(u32),
    Fail(Errno),
}

/// Numbered as in the kernel's generic table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errno {
    NoFile = 2,
    BadDescriptor = 9,
    NoMemory = 12,
    BadAddress = 14,
    Invalid = 22,
    NotTerminal = 25,
    CannotSeek = 29,
    NoSuchCall = 38,
}

pub type Reply = Result<u32, Errno>;

pub struct Convention<'a> {
    pub file: &'a str,
    pub linux: &'a Linux,
    pub is_embedded: bool,
}

/// The kernel's generic numbers, which RISC-V and the HTIF proxy use.
pub fn generic_call(number: u32) -> Call {
    match number {
        29 => Call::Fail(Errno::NotTerminal),        // ioctl
        56 | 78 | 1024 => Call::Fail(Errno::NoFile), // openat, readlinkat, open
        57 => Call::Close,
        62 => Call::Fail(Errno::CannotSeek),
        63 => Call::Read,
        64 => Call::Write,
        66 => Call::WriteVector,
        93 | 94 => Call::Exit,
        96 | 172 | 178 => Call::Succeed(PROCESS_ID), // set_tid_address, getpid, gettid
        99 | 134 | 135 => Call::Succeed(0), // set_robust_list, rt_sigaction, rt_sigprocmask
        129 | 130 => Call::Kill { signal_argument: 1 },
        131 => Call::Kill { signal_argument: 2 },
        214 => Call::Break,
        215 => Call::Unmap,
        222 => Call::Map { anonymous_flag: 0x20 },
        226 => Call::Succeed(0), // mprotect
        278 => Call::Random,
        403 => Call::Clock,
        _ => Call::Fail(Errno::NoSuchCall),
    }
}

fn o32_call(number: u32) -> Call {
    match number {
        4001 | 4246 => Call::Exit,
        4003 => Call::Read,
        4004 => Call::Write,
        4005 | 4085 | 4288 | 4298 => Call::Fail(Errno::NoFile), // open, readlink and their `at` forms
        4006 => Call::Close,
        4019 | 4140 => Call::Fail(Errno::CannotSeek),
        4020 | 4222 | 4252 => Call::Succeed(PROCESS_ID), // getpid, gettid, set_tid_address
        4037 | 4236 => Call::Kill { signal_argument: 1 },
        4045 => Call::Break,
        4054 => Call::Fail(Errno::NotTerminal), // ioctl
        4090 | 4210 => Call::Map { anonymous_flag: 0x800 },
        4091 => Call::Unmap,
        4125 | 4147 => Call::Succeed(0), // mprotect, cacheflush
        4146 => Call::WriteVector,
        4194 | 4195 => Call::Succeed(0), // rt_sigaction, rt_sigprocmask
        4266 => Call::Kill { signal_argument: 2 },
        4283 => Call::Remember("thread_pointer"), // set_thread_area
        4353 => Call::Random,
        4403 => Call::Clock,
        _ => Call::Fail(Errno::NoSuchCall),
    }
}

impl Convention<'_> {
    pub fn serve(
        &self,
        words: &mut Words,
        process: &mut Process,
        console: &mut Console,
    ) -> Outcome<()> {
        let Convention { file, linux, is_embedded } = *self;
        let register = |index| words.guest.register(file, index);
        let number =
            register(linux.embedded_number.filter(|_| is_embedded).unwrap_or(linux.number));
        let is_o32 = linux.numbering == Numbering::O32;
        let call = if is_o32 { o32_call(number) } else { generic_call(number) };
        let reply = perform(call, linux.arguments.map(register), words, process, console)?;
        let result = reply.unwrap_or_else(|errno| {
            let errno = if is_o32 && errno == Errno::NoSuchCall { 89 } else { errno as u32 };
            if linux.failed.is_some() { errno } else { errno.wrapping_neg() }
        });
        words.guest.set_register(file, linux.result, result);
        if let Some(failed) = linux.failed {
            words.guest.set_register(file, failed, reply.is_err().into());
        }
        Ok(())
    }
}

pub fn perform(
    call: Call,
    arguments: [u32; 4],
    words: &mut Words,
    process: &mut Process,
    console: &mut Console,
) -> Outcome<Reply> {
    let [first, second, third, fourth] = arguments;
    Ok(match call {
        Call::Read if first == 0 => fill(words.guest, second, &console.read(third)),
        Call::Write => write(first, second, third, words, console)?,
        Call::WriteVector => write_vector(first, second, third, words, console)?,
        Call::Close if first <= 2 => Ok(0),
        Call::Read | Call::Close => Err(Errno::BadDescriptor),
        Call::Exit => return Err(Stop::Exit(i32::from(first as u8))),
        Call::Kill { signal_argument } => match arguments[signal_argument] {
            0 => Ok(0),
            signal @ 1..=64 => return Err(Stop::Exit(128 + signal as i32)),
            _ => Err(Errno::Invalid),
        },
        Call::Break => Ok(process.set_break(words.guest, first)),
        Call::Map { anonymous_flag } if fourth & anonymous_flag == 0 => Err(Errno::BadDescriptor),
        Call::Map { .. } if second == 0 || fourth & MAP_FIXED != 0 => Err(Errno::Invalid),
        Call::Map { .. } => process.map(words.guest, second).ok_or(Errno::NoMemory),
        Call::Unmap => {
            process.unmap(words.guest, first, second);
            Ok(0)
        }
        Call::Clock => write_time(second, words).map(|()| 0).ok_or(Errno::BadAddress),
        Call::Random => {
            fill(words.guest, first, &process.random_bytes(second.min(MOST_RANDOM_BYTES) as usize))
        }
        Call::Remember(state) => {
            words.guest.set_register(state, 0, first);
            Ok(0)
        }
        Call::Succeed(result) => Ok(result),
        Call::Fail(errno) => Err(errno),
    })
}

fn fill(guest: &mut dyn Guest, address: u32, bytes: &[u8]) -> Reply {
    if !bytes.is_empty() {
        guest.write(address, bytes).ok_or(Errno::BadAddress)?;
    }
    Ok(bytes.len() as u32)
}

fn write(
    descriptor: u32,
    address: u32,
    length: u32,
    words: &Words,
    console: &mut Console,
) -> Outcome<Reply> {
    let stream = match descriptor {
        1 => Stream::Output,
        2 => Stream::Error,
        _ => return Ok(Err(Errno::BadDescriptor)),
    };
    match words.guest.read(address, length) {
        Some(bytes) => console.write(stream, &bytes).map(|()| Ok(length)),
        None if length == 0 => Ok(Ok(0)),
        None => Ok(Err(Errno::BadAddress)),
    }
}

fn write_vector(
    descriptor: u32,
    table: u32,
    count: u32,
    words: &Words,
    console: &mut Console,
) -> Outcome<Reply> {
    if count > MOST_BUFFERS {
        return Ok(Err(Errno::Invalid));
    }
    let mut total: u32 = 0;
    for index in 0..count {
        let reply = match words.element(table, 2 * index).zip(words.element(table, 2 * index + 1)) {
            Some((address, length)) => write(descriptor, address, length, words, console)?,
            None => Err(Errno::BadAddress),
        };
        match reply {
            Ok(length) => total = total.saturating_add(length),
            Err(_) if total > 0 => break,
            Err(errno) => return Ok(Err(errno)),
        }
    }
    Ok(Ok(total))
}

/// Fills a `timespec` of two 64-bit fields.
fn write_time(address: u32, words: &mut Words) -> Option<()> {
    let cycles = words.guest.cycles();
    let nanoseconds = cycles % CYCLES_PER_SECOND * 1_000_000_000 / CYCLES_PER_SECOND;
    words.write_double(address, cycles / CYCLES_PER_SECOND)?;
    words.write_double(address.checked_add(8)?, nanoseconds)
}
