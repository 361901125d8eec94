//! A core with its extensions and settings: one thing to simulate, or to estimate.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use coresweep_ir::StateKind;
use coresweep_source::{Error, Files, Kind, Location, Result, Span};
use coresweep_spec::{Isa, Module, ModuleId, Request, Setting};

use crate::core::format::TABLES;
use crate::{Core, Trust};

/// An extension as the user names it: `NAME|FILE[:key=value,...]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExtensionSpec {
    pub name: String,
    pub parameters: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct MachineSpec {
    pub core: String,
    pub extensions: Vec<ExtensionSpec>,
    /// Keys of the core's file, or `DESCRIPTION.PARAMETER`. These override an extension's own.
    pub settings: Vec<(String, String)>,
    /// The file that mentions the paths.
    pub relative_to: Option<Location>,
}

#[derive(Clone)]
pub struct Machine {
    pub core: Core,
    pub isa: Arc<Isa>,
    /// The modules before this one are the core's own.
    first_extension: usize,
    spec: MachineSpec,
}

impl Machine {
    /// A user's own descriptions are checked whole. Shipped ones are lowered on first use.
    pub fn build(files: &Files, spec: &MachineSpec) -> Result<Machine> {
        let relative_to = spec.relative_to.as_ref();
        let (of_core, of_descriptions): (Vec<_>, Vec<_>) =
            spec.settings.iter().cloned().partition(|(key, _)| as_parameter(key).is_none());
        let mut core = Core::load(files, &spec.core, relative_to, &of_core)?;

        let mut request = Request::default();
        for entry in &core.isa {
            let here = |error: Error| error.at(&entry.span, "");
            let extension = entry.text.parse().map_err(here)?;
            let from = Some(&entry.span.file.location);
            add(&mut request, files, &extension, from, Some(&entry.span)).map_err(here)?;
        }
        request.settings.extend(core.parameters.iter().map(|parameter| Setting {
            module: parameter.module.clone(),
            parameter: parameter.name.clone(),
            value: parameter.value.clone(),
            span: Some(parameter.span.clone()),
        }));
        let core_alone = request.clone();
        for extension in &spec.extensions {
            add(&mut request, files, extension, relative_to, None)?;
        }
        for (key, value) in &of_descriptions {
            request.settings.extend(as_parameter(key).map(|(module, parameter)| Setting {
                module: module.to_owned(),
                parameter: parameter.to_owned(),
                value: value.clone(),
                span: None,
            }));
        }
        let extra_cycles = core.pipeline.extra_cycles();
        request.extra_cycles = extra_cycles.map(|(class, text)| (class.to_owned(), text)).collect();

        let (mut isa, modules) = Isa::load(files, &request)?;
        let first_extension =
            modules[..core.isa.len()].iter().map(|id| id.0 + 1).max().unwrap_or(0);
        isa.count_unit_cycles_from(ModuleId(first_extension));
        if isa.family() != core.family {
            let title = format!(
                "`{}` says that it is {}, but its `isa` is {}",
                core.name,
                core.family,
                isa.family()
            );
            return Err(
                Error::new(title, "make `family` and `isa` agree").at(&core.isa[0].span, "")
            );
        }
        let has_own_latency =
            request.extra_cycles.iter().any(|(_, it)| !it.file.location.is_shipped());
        for module in isa.modules() {
            if has_own_latency || !module.file.location.is_shipped() {
                isa.check(module.id)?;
            }
        }
        let mut parameters = isa.modules()[modules[0].0].parameters.iter();
        if parameters.any(|parameter| parameter.value != parameter.default) {
            let (usual, _) = Isa::load(files, &core_alone)?;
            core.area.change_registers(register_bits(&isa) - register_bits(&usual));
        }
        if let Some(module) = isa.modules()[first_extension..].iter().find(|it| it.is_family) {
            let title =
                format!("`{}` is part of a family, so it cannot be added to a core", module.name);
            return Err(Error::new(
                title,
                "write `extension` in its heading, or list it in a core file's `isa`",
            ));
        }
        Ok(Machine { core, isa: Arc::new(isa), first_extension, spec: spec.clone() })
    }

