//! `report.html` of real sweeps, in a real browser.

use coresweep_testing::Browser;

use crate::support::{Folder, Shell};

const STUDY: &str = r#"format = 1
cores = ["cv32e40p", "ibex"]
extensions = [[], ["chimera-cr"]]
workloads = ["ascon-hash:tuned", "ascon-hash:cr", "ascon-mac:tuned", "ascon-mac:cr"]
objectives = ["time_ns", "area_kge"]
names = { chimera-cr = "Round unit" }

[axes]
"memory.fetch_wait" = [0, 1]
"chimera-cr.rounds_per_cycle" = [1, 2]
"#;

const FIRST_ROW: &str = "#points tbody tr";
const FOCUSED_ROW: &str = "document.activeElement.sectionRowIndex";

fn opened(command: &str, width: u32, view: &str) -> (Browser, Folder) {
    let (folder, mut browser) = (Folder::new(), Browser::new(width));
    folder.write("s.toml", STUDY);
    assert_eq!(folder.coresweep(&format!("{command} --out out")).status, 0);
    browser.open(&folder.path("out/report.html"), view);
    (browser, folder)
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

/// The controls, the table and the open points.
fn all_that_is_seen(browser: &mut Browser) -> String {
    let controls =
        browser.value("[...document.querySelectorAll('#controls *')].map((it) => it.value)");
    format!("{controls}{}", browser.text("#title, #rows, #panel, #plot text"))
}

fn column(browser: &mut Browser, title: &str) -> Vec<String> {
    browser.texts(&format!("td[data-title='{title}']"))
}

#[test]
#[ignore = "needs chromium"]
fn the_whole_view_is_in_the_address_and_keys_reach_all_of_it() {
    let (mut browser, _folder) = opened("sweep s.toml", 1300, "");
    let first = all_that_is_seen(&mut browser);
    browser.press("Tab ArrowDown");
    assert_eq!(browser.text("#title"), "Pareto front: ascon-hash");
    let unfiltered = all_that_is_seen(&mut browser);
    browser.fill("#filter", "core=ibex");
    let filtered = all_that_is_seen(&mut browser);
    assert_has(&browser.text("#caption"), &["6 points passing", "Core ibex"]);

    browser.click("[data-key='sort energy_nj']");
    browser.press("Enter");
    let energies = column(&mut browser, "Energy (nJ)");
    let energies =
        Vec::from_iter(energies.iter().map(|it| it.replace(',', "").parse::<f64>().unwrap()));
    assert!(energies.len() == 6 && energies.is_sorted_by(|a, b| a >= b), "{energies:?}");

    browser.press("Tab Tab Tab Tab End ArrowUp");
    assert_eq!(browser.value(FOCUSED_ROW), 4);
    browser.press("Enter");
    assert_eq!(browser.value(FOCUSED_ROW), 4);
    assert_eq!(browser.value("document.activeElement.className.includes('point')"), true);
    browser.value(
        "addEventListener('keydown', (it) => (window.wasSwallowed ||= it.defaultPrevented))",
    );
    browser.press("Control+c Shift+Tab Tab");
    assert_eq!(
        (browser.value("wasSwallowed"), browser.value(FOCUSED_ROW)),
        (false.into(), 4.into())
    );
    browser.press("Enter");
    assert_eq!(browser.value("document.activeElement.id"), "panel");
    browser.value("document.querySelector('tr.point').focus()");
    browser.press("ArrowUp ArrowUp ArrowUp ArrowUp Space");
    let (compared, address) = (all_that_is_seen(&mut browser), browser.value("location.href"));
    assert_has(&compared, &["B − A", "times as slow as A"]);

    browser.reload();
    assert_eq!(all_that_is_seen(&mut browser), compared);
    browser.visit("about:blank");
    browser.back();
    assert_eq!(all_that_is_seen(&mut browser), compared);
    (0..4).for_each(|_| browser.back());
    assert_eq!(all_that_is_seen(&mut browser), filtered);
    for earlier in [unfiltered, first] {
        browser.back();
        assert_eq!(all_that_is_seen(&mut browser), earlier);
    }
    browser.visit(address.as_str().unwrap());
    assert_eq!(all_that_is_seen(&mut browser), compared);
    browser.visit(&address.as_str().unwrap().replace("ascon-hash", "gone"));
    assert_has(&browser.text("#advice"), &["front=gone"]);
}

#[test]
#[ignore = "needs chromium"]
fn the_filter_finds_what_the_page_shows_and_names_each_mistake() {
    let (mut browser, _folder) = opened("sweep s.toml", 1300, "");
    let area = column(&mut browser, "Area (kGE)").pop().unwrap();
    let with_that_area =
        column(&mut browser, "Area (kGE)").iter().filter(|it| **it == area).count();
    let time = column(&mut browser, "Time (ns)").remove(0);
    for (filter, rows) in [
        ("fetch_wait=0", 6),
        ("KNEE", 1),
        (&format!("area_kge={area}"), with_that_area),
        (&format!("time = {time}"), 1),
        ("extensions=\"round unit\" core!=ibex", 4),
        ("rounds_per_cycle=none time_ms<1", 4),
    ] {
        browser.fill("#filter", filter);
        assert_eq!(
            (browser.texts(FIRST_ROW).len(), browser.text("#advice")),
            (rows, "".into()),
            "{filter}"
        );
    }
    for (filter, advice) in [
        ("area_kge!=abc", "“abc” is not"),
        ("core>5", "core is not a number"),
        ("core=ibx", "ibex"),
        ("area_kge<42,6", "42.6"),
        ("cycles=<>1", "is not one of"),
        ("tunde", "tuned"),
        ("aera_kge<35", "There is no column “aera_kge”"),
    ] {
        browser.fill("#filter", filter);
        assert_has(&browser.text("#advice"), &[advice]);
        assert!(browser.texts(FIRST_ROW).is_empty(), "{filter}");
    }
    browser.press("Tab Enter");
    assert_eq!(browser.value("document.activeElement.value"), "area_kge<35");

    browser.fill("#filter", "ascon-mac ibex");
    assert_eq!(browser.text("#title"), "Pareto front: ascon-mac");
    assert_eq!(browser.texts(FIRST_ROW).len(), 6);
    browser.fill("#filter", "");
    browser.click("#panel a");
    assert_eq!(browser.text("#title"), "Pareto front: ascon-hash");
}

#[test]
#[ignore = "needs chromium and pdftotext"]
fn the_plot_the_table_the_downloads_and_the_paper_agree() {
    let (mut browser, folder) = opened("sweep s.toml", 1300, "front=ascon-hash");
    assert_has(&browser.text("#caption"), &["12 points. Hidden: 8 more"]);
    assert_has(&browser.text("#plot .label"), &["ibex, tuned", "Round unit", "(knee)"]);
    assert_has(&browser.text("#plot-caption"), &["Every labelled point has fetch_wait=0."]);
    assert_eq!(
        browser.value("document.querySelector('#plot .front').getTotalLength() > 300"),
        true
    );
    browser.click("[data-key=pair]");
    let sections = browser.texts("#panel table");
    let section = |title: &str| sections.iter().find(|it| it.starts_with(title)).unwrap();
    assert_has(section("Settings that differ"), &["none\tRound unit", "tuned\tcr"]);
    assert_has(section("Cycles by cause"), &["instructions", "taken branch"]);
    assert_has(section("Area items"), &["chimera-cr"]);
    assert_has(section("Functions that changed most"), &["−"]);

    browser.click("[data-key=repeats]");
    let plot = browser.download("#svg", "s-ascon-hash.svg");
    assert_has(&plot, &["xmlns=", "Time (ns)", "Round unit", "checked against RTL"]);
    let (csv, all) =
        (browser.download("#csv", "s-ascon-hash.csv"), crate::sweep::rows(&folder.path("out")));
    let rows = csv::Reader::from_reader(csv.as_bytes()).into_deserialize::<Vec<String>>().flatten();
    let keys = Vec::from_iter(csv.lines().next().unwrap().split(','));
    let is_same = |a: &str, b: &str| a == b || a.parse::<f64>().is_ok_and(|a| b.parse() == Ok(a));
    let is_a_result = |row: &Vec<String>| {
        let figures = || keys.iter().zip(row).filter(|it| *it.0 != "standing");
        all.iter().any(|known| figures().all(|(&key, value)| is_same(&known[key], value)))
    };
    assert_eq!(rows.filter(is_a_result).count(), 20);
    let table = browser.download("#tex", "s-ascon-hash.tex");
    column(&mut browser, "Cycles").iter().for_each(|it| assert_has(&table, &[&format!("& {it} ")]));

    for columns in [
        "",
        "&columns=core+variant+cycles+instructions+time_ns+throughput_mbps+throughput_per_kge+energy_nj+core_energy_nj+extensions_energy_nj+memory_energy_nj+leakage_energy_nj+power_mw+worst_cycles+busy_cycles+area_kge+area_trust",
    ] {
        browser.open(
            &folder.path("out/report.html"),
            &format!("front=ascon-hash&show=all&x=chimera-cr.rounds_per_cycle{columns}"),
        );
        let printed = browser.print();
        browser
            .texts("#points td:not(.action)")
            .iter()
            .for_each(|it| assert_has(&printed, &[it.split(' ').next().unwrap()]));
    }
    assert_has(
        &browser.text("#plot-caption"),
        &["16 of the 20 points", "4 without a value of rounds_per_cycle"],
    );
    assert_eq!(browser.texts("#plot .tick.x"), ["1", "2"]);
}

#[test]
#[ignore = "needs chromium"]
fn a_discovery_shows_each_instruction_and_fits_a_telephone() {
    let (mut browser, _folder) =
        opened("discover sha-256 --core ibex --budget-kge 1", 390, "x=cycles");
    let shares = browser.texts("figcaption");
    let share = |it: &String| {
        it.split_once('%').unwrap().0.rsplit(' ').next().unwrap().parse::<f64>().unwrap()
    };
    assert!(
        (shares.iter().map(share).sum::<f64>() - 100.0).abs() <= shares.len() as f64,
        "{shares:?}"
    );
    assert_has(&browser.text(".flow text"), &["rs1", "rotl", "xor", "rd"]);

    let boxes = |selector| {
        format!(
            "[...document.querySelectorAll('{selector}')].map((it) => it.getBoundingClientRect())"
        )
    };
    let is_in_sight = format!(
        "{}.every((it) => it.left >= 0 && it.right <= 390)",
        boxes("#points td, #plot text, #controls *:not(option)")
    );
    assert_eq!(browser.value(&is_in_sight), true);
    let are_apart = format!(
        "{}.map((it, at, all) => !at || all[at - 1].right < it.left)",
        boxes("#plot .tick.x")
    );
    let are_apart = browser.value(&are_apart);
    assert!(
        are_apart[1] == true && are_apart.as_array().unwrap().iter().all(|it| *it == true),
        "{are_apart}"
    );
}
