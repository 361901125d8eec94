//! The peripherals of a PIC24.
//!
//! The UARTs send at once, to standard output, and receive from standard input. Every other
//! peripheral register is plain storage, and its first use gives a warning.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use coresweep_program::{Program, SymbolKind};

use super::Outcome;
use super::console::{Console, Stream};
use super::uart::Receiver;

/// The description answers first, for the CPU's own registers.
pub const ADDRESSES: Range<u32> = 0..0x800;
/// The device of a program whose symbols name no UART.
const USUAL_DEVICE: &str = "PIC24FJ128GA";
/// Runs of its registers, each with the address of the first.
const USUAL_REGISTERS: [(u32, &str); 24] = [
    (0x060, "CNEN1 CNEN2 - - CNPU1 CNPU2"),
    (0x084, "IFS0 IFS1 IFS2 IFS3 IFS4 - - - IEC0 IEC1 IEC2 IEC3 IEC4"),
    (
        0x0a4,
        "IPC0 IPC1 IPC2 IPC3 IPC4 IPC5 IPC6 IPC7 IPC8 IPC9 IPC10 IPC11 IPC12 IPC13 - IPC15 IPC16",
    ),
    (0x100, "TMR1 PR1 T1CON TMR2 TMR3HLD TMR3 PR2 PR3 T2CON T3CON"),
    (0x114, "TMR4 TMR5HLD TMR5 PR4 PR5 T4CON T5CON"),
    (0x140, "IC1BUF IC1CON IC2BUF IC2CON IC3BUF IC3CON IC4BUF IC4CON IC5BUF IC5CON"),
    (0x180, "OC1RS OC1R OC1CON OC2RS OC2R OC2CON OC3RS OC3R OC3CON"),
    (0x192, "OC4RS OC4R OC4CON OC5RS OC5R OC5CON"),
    (0x200, "I2C1RCV I2C1TRN I2C1BRG I2C1CON I2C1STAT I2C1ADD I2C1MSK"),
    (0x210, "I2C2RCV I2C2TRN I2C2BRG I2C2CON I2C2STAT I2C2ADD I2C2MSK"),
    (0x220, "U1MODE U1STA U1TXREG U1RXREG U1BRG - - - U2MODE U2STA U2TXREG U2RXREG U2BRG"),
    (0x240, "SPI1STAT SPI1CON1 SPI1CON2 - SPI1BUF"),
    (0x260, "SPI2STAT SPI2CON1 SPI2CON2 - SPI2BUF"),
    (0x2c0, "TRISA PORTA LATA TRISB PORTB LATB TRISC PORTC LATC TRISD PORTD LATD"),
    (0x2d8, "TRISE PORTE LATE TRISF PORTF LATF TRISG PORTG LATG"),
    (0x300, "ADC1BUF0 ADC1BUF1 ADC1BUF2 ADC1BUF3 ADC1BUF4 ADC1BUF5 ADC1BUF6 ADC1BUF7"),
    (0x310, "ADC1BUF8 ADC1BUF9 ADC1BUFA ADC1BUFB ADC1BUFC ADC1BUFD ADC1BUFE ADC1BUFF"),
    (0x320, "AD1CON1 AD1CON2 AD1CON3 - AD1CHS - AD1PCFG - AD1CSSL"),
    (0x600, "PMCON PMMODE PMADDR PMDOUT2 PMDIN1 PMDIN2 PMAEN PMSTAT"),
    (0x620, "ALRMVAL ALCFGRPT RTCVAL RCFGCAL - - - - CMCON CVRCON"),
    (0x640, "CRCCON CRCXOR CRCDAT CRCWDAT"),
    (0x6c0, "ODCA - - ODCB - - ODCC - - ODCD - - ODCE - - ODCF - - ODCG"),
    (0x740, "RCON OSCCON CLKDIV - OSCTUN"),
    (0x760, "NVMCON - - NVMKEY - - - - PMD1 PMD2 PMD3"),
];

const DATA_WAITING: u16 = 1 << 0;
const RECEIVER_IDLE: u16 = 1 << 4;
const TRANSMITTER_EMPTY: u16 = 1 << 8;
const WRITABLE_STATUS: u16 = 0xf4e0;

#[derive(Clone, Copy, PartialEq)]
enum UartRegister {
    Setting,
    Status,
    Transmit,
    Receive,
}

#[derive(Clone)]
pub struct Peripherals {
    /// By even address, as all of these are.
    uart: BTreeMap<u32, UartRegister>,
    names: BTreeMap<u32, String>,
    written: BTreeMap<u32, u16>,
    warned_of: BTreeSet<u32>,
    receiver: Receiver,
}

