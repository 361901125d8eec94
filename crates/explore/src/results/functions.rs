//! A point's costliest functions.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use coresweep_workload::FunctionCycles;
use serde::{Deserialize, Serialize, Serializer};

/// A point keeps the cycles of at most so many.
pub const MOST_FUNCTIONS: usize = 16;

const MOST_LISTS: usize = 1024;

/// A million points have few lists of names among them, and each is kept once.
static LISTS: Mutex<BTreeSet<Arc<[String]>>> = Mutex::new(BTreeSet::new());

/// In order of name.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "FunctionCycles")]
pub struct Functions {
    names: Arc<[String]>,
    cycles: Box<[u64]>,
}

impl Functions {
    pub fn costliest(all: &FunctionCycles) -> Functions {
        let mut kept = Vec::from_iter(all);
        kept.sort_by_key(|it| Reverse(it.1));
        kept.truncate(MOST_FUNCTIONS);
        kept.sort();
        let (names, cycles): (Vec<String>, Vec<u64>) =
            kept.into_iter().map(|(name, &cycles)| (name.clone(), cycles)).unzip();
        let mut lists = LISTS.lock().expect("nothing panics while it is held");
        let names = lists.get(&names[..]).cloned().unwrap_or_else(|| names.into());
        if lists.len() == MOST_LISTS {
            lists.clear();
        }
        lists.insert(names.clone());
        Functions { names, cycles: cycles.into() }
    }
}

impl From<FunctionCycles> for Functions {
    fn from(all: FunctionCycles) -> Functions {
        Functions::costliest(&all)
    }
}

impl Serialize for Functions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.names.iter().zip(&self.cycles))
    }
}
