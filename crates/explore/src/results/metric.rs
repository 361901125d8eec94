//! Every figure of a design point, defined once.
//!
//! The CSV and JSON files, the tables, the plots, the page and the manual all read this table. So a
//! new figure is a row here, and the code that measures it.

use coresweep_energy::Energy;
use coresweep_hw::Speed;
use coresweep_machine::Label;
use coresweep_workload::Measurement;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Design, Figures, Hardware, Point, thousandths};
use Model::{Area, Clock, CoreEnergy, Timing};
use Source::{Counted, Difference, Gain, OfEnergy, OfMachine, OfPoint, OfSpeed};

/// What a figure is. It serializes as an entry of `figures` in `results.json`.
#[derive(Clone, Copy, Serialize)]
pub struct Definition {
    pub name: &'static str,
    pub unit: &'static str,
    pub better: Better,
    /// How many a table shows.
    pub decimals: usize,
    /// It is as far to be trusted as the least trusted of these. Without any, it is exact.
    pub rests_on: &'static [Model],
    pub meaning: &'static str,
    /// Files hold it without a decimal point.
    #[serde(skip)]
    pub is_whole: bool,
    #[serde(skip)]
    source: Source,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Better {
    Less,
    More,
}

/// A part of the model that has a label of trust.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Model {
    #[serde(rename = "cycles")]
    Timing,
    Area,
    Clock,
    /// The core's part of the energy, and all of it.
    CoreEnergy,
    Energy,
}

#[derive(Clone, Copy)]
enum Source {
    Counted(fn(&Measurement) -> u64),
    OfMachine(fn(&Hardware) -> Option<f64>),
    OfPoint(fn(&Hardware, Option<&Figures>) -> Option<f64>),
    OfSpeed(fn(Speed) -> Option<f64>),
    /// With the time in nanoseconds, and the bytes that were processed.
    OfEnergy(fn(Energy, f64, Option<f64>) -> Option<f64>),
    /// The baseline's value over the point's.
    Gain(Metric),
    /// The point's value less the baseline's.
    Difference(Metric),
}

/// What a row has unless it says otherwise.
const USUAL: Definition = Definition {
    name: "",
    unit: "",
    better: Better::Less,
    decimals: 0,
    rests_on: &[],
    meaning: "",
    is_whole: true,
    source: Counted(|_| 0),
};

/// The unit of a ratio. It follows each number, where other units stand in the heading.
pub const TIMES: &str = "×";

