//! Finding a workload, and checking its file against its programs before anything runs.

use std::sync::Arc;

use coresweep_machine::ExtensionSpec;
use coresweep_program::{Program, Symbol};
use coresweep_source::{Error, Files, Kind, Location, Result, SourceFile, suggest};
use indexmap::IndexMap;

use crate::manifest::{self, FORMAT, Manifest, Name};
use crate::{Variant, Workload};

/// The name of a plain program's only variant.
const PLAIN_VARIANT: &str = "default";
const TOO_MANY_SHARES: usize = 65;

impl Workload {
    /// Loads a shipped workload, a folder with a `workload.toml` or a plain program. Each may be
    /// followed by `:VARIANT`. A path is relative to the file `relative_to`, if there is one.
    pub fn load(files: &Files, name: &str, relative_to: Option<&Location>) -> Result<Workload> {
        let find = |name| files.find(&[Kind::Workload], name, relative_to);
        // A path may hold a colon of its own.
        let (location, variant) = match (find(name), name.rsplit_once(':')) {
            (Err(_), Some((workload, variant))) if !variant.contains(['/', '\\']) => {
                (find(workload)?, Some(variant))
            }
            (found, _) => (found?, None),
        };
        let is_toml = location.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
        let mut workload = match is_toml {
            true => Loader { files, file: files.read_text(&location)? }.workload()?,
            false => Workload::plain(files, Program::load(files, &location)?, location),
        };
        if let Some(name) = variant {
            workload.variants = vec![find_variant(&workload.name, &workload.variants, name)?];
        }
        Ok(workload)
    }

    fn plain(files: &Files, program: Program, location: Location) -> Workload {
        let variant = Variant {
            name: PLAIN_VARIANT.into(),
            description: String::new(),
            extensions: Vec::new(),
            family: program.family,
            program: Arc::new(program),
            specialized: None,
            shares: 1,
        };
        Workload {
            name: location.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
            description: String::new(),
            location,
            variants: vec![variant.clone()],
            baseline: variant,
            core: None,
            region: None,
            window: None,
            inputs: IndexMap::new(),
            outputs: IndexMap::new(),
            expected_stdout: None,
            is_plain: true,
            files: files.clone(),
            answers: Default::default(),
        }
    }
}

fn find_variant(workload: &str, variants: &[Variant], name: &str) -> Result<Variant> {
    let exact = variants.iter().find(|variant| variant.name == name);
    let found = exact.or_else(|| variants.iter().find(|it| it.name.eq_ignore_ascii_case(name)));
    found.cloned().ok_or_else(|| {
        let help = suggest(name, variants.iter().map(|variant| &variant.name));
        Error::new(format!("`{workload}` has no variant `{name}`"), help)
    })
}

struct Loader<'a> {
    files: &'a Files,
    file: Arc<SourceFile>,
}

