//! The README and the manual are held to the product, as `docs/internals/testing.md` explains.

mod generated;
mod links;
mod mentions;
mod page;
mod session;

use std::fs;
use std::time::Instant;

use rayon::prelude::*;

use crate::support::{files_under, project};
use session::follow;

/// Every page of the project, as a path from its root.
fn pages() -> Vec<String> {
    let at_the_root = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md"].map(String::from);
    let others = ["docs", "results", "workloads"].into_iter().flat_map(|it| files_under(it, "md"));
    at_the_root.into_iter().chain(others).collect()
}

/// `PAGE=guide` takes only the pages with that in their path.
#[test]
#[ignore = "needs bash, and the tools that the pages use"]
fn each_page_does_what_it_says() {
    let wanted = std::env::var("PAGE").unwrap_or_default();
    let mut pages = pages();
    pages.retain(|page| page.contains(&wanted));
    assert!(!pages.is_empty());
    let failure = |page: &String| {
        let start = Instant::now();
        let outcome = follow(&fs::read_to_string(project(page)).unwrap());
        println!("{page} took {:.1?}", start.elapsed());
        outcome.err().map(|failure| format!("{page}:{failure}"))
    };
    let failures: Vec<String> = pages.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
#[ignore = "needs bash"]
fn a_page_that_is_wrong_is_caught_at_its_line() {
    let file = "```c title=\"in/a.c\"\none\ntwo  three\nfour\n```\n";
    let page = |block: &str| format!("{file}```{block}\n```\n");
    for right in [
        "sh\ncd in\ntest -f \\\n  a.c\nfalse # exits with 1",
        "console\n$ cat in/a.c\n...\ntwo th...\nfour",
        "sh\ncargo run -- list cores\ncargo test --workspace",
    ] {
        assert_eq!(follow(&page(right)), Ok(()));
    }
    for wrong in [
        "sh\ncoresweep lisst cores | cat",
        "sh\ntrue # exits with 1",
        "console\n$ cat in/a.c\none\nfour",
        "console\noutput without a command",
        "text\ncoresweep list cores",
        "sh\ncargo test --test product no_such_test",
        "sh\ncargo publish",
    ] {
        assert!(follow(&page(wrong)).is_err_and(|failure| failure.starts_with("7: ")), "{wrong}");
    }
}
