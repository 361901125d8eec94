//! Whole numbers with limits, which are checked while a file is read so that the error has a line.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};

/// A number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Count<const MIN: i32, const MAX: i32>(pub(crate) i32);

/// A power of two from `MIN` to `MAX`, or zero if `MIN` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct PowerOfTwo<const MIN: i32, const MAX: i32>(pub(crate) i32);

impl<const MIN: i32, const MAX: i32> Count<MIN, MAX> {
    #[inline]
    pub fn get(self) -> i32 {
        self.0
    }
}

impl<const MIN: i32, const MAX: i32> PowerOfTwo<MIN, MAX> {
    #[inline]
    pub fn get(self) -> i32 {
        self.0
    }
}

impl<const MIN: i32, const MAX: i32> Default for Count<MIN, MAX> {
    fn default() -> Self {
        Count(MIN.max(0))
    }
}

impl<const MIN: i32, const MAX: i32> From<Count<MIN, MAX>> for i32 {
    fn from(count: Count<MIN, MAX>) -> i32 {
        count.0
    }
}

impl<'de, const MIN: i32, const MAX: i32> Deserialize<'de> for Count<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_i64(Limits { min: MIN, max: MAX, power_of_two: false }).map(Count)
    }
}

impl<'de, const MIN: i32, const MAX: i32> Deserialize<'de> for PowerOfTwo<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_i64(Limits { min: MIN, max: MAX, power_of_two: true }).map(PowerOfTwo)
    }
}

impl<const MIN: i32, const MAX: i32> JsonSchema for Count<MIN, MAX> {
    fn schema_name() -> Cow<'static, str> {
        format!("From{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "integer", "minimum": MIN, "maximum": MAX })
    }
}

impl<const MIN: i32, const MAX: i32> JsonSchema for PowerOfTwo<MIN, MAX> {
    fn schema_name() -> Cow<'static, str> {
        format!("PowerOfTwoFrom{MIN}To{MAX}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let powers = [0].into_iter().chain((0..31).map(|exponent| 1 << exponent));
        let allowed: Vec<i32> = powers.filter(|power| (MIN..=MAX).contains(power)).collect();
        json_schema!({ "enum": allowed })
    }
}

struct Limits {
    min: i32,
    max: i32,
    power_of_two: bool,
}

impl Visitor<'_> for Limits {
    type Value = i32;

    fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let kind = if self.power_of_two { "a power of two" } else { "a whole number" };
        write!(out, "{kind} from {} to {}", self.min, self.max)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<i32, E> {
        let fits = |n: &i32| {
            (self.min..=self.max).contains(n) && (!self.power_of_two || n.count_ones() <= 1)
        };
        let number = i32::try_from(value).ok().filter(fits);
        number.ok_or_else(|| E::invalid_value(Unexpected::Signed(value), &self))
    }
}
