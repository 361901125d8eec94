//! Builds designs as a user would: as a description, added to the machine and priced from its netlist.

use std::io::Write;

use coresweep_hw::AreaReport;
use coresweep_machine::Machine;
use coresweep_source::{Error, Files, Result};

use crate::design::{Design, Price};
use crate::mine::Mine;
use crate::room::Room;
use crate::text::{Description, NAME};

/// What a path grows by when its instruction is one of many.
const MARGIN_PS: f64 = 40.0;

pub struct Workbench<'a> {
    pub files: &'a Files,
    pub base: &'a Machine,
    pub base_area: AreaReport,
    pub mines: &'a [Mine<'a>],
    pub room: Room,
}

impl Workbench<'_> {
    /// Fails with a design for which no encoding is left.
    pub fn describe(&self, designs: &[Design]) -> std::result::Result<Description, usize> {
        let encodings =
            self.room.allocate(&Vec::from_iter(designs.iter().map(|it| &*it.candidate)))?;
        Ok(Description::new(self.base, self.mines, designs, &encodings, self.room.alignment))
    }

    pub fn build(&self, text: &str) -> Result<Machine> {
        let unwritable = |error: std::io::Error| {
            Error::new(
                format!("cannot write a temporary file: {error}"),
                "check `TMPDIR` and the space on its disk",
            )
        };
        let folder = tempfile::tempdir().map_err(unwritable)?;
        let path = folder.path().join(format!("{NAME}.isa"));
        std::fs::File::create(&path)
            .and_then(|mut it| it.write_all(text.as_bytes()))
            .map_err(unwritable)?;
        self.base.with_extension(self.files, &path)
    }

    pub fn area(&self, description: &Description) -> Result<AreaReport> {
        coresweep_hw::estimate(&self.build(&description.bare())?)
    }

    pub fn added_kge(&self, area: &AreaReport) -> f64 {
        ((area.total_kge - self.base_area.total_kge) * 1000.0).round() / 1000.0
    }

    pub fn period_ps(&self) -> f64 {
        self.base_area.clock.period_ps
    }

    /// The quickest form of a design that keeps to the clock, with its true price. If it has been
    /// priced before, a form with a shorter path.
    pub fn priced(&self, design: &Design) -> Result<Option<Design>> {
        let most_ps = design.path_ps.map_or(self.period_ps() - MARGIN_PS, |it| it - 1.0);
        for form in design.forms(&self.base.core).into_iter().filter(|it| it.gain(self.mines) > 0.0)
        {
            let Ok(description) = self.describe(std::slice::from_ref(&form)) else { break };
            let area = self.area(&description)?;
            if area.path_ps <= most_ps.max(self.base_area.path_ps) {
                let item = |name: &str| {
                    let kge = |area: &AreaReport| {
                        area.items.iter().filter(|it| it.name == name).map(|it| it.kge).sum::<f64>()
                    };
                    kge(&area) - kge(&self.base_area)
                };
                let (read_ports, write_ports) =
                    (item("extra read ports"), item("extra write ports"));
                let interface =
                    area.interface_kge - self.base_area.interface_kge - read_ports - write_ports;
                let price = Price { interface, read_ports, write_ports, ..Price::default() };
                let price = price
                    .with_own(area.extension_kge - self.base_area.extension_kge, &form.candidate);
                return Ok(Some(Design {
                    price,
                    path_ps: Some(area.path_ps),
                    is_bold: design.is_bold,
                    ..form
                }));
            }
        }
        Ok(None)
    }
}