    /// The same machine for programs of this byte order. A family that has both takes it from its
    /// parameter `big_endian`; any other stays as it is.
    pub fn in_byte_order(&self, files: &Files, big_endian: bool) -> Result<Cow<'_, Machine>> {
        let family = self.isa.modules().iter().find(|module| module.is_family);
        let has_both = |it: &&Module| it.parameters.iter().any(|it| it.name == "big_endian");
        match family.filter(has_both) {
            Some(family) if self.isa.code_space().big_endian != big_endian => {
                let mut spec = self.spec.clone();
                spec.settings.push((format!("{}.big_endian", family.name), big_endian.to_string()));
                Machine::build(files, &spec).map(Cow::Owned)
            }
            _ => Ok(Cow::Borrowed(self)),
        }
    }

    /// What was added to the core, with the extensions that those import.
    pub fn extensions(&self) -> impl Iterator<Item = &Module> {
        self.isa.modules()[self.first_extension..].iter().filter(|module| !module.is_library)
    }

    /// What was changed from outside its files, as keys and values.
    pub fn settings(&self) -> &[(String, String)] {
        &self.spec.settings
    }

    pub fn is_added(&self, module: ModuleId) -> bool {
        module.0 >= self.first_extension
    }

    /// The parameters that were fitted to a paper, as `--set` names them.
    pub fn calibrated_parameters(&self) -> Vec<String> {
        let of_module = |module: &Module| {
            let fitted = module.parameters.iter().filter(|it| it.is_calibrated);
            fitted.map(|it| format!("{}.{}", module.name, it.name)).collect::<Vec<_>>()
        };
        self.isa.modules().iter().flat_map(of_module).collect()
    }

    /// The trust label of its cycle counts. A calibration shows even where a lower label hides it.
    pub fn cycles_trust(&self) -> String {
        let (own, fitted) = (self.core.timing_trust, self.calibrated_parameters().join(", "));
        let calibrated = format!("{} through {fitted}", Trust::Calibrated);
        match self.extensions().next() {
            _ if !fitted.is_empty() && own < Trust::Calibrated => {
                format!("{own}, and {calibrated}")
            }
            _ if !fitted.is_empty() => calibrated,
            Some(_) => format!("{own}, extensions as described"),
            None => own.to_string(),
        }
    }
}

/// The size of the family's register files.
fn register_bits(isa: &Isa) -> f64 {
    let family = isa.modules().iter().filter(|module| module.is_family);
    let states = family.flat_map(|module| &module.states).map(|&id| &isa.layout()[id]);
    let files = states.filter(|state| matches!(state.kind, StateKind::Registers { .. }));
    files.map(|state| f64::from(state.width * state.length)).sum()
}

fn add(
    request: &mut Request,
    files: &Files,
    extension: &ExtensionSpec,
    from: Option<&Location>,
    span: Option<&Span>,
) -> Result<()> {
    let location = extension.locate(files, from)?;
    request.settings.extend(extension.settings(&location, span));
    request.files.push(location);
    Ok(())
}

/// Splits a setting's key into a description and a parameter, unless it is a key of core files.
pub fn as_parameter(key: &str) -> Option<(&str, &str)> {
    key.split_once('.').filter(|(first, rest)| !rest.contains('.') && !TABLES.contains(first))
}

impl ExtensionSpec {
    /// Its parameters, as settings of the description at `location`.
    pub fn settings(
        &self,
        location: &Location,
        span: Option<&Span>,
    ) -> impl Iterator<Item = Setting> {
        self.parameters.iter().map(move |(parameter, value)| Setting {
            module: location.stem(),
            parameter: parameter.clone(),
            value: value.clone(),
            span: span.cloned(),
        })
    }

    pub fn locate(&self, files: &Files, from: Option<&Location>) -> Result<Location> {
        files.find(&[Kind::Extension, Kind::Base], &self.name, from)
    }
}

impl FromStr for ExtensionSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<ExtensionSpec> {
        // A colon may also be part of a path.
        let split = text.rsplit_once(':').filter(|(_, rest)| !rest.contains(['/', '\\']));
        let (name, list) = split.unwrap_or((text, ""));
        let parameter = |pair: &str| match pair.split_once('=') {
            Some((key, value)) => Ok((key.trim().to_owned(), value.trim().to_owned())),
            None => {
                let help = format!("write it like `{name}:{}=2`", pair.trim());
                Err(Error::new(format!("the parameter `{}` has no value", pair.trim()), help))
            }
        };
        let pairs = list.split(',').filter(|pair| !pair.trim().is_empty());
        Ok(ExtensionSpec {
            name: name.trim().to_owned(),
            parameters: pairs.map(parameter).collect::<Result<_>>()?,
        })
    }
}

impl fmt::Display for ExtensionSpec {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.name)?;
        for (index, (key, value)) in self.parameters.iter().enumerate() {
            write!(out, "{}{key}={value}", if index == 0 { ':' } else { ',' })?;
        }
        Ok(())
    }
}
