//! The files that a discovery leaves.

use std::path::{Path, PathBuf};

use coresweep_discover::{Discovery, NAME, Point};
use coresweep_explore::{
    Design, Gathered, GatheredRun, Invocation, Metric, Outline, Results, Value, write_file,
};
use coresweep_machine::board::BOARD;
use coresweep_report::FILES;
use coresweep_source::{Error, Files, Location, Result};

use super::Arguments;
use crate::commands::sweep::usual_folder;
use crate::job::Job;
use crate::rewriting::write_program;
use std::fs;

const POINTS: &str = "points";

pub struct Folder<'a> {
    pub path: PathBuf,
    name: String,
    files: &'a Files,
    arguments: &'a Arguments,
    jobs: &'a [Job],
    /// Each program's file name.
    pub programs: Vec<String>,
}

/// What a point's extension and the folder of its programs are called, from the results' folder.
pub fn point_name(number: usize) -> String {
    format!("{POINTS}/{NAME}-{number}")
}

fn file_name(job: &Job) -> String {
    let (path, variant) = (job.workload.location.path(), job.workload.default_variant());
    match path.file_name().filter(|_| job.workload.is_plain() && variant.prebuilt().is_some()) {
        Some(name) => name.to_string_lossy().into_owned(),
        None if job.workload.is_plain() => format!("{}.elf", job.workload.location.stem()),
        None => format!("{}.elf", job.workload.name),
    }
}

/// A name or a path that holds in any folder.
fn anywhere(name: &str) -> String {
    let file = name.rsplit_once(':').map_or(name, |it| it.0);
    let absolute = [name, file]
        .iter()
        .any(|it| Path::new(it).exists())
        .then(|| std::path::absolute(name).ok());
    absolute.flatten().map_or(name.into(), |it| it.display().to_string())
}