macro_rules! table {
    ($($(#[$attribute:meta])* $metric:ident $key:literal { $($field:ident: $value:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, JsonSchema)]
        pub enum Metric {
            $($(#[$attribute])* #[serde(rename = $key)] $metric,)*
        }

        #[allow(clippy::needless_update)]
        const TABLE: &[(Metric, &str, Definition)] =
            &[$((Metric::$metric, $key, Definition { $($field: $value,)* ..USUAL }),)*];
    };
}

// A figure that compares a point with its baseline cannot be an objective or a limit.
table! {
    Cycles "cycles" {
        name: "Cycles", rests_on: &[Timing],
        meaning: "Those of the measured region",
        source: Counted(|run| run.region.cycles),
    }
    CodeBytes "code_bytes" {
        name: "Code", unit: "bytes",
        meaning: "The program's executable sections",
        source: Counted(|run| run.code_bytes),
    }
    AreaKge "area_kge" {
        name: "Area", unit: "kGE", decimals: 2, is_whole: false, rests_on: &[Area],
        meaning: "The core, its extensions and their interface; and `memory_kge`",
        source: OfPoint(|hardware, figures| Some(area_kge(hardware, figures))),
    }
    Instructions "instructions" {
        name: "Instructions",
        meaning: "Those retired in the region",
        source: Counted(|run| run.region.instructions),
    }
    RegionCodeBytes "region_code_bytes" {
        name: "Region's code", unit: "bytes",
        meaning: "The functions that ran in the region",
        source: Counted(|run| run.region_code_bytes),
    }
    TableBytes "table_bytes" {
        name: "Tables", unit: "bytes",
        meaning: "Read-only data",
        source: Counted(|run| run.table_bytes),
    }
    StackBytes "stack_bytes" {
        name: "Stack", unit: "bytes",
        meaning: "The furthest that the stack grew in the region",
        source: Counted(|run| run.stack_bytes),
    }
    UnitCycles "unit_cycles" {
        name: "Unit's own cycles", rests_on: &[Timing],
        meaning: "The extensions' own work, without staging",
        source: Counted(|run| run.unit_cycles),
    }
    RandomBits "random_bits" {
        name: "Random bits",
        meaning: "Fresh bits that descriptions drew",
        source: Counted(|run| run.random_bits),
    }
    ClockPs "clock_ps" {
        name: "Clock", unit: "ps", rests_on: &[Clock],
        meaning: "The longest path in the core or an extension",
        source: OfMachine(|it| Some(it.clock?.period_ps)),
    }
    TimeNs "time_ns" {
        name: "Time", unit: "ns", is_whole: false, rests_on: &[Timing, Clock],
        meaning: "The cycles at that period",
        source: OfSpeed(|it| Some(it.time_ns)),
    }
    ThroughputMbps "throughput_mbps" {
        name: "Throughput", unit: "Mbit/s", better: Better::More, decimals: 1, is_whole: false,
        rests_on: &[Timing, Clock],
        meaning: "The bytes processed, over that time",
        source: OfSpeed(|it| it.throughput_mbps),
    }
    ThroughputPerKge "throughput_per_kge" {
        name: "Efficiency", unit: "Mbit/s per kGE", better: Better::More, decimals: 3,
        is_whole: false, rests_on: &[Timing, Clock, Area],
        meaning: "The throughput over the area",
        source: OfSpeed(|it| it.throughput_per_kge),
    }
    #[serde(skip_deserializing)]
    Speedup "speedup" {
        name: "Speed-up (cycles)", unit: TIMES, better: Better::More, decimals: 2, is_whole: false,
        rests_on: &[Timing],
        meaning: "The baseline's cycles over the point's",
        source: Gain(Metric::Cycles),
    }
    #[serde(skip_deserializing)]
    TimeSpeedup "time_speedup" {
        name: "Speed-up (time)", unit: TIMES, better: Better::More, decimals: 2, is_whole: false,
        rests_on: &[Timing, Clock],
        meaning: "The baseline's time over the point's",
        source: Gain(Metric::TimeNs),
    }
    #[serde(skip_deserializing)]
    AddedKge "added_kge" {
        name: "Added", unit: "kGE", decimals: 2, is_whole: false, rests_on: &[Area],
        meaning: "The point's area less the baseline's",
        source: Difference(Metric::AreaKge),
    }
    EnergyNj "energy_nj" {
        name: "Energy", unit: "nJ", decimals: 1, is_whole: false, rests_on: &[Timing, Clock, Model::Energy],
        meaning: "The sum of the four items below",
        source: OfEnergy(|it, _, _| Some(it.total_nj())),
    }
    CoreEnergyNj "core_energy_nj" {
        name: "Core's energy", unit: "nJ", decimals: 1, is_whole: false, rests_on: &[Timing, CoreEnergy],
        meaning: "Its switching and its clock, with the interface",
        source: OfEnergy(|it, _, _| Some(it.core)),
    }
    ExtensionsEnergyNj "extensions_energy_nj" {
        name: "Extensions' energy", unit: "nJ", decimals: 1, is_whole: false, rests_on: &[Timing, Model::Energy],
        meaning: "Their switching and their clock",
        source: OfEnergy(|it, _, _| Some(it.extensions)),
    }
    MemoryEnergyNj "memory_energy_nj" {
        name: "Memories' energy", unit: "nJ", decimals: 1, is_whole: false, rests_on: &[Timing, Model::Energy],
        meaning: "Fetches, loads and stores, with any caches",
        source: OfEnergy(|it, _, _| Some(it.memory)),
    }
    LeakageEnergyNj "leakage_energy_nj" {
        name: "Leakage", unit: "nJ", decimals: 1, is_whole: false, rests_on: &[Timing, Clock, Model::Energy],
        meaning: "What all of those leak in the time",
        source: OfEnergy(|it, _, _| Some(it.leakage)),
    }
    PowerMw "power_mw" {
        name: "Power", unit: "mW", decimals: 2, is_whole: false, rests_on: &[Timing, Clock, Model::Energy],
        meaning: "The energy over the time",
        source: OfEnergy(|it, time_ns, _| it.power_mw(time_ns)),
    }
    EnergyPerByteNj "energy_per_byte_nj" {
        name: "Energy per byte", unit: "nJ", decimals: 3, is_whole: false, rests_on: &[Timing, Clock, Model::Energy],
        meaning: "The energy over the bytes processed",
        source: OfEnergy(|it, _, bytes| it.per_byte_nj(bytes)),
    }
    MemoryKge "memory_kge" {
        name: "Memories", unit: "kGE", decimals: 2, is_whole: false, rests_on: &[Area],
        meaning: "Those for code and data, if the study has `count_memory`",
        source: OfPoint(|_, figures| Some(figures?.memory_kge)),
    }
    WorstCycles "worst_cycles" {
        name: "Worst cycles", rests_on: &[Timing],
        meaning: "Those of the region, on the workload's slowest input",
        source: OfPoint(|_, figures| Some(figures?.worst_cycles() as f64)),
    }
    BusyCycles "busy_cycles" {
        name: "Busy cycles", rests_on: &[Timing],
        meaning: "Those of the region in which the core is not asleep",
        source: OfPoint(|_, figures| Some(figures?.busy_cycles() as f64)),
    }
    Interrupts "interrupts" {
        name: "Interrupts", rests_on: &[Timing],
        meaning: "Those taken in the region",
        source: OfPoint(|_, figures| Some(figures?.latency().count as f64)),
    }
    WorstLatency "worst_interrupt_latency" {
        name: "Worst latency", unit: "cycles", rests_on: &[Timing],
        meaning: "From a line's rise to its handler's first instruction",
        source: OfPoint(|_, figures| Some(figures?.latency().worst()? as f64)),
    }
    MeanLatency "mean_interrupt_latency" {
        name: "Mean latency", unit: "cycles", decimals: 1, is_whole: false, rests_on: &[Timing],
        meaning: "The same, on average",
        source: OfPoint(|_, figures| figures?.latency().mean()),
    }
}

impl Metric {
    pub fn all() -> impl Iterator<Item = Metric> + Clone {
        TABLE.iter().map(|row| row.0)
    }

    /// Its name in files.
    pub fn key(self) -> &'static str {
        TABLE[self as usize].1
    }

    pub fn definition(self) -> &'static Definition {
        &TABLE[self as usize].2
    }

    pub fn is_counted(self) -> bool {
        matches!(self.definition().source, Counted(_))
    }

    pub fn is_difference(self) -> bool {
        matches!(self.definition().source, Difference(_))
    }

    /// Whether a machine has one value of it, whatever it runs.
    pub fn is_of_machine(self) -> bool {
        matches!(self, Metric::AreaKge | Metric::AddedKge | Metric::ClockPs)
    }

    /// Whether it says what a run did, whatever the machine's clock, area and energy are.
    pub(super) fn is_of_run(self) -> bool {
        matches!(self.definition().rests_on, [] | [Timing]) && self != Metric::Speedup
    }

    pub fn needs_clock(self) -> bool {
        self.definition().rests_on.contains(&Clock)
    }

    /// A run without interrupts has none, and keeps to any limit on it.
    pub(super) fn is_latency(self) -> bool {
        matches!(self, Metric::WorstLatency | Metric::MeanLatency)
    }

    pub fn is_energy(self) -> bool {
        matches!(self.definition().source, OfEnergy(_))
    }

    /// Whether it needs the bytes that a workload processes.
    pub fn needs_bytes(self) -> bool {
        self.is_throughput() || self == Metric::EnergyPerByteNj
    }

    pub fn is_throughput(self) -> bool {
        self.definition().unit.starts_with(Metric::ThroughputMbps.definition().unit)
    }

    /// Whether it says nothing of a run whose length is given.
    pub(crate) fn follows_duration(self) -> bool {
        matches!(self, Metric::Cycles | Metric::WorstCycles | Metric::TimeNs)
            || self.is_throughput()
    }

    pub fn more_is_better(self) -> bool {
        self.definition().better == Better::More
    }

    /// A finite number, not negative, that falls as the figure gets better.
    pub(super) fn cost(self, value: f64) -> f64 {
        // A large one, since the knee's scale is logarithmic only well above 1.
        if self.more_is_better() { 1e12 / value.max(1e-9) } else { value }
    }

    pub(super) fn keeps_to(self, limit: f64, value: f64) -> bool {
        if self.more_is_better() { value >= limit } else { value <= limit }
    }

    pub(crate) fn count_in(self, run: &Measurement) -> Option<u64> {
        let Counted(count) = self.definition().source else { return None };
        Some(count(run))
    }

    /// Its value at a point by itself. A failed point has only its machine's figures.
    pub fn of(self, design: &Design, point: &Point) -> Option<f64> {
        let (hardware, figures) = (design.hardware.as_ref(), point.outcome.figures());
        match self.definition().source {
            Counted(_) => Some(figures?.count(self) as f64),
            OfMachine(value) => value(hardware?),
            OfPoint(value) => value(hardware?, figures),
            OfEnergy(value) => {
                let (hardware, figures) = (hardware?, figures?);
                value(
                    figures.energy(hardware)?,
                    speed(hardware, figures)?.time_ns,
                    figures.processed_bytes,
                )
            }
            OfSpeed(value) => value(speed(hardware?, figures?)?),
            Gain(_) | Difference(_) => None,
        }
    }

    /// Its value at a point on a front with the given baseline.
    pub fn beside(
        self,
        own: (&Design, &Point),
        baseline: Option<(&Design, &Point)>,
    ) -> Option<f64> {
        let both = |metric: Metric| {
            let baseline = baseline.filter(|_| own.1.outcome.figures().is_some())?;
            metric.of(own.0, own.1).zip(metric.of(baseline.0, baseline.1))
        };
        let value = match self.definition().source {
            Gain(_) if own.1.outcome.figures().is_some_and(|it| it.is_timed) => None,
            Gain(metric) => both(metric).map(|(own, baseline)| baseline / own),
            Difference(metric) => both(metric).map(|(own, baseline)| thousandths(own - baseline)),
            _ => return self.of(own.0, own.1),
        };
        value.filter(|it| it.is_finite())
    }

    /// A value as files have it. Tables and the page round the exact one, and so only once.
    pub fn in_files(self, value: f64) -> f64 {
        if matches!(self.definition().source, Gain(_)) { thousandths(value) } else { value }
    }

    /// How far it can be trusted on a machine. None if it is counted exactly.
    pub fn trust(self, hardware: &Hardware) -> Option<Label> {
        let labels = self.definition().rests_on.iter().filter_map(|model| model.trust(hardware));
        labels.reduce(Label::and)
    }
}

impl Model {
    /// The column that holds its label.
    pub fn column(self) -> &'static str {
        match self {
            Timing => "cycles_trust",
            Area => "area_trust",
            Clock => "clock_trust",
            CoreEnergy => "core_energy_trust",
            Model::Energy => "energy_trust",
        }
    }

    pub fn trust(self, hardware: &Hardware) -> Option<Label> {
        match self {
            Timing => Some(hardware.cycles_trust.clone()),
            Area => Some(hardware.area_trust.clone()),
            Clock => Some(hardware.clock?.trust.into()),
            CoreEnergy => Some(hardware.energy.as_ref()?.core.trust.into()),
            Model::Energy => Some(hardware.energy.as_ref()?.trust().into()),
        }
    }
}

fn speed(hardware: &Hardware, figures: &Figures) -> Option<Speed> {
    let cycles = figures.count(Metric::Cycles);
    Some(hardware.clock?.speed(cycles, figures.processed_bytes, area_kge(hardware, Some(figures))))
}

fn area_kge(hardware: &Hardware, figures: Option<&Figures>) -> f64 {
    thousandths(hardware.area_kge + figures.map_or(0.0, |it| it.memory_kge))
}

impl Figures {
    pub fn energy(&self, hardware: &Hardware) -> Option<Energy> {
        Some(self.consumption?.over(speed(hardware, self)?.time_ns))
    }
}
