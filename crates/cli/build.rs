//! Lists the files to embed: what a user runs, and not its sources, results or validation.

use std::path::Path;

use walkdir::WalkDir;

fn is_shipped(path: &str) -> bool {
    let is_runtime = path.starts_with("workloads/runtime/");
    is_runtime
        || [".isa", ".toml", ".elf"].iter().any(|ending| path.ends_with(ending))
            && !path.starts_with("results/validation/")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = Vec::new();
    for folder in ["isa-specs", "workloads", "results"] {
        println!("cargo::rerun-if-changed={folder}");
        for entry in WalkDir::new(folder) {
            let path = entry?.path().to_string_lossy().replace('\\', "/");
            paths.extend((is_shipped(&path) && Path::new(&path).is_file()).then_some(path));
        }
    }
    paths.sort();
    let entry = |path| {
        format!(
            "({path:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n"
        )
    };
    let list: String = paths.iter().map(entry).collect();
    Ok(std::fs::write(
        Path::new(&std::env::var("OUT_DIR")?).join("catalogue.rs"),
        format!("[{list}]"),
    )?)
}
