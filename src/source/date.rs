//! Calendar days as people write them.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(pub Date);

impl Day {
    /// Today in UTC, so that every machine agrees.
    pub fn today() -> Self {
        Self(jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date())
    }
}

impl FromStr for Day {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SPELLINGS: [&str; 12] = [
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%Y.%m.%d",
            "%d.%m.%Y",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d-%m-%Y",
            "%m-%d-%Y",
            "%d %B %Y",
            "%d %b %Y",
            "%B %d, %Y",
            "%b %d, %Y",
        ];
        let text = text.trim();
        let spelled = SPELLINGS.iter().filter_map(|format| Date::strptime(format, text).ok());
        let mut readings = text.parse().into_iter().chain(spelled).filter(|date: &Date| date.year() >= 1000);
        let first = readings.next().ok_or_else(|| format!("`{text}` is not a date; write it as YYYY-MM-DD"))?;
        match readings.find(|other| *other != first) {
            Some(other) => Err(format!("the date `{text}` is ambiguous; write {first} or {other}")),
            None => Ok(Self(first)),
        }
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<'de> serde::Deserialize<'de> for Day {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl schemars::JsonSchema for Day {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Day".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "description": "A date, as YYYY-MM-DD."})
    }
}
