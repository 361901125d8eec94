//! Names, text and the guard of inputs, on a small catalogue.

use std::fs;
use std::path::{Path, PathBuf};

use coresweep_source::{Files, Kind, Location, Result, SourceFile};
use tempfile::TempDir;

const CORE: &str = "format = 1\nextends = \"big\"\n";
const STUDY: &str = "format = 1\ncores = [\"big\"]\n";
const DESCRIPTIONS: [Kind; 2] = [Kind::Extension, Kind::Base];

struct Bench {
    root: TempDir,
    files: Files,
}

impl Bench {
    fn new(own: &[(&str, &str)]) -> Bench {
        let root = TempDir::new().unwrap();
        let shipped = [
            "isa-specs/cores/big.toml",
            "isa-specs/base/lib.isa",
            "isa-specs/extensions/mac.isa",
            "workloads/group/hash.toml",
            "results/survey/study.toml",
        ];
        let shipped = shipped.map(|path| (format!("shipped/{path}"), "shipped"));
        let own = own.iter().map(|&(path, text)| (path.to_owned(), text));
        for (path, text) in shipped.into_iter().chain(own) {
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Bench { files: Files::new(root.path().join("shipped")), root }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// The user's file that a name in the file `from` stands for, unless it is a shipped one.
    fn own(&self, kinds: &[Kind], name: &str, from: &str) -> Option<PathBuf> {
        let found = self.files.find(kinds, name, Some(&Location::Disk(self.path(from)))).unwrap();
        found.path().strip_prefix(self.root.path()).ok().map(Path::to_owned)
    }
}

#[test]
fn the_users_own_file_wins_unless_the_shipped_one_is_asked_for() {
    let cases: [(&[Kind], _, _, _); 9] = [
        (&[Kind::Core], "big", "big.toml", CORE),
        (&[Kind::Core], "big", "big", CORE),
        (&[Kind::Core], "big", "big.toml", "broken ="),
        (&DESCRIPTIONS, "mac", "mac.isa", ""),
        (&DESCRIPTIONS, "lib", "lib.isa", "edited"),
        (&[Kind::Workload], "hash", "hash/workload.toml", ""),
        (&[Kind::Workload], "hash", "hash", "\x7fELF"),
        (&[Kind::Study], "survey", "survey/study.toml", ""),
        (&[Kind::Study], "survey", "survey.toml", STUDY),
    ];
    for (kinds, name, path, text) in cases {
        let bench = Bench::new(&[(path, text)]);
        assert_eq!(bench.own(kinds, name, "other.toml"), Some(path.into()));
        assert_eq!(bench.own(kinds, &format!("@/{name}"), "other.toml"), None, "{path}");
    }
}

#[test]
fn what_merely_has_a_shipped_name_does_not_capture_it() {
    let cases: [(&[Kind], _, _, _); 7] = [
        (&[Kind::Core], "big", "big.toml", STUDY),
        (&[Kind::Core], "big", "big", ""),
        (&DESCRIPTIONS, "mac", "mac", "module mac;"),
        (&DESCRIPTIONS, "lib", "lib.isa", "shipped"),
        (&[Kind::Workload], "hash", "hash", "a log"),
        (&[Kind::Workload], "hash", "hash.toml", STUDY),
        (&[Kind::Study], "survey", "survey/results.csv", ""),
    ];
    for (kinds, name, path, text) in cases {
        assert_eq!(Bench::new(&[(path, text)]).own(kinds, name, "other.toml"), None, "{path}");
    }
    assert_eq!(Bench::new(&[("big.toml", CORE)]).own(&[Kind::Core], "big", "big.toml"), None);
}

#[test]
fn an_output_may_not_be_an_input_under_any_name() {
    let bench = Bench::new(&[("in.s", ""), ("header.h", ""), ("old.log", ""), ("folder/x", "")]);
    bench.files.clone().read_text(&Location::Disk(bench.path("in.s"))).unwrap();
    bench.files.note_input(&bench.path("header.h"));
    fs::hard_link(bench.path("in.s"), bench.path("hard")).unwrap();
    let is_refused = |name| bench.files.refuse_overwrite(&bench.path(name)).is_err();
    assert_eq!(["in.s", "folder/../in.s", "hard", "header.h"].map(is_refused), [true; 4]);
    assert_eq!(["old.log", "new.log"].map(is_refused), [false; 2]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in.s", bench.path("soft")).unwrap();
        assert!(is_refused("soft"));
    }
}

fn toml(bytes: &[u8]) -> Result<toml::Table> {
    SourceFile::decode(Location::Disk("a.toml".into()), bytes).parse_toml()
}

#[test]
fn a_byte_order_mark_is_honoured() {
    let marked = "\u{feff}name = \"é\"\r\n";
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    for bytes in [marked.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(toml(&bytes).unwrap()["name"].as_str(), Some("é"));
    }
}

#[test]
fn a_stray_byte_is_harmless_in_a_comment_and_refused_in_a_value() {
    assert_eq!(toml(b"a = [\"x\", # \xb5s\n]").unwrap()["a"][0].as_str(), Some("x"));
    assert!(toml("a = \"\u{fffd}\"".as_bytes()).is_ok());
    for bytes in [&b"\na = \"\xb5s\""[..], b"[t]\na = [{ b = '\xb5' }]", b"\n\"\xb5\" = 1"] {
        let error = toml(bytes).unwrap_err();
        assert_eq!(
            (error.title(), error.spans().next().unwrap().line()),
            ("this byte is not UTF-8", 2)
        );
    }
}

#[test]
fn a_pasted_character_is_named() {
    let cases = [
        ("a =\u{a0}1", "no-break space (U+00A0)"),
        ("a\u{a0}= 1", "no-break space (U+00A0)"),
        ("a = 1\u{a0}", "no-break space (U+00A0)"),
        ("\u{a0}\u{a0}a = 1", "no-break space (U+00A0)"),
        ("a = [\u{201c}b\u{201d}]", "curly quote"),
        ("a = \"b\u{201d}", "curly quote"),
        ("a = \u{2212}1", "dash (U+2212)"),
        ("a\u{200b} = 1", "invisible character (U+200B)"),
        ("a\0 \0=\0", "UTF-16 without a byte order mark"),
    ];
    for (text, name) in cases {
        let message = toml(text.as_bytes()).unwrap_err().to_string();
        assert_eq!(message.matches(name).count(), 1, "{message}");
    }
}