impl<'a> Folder<'a> {
    /// Refuses now whatever could not be written after the search.
    pub fn claim(
        files: &'a Files,
        arguments: &'a Arguments,
        jobs: &'a [Job],
    ) -> Result<Folder<'a>> {
        let programs: Vec<String> = jobs.iter().map(file_name).collect();
        let name = format!("discover-{}", Location::Disk(programs[0].clone().into()).stem());
        let path = arguments.out.clone().map_or_else(|| usual_folder(&name), Ok)?;
        let folder = Folder { path, name, files, arguments, jobs, programs };
        let names =
            [folder.chosen_files(), FILES.map(String::from).to_vec(), vec![POINTS.into()]].concat();
        for (index, name) in names.iter().enumerate() {
            if names[..index].iter().any(|it| it.eq_ignore_ascii_case(name)) {
                let title = format!("two of the files to write would be called `{name}`");
                return Err(Error::new(title, "give each program a file name of its own"));
            }
            files.refuse_overwrite(&folder.path.join(name))?;
        }
        let outputs = Vec::from_iter(names.iter().map(String::as_str));
        coresweep_explore::ResultFolder { path: &folder.path, outputs: &outputs }
            .admit(&folder.name)?;
        let text = |path: &Path| fs::read(path).ok();
        let (chosen, mut points) =
            (folder.path.join(format!("{NAME}.isa")), folder.earlier_points(0));
        if text(&chosen).is_some_and(|chosen| {
            points.all(|it| text(&it.with_extension("isa")).as_ref() != Some(&chosen))
        }) {
            let title = format!("`{}` has been edited, and would be replaced", chosen.display());
            return Err(Error::new(title, "choose another folder with `--out`, or move that file"));
        }
        Ok(folder)
    }

    /// The folders of an earlier discovery's points, from this number on.
    fn earlier_points(&self, first: usize) -> impl Iterator<Item = PathBuf> + use<> {
        let path = self.path.clone();
        (first..).map(move |it| path.join(point_name(it))).take_while(|it| it.is_dir())
    }

    pub fn chosen_files(&self) -> Vec<String> {
        [vec![format!("{NAME}.isa"), format!("{NAME}.h")], self.programs.clone()].concat()
    }

    fn write_point(&self, point: &Point, description: &str, programs: &Path) -> Result<()> {
        let paths = Vec::from_iter(self.programs.iter().map(|it| programs.join(it)));
        let description = self.path.join(description);
        paths.iter().chain([&description]).try_for_each(|it| self.files.refuse_overwrite(it))?;
        write_file(&description, |out| out.write_all(point.description.as_bytes()))?;
        paths.iter().zip(&point.runs).try_for_each(|(path, run)| write_program(path, &run.0))
    }

    /// Writes every point, and the chosen one again at the top.
    pub fn write(&self, found: &Discovery, weights: &[f64]) -> Result<Results> {
        let chosen = &found.points[found.chosen];
        self.write_point(chosen, &format!("{NAME}.isa"), &self.path)?;
        let header = coresweep_asm::header(&chosen.machine.isa, chosen.machine.extensions().last());
        write_file(&self.path.join(format!("{NAME}.h")), |out| writeln!(out, "{header}"))?;
        let mut gathered = Vec::new();
        for (number, point) in found.points.iter().enumerate() {
            let name = point_name(number);
            self.write_point(point, &format!("{name}.isa"), &self.path.join(&name))?;
            gathered.push(self.gathered(point, (number > 0).then_some(&name), &name));
        }
        for stale in self.earlier_points(found.points.len()) {
            for file in
                self.programs.iter().map(|it| stale.join(it)).chain([stale.with_extension("isa")])
            {
                self.files.refuse_overwrite(&file)?;
                fs::remove_file(file).ok();
            }
            // It stays if it holds anything else.
            fs::remove_dir(stale).ok();
        }
        let programs = &self.arguments.programs;
        let outline = Outline {
            name: self.name.clone(),
            description: format!(
                "Instructions discovered within {} kGE",
                self.arguments.budget_kge
            ),
            objectives: vec![Metric::TimeNs, Metric::AreaKge],
            weights: programs
                .iter()
                .cloned()
                .zip(weights.iter().copied())
                .filter(|it| it.1 != 1.0)
                .collect(),
            max_cycles: self.arguments.max_cycles,
            names: self.names(found.points.len()).collect(),
            ..Outline::default()
        };
        Results::gather(outline, gathered)
    }

    /// Tables leave out the folders that the results need.
    fn names(&self, points: usize) -> impl Iterator<Item = (String, String)> {
        let (given, core) = (&self.arguments.machine, self.jobs[0].machine.plain_core().core);
        let typed = given.extensions.iter().chain(&given.board).cloned().chain([core]);
        let found =
            (1..points).map(|it| (format!("{}.isa", point_name(it)), format!("{NAME}-{it}")));
        typed.map(|it| (anywhere(&it), it)).filter(|it| it.0 != it.1).chain(found)
    }

    fn gathered<'b>(
        &'b self,
        point: &'b Point,
        extension: Option<&String>,
        folder: &str,
    ) -> Gathered<'b> {
        let (given, base) = (&self.arguments.machine, &self.jobs[0].machine);
        let extensions = given
            .extensions
            .iter()
            .map(|it| anywhere(it))
            .chain(extension.map(|it| format!("{it}.isa")));
        let design = Design {
            core: anywhere(&base.plain_core().core).into(),
            extensions: extensions.collect(),
            settings: given
                .settings
                .iter()
                .map(|(key, value)| (key.clone(), Value::Text(value.clone())))
                .chain(given.board.as_ref().map(|it| (BOARD.into(), Value::Text(anywhere(it)))))
                .collect(),
            hardware: None,
        };
        let runs = self.jobs.iter().enumerate().map(|(index, job)| {
            let (workload, file) =
                (&self.arguments.programs[index], format!("{folder}/{}", self.programs[index]));
            let program = if job.workload.is_plain() {
                vec![file]
            } else {
                vec![anywhere(workload), "--binary".into(), file]
            };
            GatheredRun {
                workload,
                variant: &job.workload.default_variant().name,
                invocation: Invocation { program, arguments: self.arguments.arguments.clone() },
                measured: &point.runs[index].1,
            }
        });
        Gathered {
            design,
            machine: if extension.is_some() { &point.machine } else { base },
            instructions: point.instructions.clone(),
            runs: runs.collect(),
        }
    }
}