impl Loader<'_> {
    fn workload(self) -> Result<Workload> {
        self.file.require_format(FORMAT)?;
        let manifest: Manifest = self.file.parse_toml()?;
        let name = self.name();
        let variants = manifest.variants.get_ref().iter();
        let variants = variants.map(|(name, variant)| self.variant(name, variant, &manifest));
        let variants = variants.collect::<Result<Vec<_>>>()?;
        let baseline = match &manifest.baseline {
            Some(baseline) => self.at(baseline, find_variant(&name, &variants, baseline.get_ref())),
            None => {
                let help = "add `[variants.NAME]` with `program = \"FILE.elf\"`";
                let first = variants.first().cloned();
                self.at(&manifest.variants, first.ok_or(Error::new("there is no variant", help)))
            }
        }?;
        let core = manifest.core.as_ref();
        let core = core.map(|core| self.at(core, self.resolve(&[Kind::Core], core.get_ref())));
        Ok(Workload {
            name,
            description: manifest.description,
            location: self.file.location.clone(),
            variants,
            baseline,
            core: core.transpose()?,
            region: manifest.region,
            window: manifest.window,
            inputs: manifest.inputs,
            outputs: manifest.outputs,
            expected_stdout: manifest.expected_stdout,
            is_plain: false,
            files: self.files.clone(),
            answers: Default::default(),
        })
    }

    /// A `workload.toml` is named after its folder, and any other file after itself.
    fn name(&self) -> String {
        let location = self.file.location.identity();
        match location.path().parent().and_then(|folder| folder.file_name()) {
            Some(folder) if location.stem() == "workload" => folder.to_string_lossy().into_owned(),
            _ => location.stem(),
        }
    }

    /// Marks the value that an error is about.
    fn at<T, V>(&self, value: &toml::Spanned<V>, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.at(&self.file.span(value.span()), ""))
    }

    /// A shipped name or an absolute path, which mean the same in whichever file they end up.
    fn resolve(&self, kinds: &[Kind], name: &str) -> Result<String> {
        Ok(match self.files.find(kinds, name, Some(&self.file.location))? {
            shipped @ Location::Shipped(_) => shipped.stem(),
            on_disk => on_disk.identity().to_string(),
        })
    }

    fn variant(
        &self,
        name: &str,
        variant: &manifest::Variant,
        manifest: &Manifest,
    ) -> Result<Variant> {
        let extensions = variant.extensions.iter().map(|text| self.at(text, self.extension(text)));
        let program = self.program(&variant.program, manifest, false)?;
        let specialized = variant.specialized.as_ref();
        Ok(Variant {
            name: name.into(),
            description: variant.description.clone(),
            extensions: extensions.collect::<Result<_>>()?,
            family: program.family,
            program,
            specialized: specialized.map(|path| self.program(path, manifest, true)).transpose()?,
            shares: variant.shares.as_ref().map_or(Ok(1), |it| self.shares(it, manifest))?,
        })
    }

    fn shares(&self, shares: &toml::Spanned<usize>, manifest: &Manifest) -> Result<usize> {
        let (title, help) = match *shares.get_ref() {
            0 | TOO_MANY_SHARES.. => (
                format!("a secret has from 1 to {} shares", TOO_MANY_SHARES - 1),
                "give the order of the masking, plus one",
            ),
            2.. if !manifest.inputs.values().any(|input| input.secret) => {
                ("there is no secret to share".into(), "add `secret = true` to an input")
            }
            count => return Ok(count),
        };
        self.at(shares, Err(Error::new(title, help)))
    }

    fn extension(&self, text: &Name) -> Result<ExtensionSpec> {
        let extension: ExtensionSpec = text.get_ref().parse()?;
        let name = self.resolve(&[Kind::Extension, Kind::Base], &extension.name)?;
        Ok(ExtensionSpec { name, ..extension })
    }

    fn program(
        &self,
        path: &Name,
        manifest: &Manifest,
        is_specialized: bool,
    ) -> Result<Arc<Program>> {
        let location = self.file.location.sibling(path.get_ref());
        let program = self.at(path, Program::load(self.files, &location))?;
        for (noun, region) in [("region", &manifest.region), ("window", &manifest.window)] {
            let Some(region) = region else { continue };
            let start = self.symbol(&program, &region.start)?;
            if start.address == self.symbol(&program, &region.end)?.address {
                let title = format!("the {noun} of `{location}` ends where it starts");
                let help = "put the code to be measured between the two symbols";
                return self.at(&region.end, Err(Error::new(title, help)));
            }
        }
        for input in manifest.inputs.values() {
            self.check_buffer(&program, &input.symbol, Some(&input.value))?;
            if input.secret && input.random {
                let help = "keep `secret` for what is under test, and `random` for masks";
                let error = Error::new("an input cannot be both `secret` and `random`", help);
                return self.at(&input.symbol, Err(error));
            }
            // A build for one length has no need of it.
            if let Some(length) = input.length_symbol.as_ref().filter(|_| !is_specialized) {
                self.check_length(&program, length)?;
            }
        }
        for output in manifest.outputs.values() {
            self.check_buffer(&program, &output.symbol, output.expected.as_ref())?;
            output.length_symbol.iter().try_for_each(|it| self.check_length(&program, it))?;
        }
        Ok(Arc::new(program))
    }

    fn symbol<'p>(&self, program: &'p Program, name: &Name) -> Result<&'p Symbol> {
        self.at(name, program.require_symbol(name.get_ref()))
    }

    fn check_buffer(
        &self,
        program: &Program,
        name: &Name,
        value: Option<&toml::Spanned<manifest::Hex>>,
    ) -> Result<()> {
        let size = self.symbol(program, name)?.size;
        let buffer = format!("`{name}` in `{}`", program.name);
        match value.filter(|value| value.get_ref().0.len() > size as usize) {
            _ if size == 0 => {
                let help = format!("define it as an array in C, or add `.size {name}, BYTES`");
                self.at(name, Err(Error::new(format!("{buffer} has no size"), help)))
            }
            Some(value) => {
                let length = value.get_ref().0.len();
                let title = format!("the value has {length} bytes, but {buffer} holds {size}");
                self.at(value, Err(Error::new(title, "shorten the value, or enlarge the array")))
            }
            None => Ok(()),
        }
    }

    fn check_length(&self, program: &Program, name: &Name) -> Result<()> {
        match self.symbol(program, name)?.size {
            1 | 2 | 4 | 8 => Ok(()),
            size => {
                let title =
                    format!("`{name}` in `{}` has {size} bytes, so it is no length", program.name);
                let help = format!("define it as a `uint32_t`, or add `.size {name}, 4`");
                self.at(name, Err(Error::new(title, help)))
            }
        }
    }
}
