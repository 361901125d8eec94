//! The page in a real browser, on results that no study would give. `crates/cli/tests/page.rs` uses real ones.

use coresweep_testing::Browser;

use super::{HOSTILE, Written, results};

#[test]
#[ignore = "needs chromium"]
fn names_stay_text_on_the_page_and_in_its_downloads() {
    let (written, mut browser) = (Written::new(&results(HOSTILE, 20)), Browser::new(1300));
    browser.open(&written.0.path().join("report.html"), "show=failed");
    assert_eq!(browser.text("#name"), HOSTILE);
    assert!(browser.text("#panel").contains(&format!("wrong_output: {HOSTILE}")));
    assert_eq!(
        browser.text("#plot-caption"),
        "The plot shows 0 of the 1 point. Left out: 1 failed."
    );

    browser.open(&written.0.path().join("report.html"), "front=*&show=all");
    assert_eq!(browser.text("#range"), "Rows 1 to 50");
    browser.click("#next");
    assert_eq!(browser.text("#range"), "Rows 51 to 81");
    let name = "1-1-it-s-script-script-alert-1-script-emph-a-b-all";
    let [svg, csv, tex] = ["svg", "csv", "tex"]
        .map(|it| browser.download(&format!("#{it}"), &format!("{name}.{it}")));
    assert!(svg.contains("&lt;script&gt;") && !svg.contains("<script"));
    assert!(tex.contains(r"\& \textbackslash{}emph\{a\_b\} \textbar{} \$\%"));
    let rows = Vec::from_iter(csv::Reader::from_reader(csv.as_bytes()).into_records().flatten());
    assert_eq!((rows.len(), &rows[80][2]), (81, &*format!("'{HOSTILE}")));
    assert_eq!(browser.value("performance.getEntriesByType('resource').length"), 0);
}

/// In milliseconds, beside what the browser needs only to parse the page's data.
const TIMES: &str = "{
    const time = (work) => { const began = performance.now(); work(); return performance.now() - began; };
    const [open, parse] = [performance.now(), time(() => JSON.parse(byId('data').textContent))];
    const changes = [{ sort: 'area_kge' }, { x: 'code_bytes' }, { page: '2' }, { filter: 'fast' }];
    const each = changes.map((it) => [Object.keys(it)[0], time(() => go(it))]);
    go({ filter: '' });
    ({ parse, open, ...Object.fromEntries(each) })
}";

#[test]
#[ignore = "needs chromium"]
fn the_page_stays_small_at_100_000_points() {
    let (written, mut browser) = (Written::new(&results("large", 25_000)), Browser::new(1300));
    browser.open(&written.0.path().join("report.html"), "front=*&show=all&sort=-cycles");
    // For docs/validation/performance.md. No test depends on a time.
    println!("{:#}", browser.value(TIMES));
    assert!(browser.text("#caption").starts_with("100,001 points."));
    assert!(browser.value("document.querySelectorAll('*').length").as_u64().unwrap() < 2000);
    assert!(browser.value("byId('plot').innerHTML.length").as_u64().unwrap() < 500_000);
    browser.fill("#filter", "fast lanes<9");
    assert!(browser.text("#caption").starts_with("14 points passing"));
}
