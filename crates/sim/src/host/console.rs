//! The program's three standard streams.

use std::io::{self, BufRead, ErrorKind, IsTerminal, Read, Write};
use std::sync::Arc;

use coresweep_source::Error;

use super::Outcome;
use crate::Stop;

/// For each stream.
const MOST_KEPT_BYTES: usize = 16 << 20;
const MOST_WARNINGS: usize = 16;
/// What a shell reports for a program that wrote to a closed pipe.
const BROKEN_PIPE: i32 = 128 + 13;

#[derive(Clone, Debug)]
pub enum Input {
    Bytes(Arc<[u8]>),
    /// Our own standard input, read only when the program asks for it.
    Inherit,
}

impl Default for Input {
    fn default() -> Input {
        Input::Bytes(Arc::default())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Output {
    /// Kept for the caller. More than 16 MiB on a stream is a fault.
    #[default]
    Capture,
    /// Written to our own streams as it comes, without limit. The first 16 MiB are kept too.
    Inherit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stream {
    Output,
    Error,
}

#[derive(Clone)]
pub(super) struct Console {
    input: Input,
    consumed: usize,
    /// The request being served has found no input left, as it always will.
    pub is_starved: bool,
    pub has_been_read: bool,
    output: Output,
    kept: [Vec<u8>; 2],
    pub warnings: Vec<String>,
}

impl Console {
    pub fn new(input: Input, output: Output) -> Console {
        Console {
            input,
            consumed: 0,
            is_starved: false,
            has_been_read: false,
            output,
            kept: Default::default(),
            warnings: Vec::new(),
        }
    }

    pub fn kept(&self, stream: Stream) -> &[u8] {
        &self.kept[stream as usize]
    }

    pub fn write(&mut self, stream: Stream, bytes: &[u8]) -> Outcome<()> {
        let kept = &mut self.kept[stream as usize];
        let room = MOST_KEPT_BYTES - kept.len();
        kept.extend_from_slice(&bytes[..bytes.len().min(room)]);
        let written = match (self.output, stream) {
            (Output::Capture, _) if bytes.len() > room => {
                let title = format!("the program printed more than {} MiB", MOST_KEPT_BYTES >> 20);
                let help =
                    "print less, or use `coresweep run` without `--json`, which has no limit";
                return Err(Stop::Fault(Error::new(title, help)));
            }
            (Output::Capture, _) => Ok(()),
            (Output::Inherit, Stream::Output) => io::stdout().write_all(bytes),
            (Output::Inherit, Stream::Error) => {
                self.flush();
                io::stderr().write_all(bytes)
            }
        };
        written.map_err(|error| match error.kind() {
            ErrorKind::BrokenPipe => Stop::Exit(BROKEN_PIPE),
            _ => Stop::Fault(Error::new(
                format!("cannot write the program's output: {error}"),
                "check the place that it is sent to",
            )),
        })
    }

    /// Our own remark on the run. It is shown at once, since firmware may never end.
    pub fn warn(&mut self, warning: String) {
        if self.output == Output::Inherit {
            self.flush();
            writeln!(io::stderr(), "warning: {warning}").ok();
        }
        self.warnings.push(warning);
    }

    /// For a remark that the program could cause without end.
    pub fn warn_once(&mut self, warning: &str) {
        if self.warnings.len() < MOST_WARNINGS && self.warnings.iter().all(|it| it != warning) {
            self.warn(warning.into());
        }
    }

    pub fn flush(&mut self) {
        if self.output == Output::Inherit {
            // A stream that is broken stays so, and the next write reports it.
            io::stdout().flush().ok();
        }
    }

    /// Reads `most` bytes, or fewer at the end of the input or of a line typed at a terminal. It
    /// waits for them, so that the pace of a pipe cannot change a cycle count.
    pub fn read(&mut self, most: u32) -> Vec<u8> {
        let typed = matches!(self.input, Input::Inherit) && io::stdin().is_terminal();
        self.take(most, typed)
    }

    pub fn read_line(&mut self, most: u32) -> Vec<u8> {
        self.take(most, true)
    }

    fn take(&mut self, most: u32, one_line: bool) -> Vec<u8> {
        self.flush();
        let source: &mut dyn BufRead = match &self.input {
            Input::Bytes(bytes) => &mut &bytes[self.consumed..],
            Input::Inherit => &mut io::stdin().lock(),
        };
        let (mut source, mut bytes) = (source.take(most.into()), Vec::new());
        // An input that cannot be read has ended.
        match one_line {
            true => source.read_until(b'\n', &mut bytes).ok(),
            false => source.read_to_end(&mut bytes).ok(),
        };
        self.consumed += bytes.len();
        self.has_been_read = true;
        self.is_starved = bytes.is_empty() && most > 0;
        bytes
    }
}