impl Peripherals {
    pub fn new(program: &Program) -> Peripherals {
        let mut registers = linked_registers(program);
        let mut suffix = String::new();
        if !registers.iter().any(|(_, name)| uart_register(name) == Some(UartRegister::Transmit)) {
            (registers, suffix) = (usual_registers(), format!(" on a {USUAL_DEVICE}"));
        }
        let uart = registers.iter().filter_map(|&(at, name)| Some((at, uart_register(name)?)));
        Peripherals {
            uart: uart.collect(),
            names: registers.iter().map(|&(at, name)| (at, format!("{name}{suffix}"))).collect(),
            written: BTreeMap::new(),
            warned_of: BTreeSet::new(),
            receiver: Receiver::default(),
        }
    }

    /// Whether reading it again could give something else.
    pub fn is_live(&self, address: u32) -> bool {
        self.uart.contains_key(&(address & !1))
    }

    pub fn read(&mut self, address: u32, console: &mut Console) -> u16 {
        let (register, is_low) = (address & !1, address & 1 == 0);
        let written = self.written.get(&register).copied().unwrap_or(0);
        let word = match self.kind(register, console) {
            Some(UartRegister::Status) => {
                let waiting = if is_low && self.receiver.poll(console) { DATA_WAITING } else { 0 };
                written & WRITABLE_STATUS | TRANSMITTER_EMPTY | RECEIVER_IDLE | waiting
            }
            Some(UartRegister::Receive) if is_low => self.receiver.take().into(),
            Some(UartRegister::Receive | UartRegister::Transmit) => 0,
            Some(UartRegister::Setting) | None => written,
        };
        if is_low { word } else { word >> 8 }
    }

    pub fn write(&mut self, address: u32, bytes: &[u8], console: &mut Console) -> Outcome<()> {
        let register = address & !1;
        let word = self.written.entry(register).or_default();
        let mut lanes = word.to_le_bytes();
        lanes.iter_mut().skip(address as usize & 1).zip(bytes).for_each(|(old, &new)| *old = new);
        *word = u16::from_le_bytes(lanes);
        if self.kind(register, console) == Some(UartRegister::Transmit) && address == register {
            self.receiver.note_activity();
            console.write(Stream::Output, &lanes[..1])?;
        }
        Ok(())
    }

    fn kind(&mut self, register: u32, console: &mut Console) -> Option<UartRegister> {
        let kind = self.uart.get(&register).copied();
        if kind.is_none() && self.warned_of.insert(register) {
            let name = self.names.get(&register).map_or(String::new(), |name| format!(" ({name})"));
            console.warn(format!(
                "the peripheral register at {register:#06x}{name} is not modelled; it acts as plain memory"
            ));
        }
        kind
    }
}

/// XC16's linker scripts define each register's name with `_` before it. Of several names for one
/// address, the longest comes last: the shorter ones are those of whole peripherals.
fn linked_registers(program: &Program) -> Vec<(u32, &str)> {
    let constants = program.symbols.iter().filter(|it| it.kind == SymbolKind::Constant);
    let is_register =
        |name: &&str| name.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit());
    let mut registers: Vec<_> = constants
        .filter(|symbol| ADDRESSES.contains(&symbol.address) && symbol.address % 2 == 0)
        .filter_map(|symbol| {
            Some((symbol.address, symbol.name.strip_prefix('_').filter(is_register)?))
        })
        .collect();
    // `OSCCONL` is only the low byte of `OSCCON`.
    let whole: BTreeSet<_> = registers.iter().copied().collect();
    registers.retain(|&(at, name)| {
        name.strip_suffix('L').is_none_or(|stem| !whole.contains(&(at, stem)))
    });
    registers.sort_by_key(|(_, name)| name.len());
    registers
}

fn usual_registers() -> Vec<(u32, &'static str)> {
    let runs = USUAL_REGISTERS
        .iter()
        .flat_map(|&(first, names)| (first..).step_by(2).zip(names.split(' ')));
    runs.filter(|&(_, name)| name != "-").collect()
}

fn uart_register(name: &str) -> Option<UartRegister> {
    match name.strip_prefix('U')?.strip_prefix(|it: char| it.is_ascii_digit())? {
        "MODE" | "BRG" => Some(UartRegister::Setting),
        "STA" => Some(UartRegister::Status),
        "TXREG" => Some(UartRegister::Transmit),
        "RXREG" => Some(UartRegister::Receive),
        _ => None,
    }
}
