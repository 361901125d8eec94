//! The values that axes have at one machine or point.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

/// One value of an axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Value {
    Flag(bool),
    Whole(i64),
    Real(f64),
    Text(String),
}

/// An axis's name with one of its values.
pub type Setting = Arc<(String, Value)>;

/// In the order of the axes. A study may have a million of these, so they share what they can.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "IndexMap<String, Value>")]
pub struct Settings(Arc<[Setting]>);

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Flag(value) => value.fmt(out),
            Value::Whole(value) => value.fmt(out),
            Value::Real(value) => value.fmt(out),
            Value::Text(value) => value.fmt(out),
        }
    }
}

impl Settings {
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Value)> + Clone {
        self.0.iter().map(|it| (&it.0, &it.1))
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> + Clone {
        self.iter().map(|it| it.0)
    }

    pub fn get(&self, axis: &str) -> Option<&Value> {
        self.iter().find(|it| it.0 == axis).map(|it| it.1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those whose axis is `wanted`.
    pub fn only(&self, wanted: impl Fn(&str) -> bool) -> Settings {
        self.0.iter().filter(|it| wanted(&it.0)).cloned().collect()
    }

    /// With those of the axes that it lacks.
    pub fn and(&self, more: &Settings) -> Settings {
        self.0.iter().chain(more.0.iter().filter(|it| self.get(&it.0).is_none())).cloned().collect()
    }
}

impl FromIterator<Setting> for Settings {
    fn from_iter<I: IntoIterator<Item = Setting>>(all: I) -> Settings {
        Settings(all.into_iter().collect())
    }
}

impl FromIterator<(String, Value)> for Settings {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(all: I) -> Settings {
        all.into_iter().map(Arc::new).collect()
    }
}

impl From<IndexMap<String, Value>> for Settings {
    fn from(all: IndexMap<String, Value>) -> Settings {
        all.into_iter().collect()
    }
}

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
