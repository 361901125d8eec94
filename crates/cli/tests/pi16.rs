//! π16-Cipher: its programs and its three units against a model, and their cycles against formulas.

use crate::support::Folder;
use crate::support::Shell;

#[test]
fn lengths_that_a_mode_does_not_have_are_refused() {
    let cases = [
        ("pi16-cipher-encrypt", "key=14"),
        ("pi16-cipher-encrypt", "smn=8"),
        ("pi16-cipher-decrypt", "encrypted_smn=1"),
        ("pi16-paper-mode", "key=8"),
        ("pi16-paper-mode", "message=17"),
    ];
    for (job, length) in cases {
        for family in ["rv32", "pic24"] {
            let finished =
                Folder::new().coresweep(&format!("run {job}:{family} --length {length}"));
            assert_eq!(finished.status, 1, "{job}:{family} with {length}: {finished:?}");
        }
    }
}
