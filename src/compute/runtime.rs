//! Databricks Runtime: the keys that `spark_version` takes, and how long each version is supported.

use std::fmt;
use std::sync::LazyLock;

use crate::source::Day;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    minor: u32,
}

impl Version {
    /// From 18 a version has no minor number, and 18 is newer than 18.2.
    const NO_MINOR: u32 = u32::MAX;

    /// No runtime is older, so as a lower bound it allows them all.
    pub const EARLIEST: Self = Self::new(0, 0);

    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// Reads `16.4` or `18`.
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once('.') {
            Some((major, minor)) => Some(Self::new(major.parse().ok()?, minor.parse().ok()?)),
            None => Some(Self::new(text.parse().ok()?, Self::NO_MINOR)),
        }
    }

    pub fn release(self) -> Option<&'static Release> {
        RELEASES.iter().find(|release| release.version == self)
    }

    /// Whether the table would list it if it existed. From 18, numbers appear that the release notes do not list.
    pub fn is_within_table(self) -> bool {
        self >= RELEASES[0].version && self.major < 18
    }

    /// The key of a variant, in each Scala version that this runtime comes with.
    pub fn keys(self, variant: Variant) -> Vec<String> {
        let listed = self.release().map(|release| release.scala.as_slice()).filter(|listed| !listed.is_empty());
        let usual: &[&str] = if self.major >= 17 { &["2.13"] } else { &["2.12"] };
        listed.unwrap_or(usual).iter().map(|scala| format!("{self}.x{}-scala{scala}", variant.infix())).collect()
    }

    pub fn support(self, today: Day) -> Support {
        let Some(release) = self.release() else {
            return if self < RELEASES[0].version { Support::Removed } else { Support::Supported };
        };
        match (release.end_of_support, release.status) {
            (Some(end), _) if today <= end => Support::Supported,
            (_, "removed") => Support::Removed,
            (None, "supported") => Support::Supported,
            (end, _) => Support::Ended(end),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.minor == Self::NO_MINOR { self.major.fmt(f) } else { write!(f, "{}.{}", self.major, self.minor) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Support {
    Supported,
    /// It gets no more fixes, but still starts. The day is not known for every version.
    Ended(Option<Day>),
    /// Past its end of life, so it no longer starts.
    Removed,
}

/// A row of `cloud-catalogs/runtimes.csv`.
pub struct Release {
    pub version: Version,
    pub is_lts: bool,
    end_of_support: Option<Day>,
    status: &'static str,
    /// Empty if unknown.
    pub scala: Vec<&'static str>,
}

impl Release {
    /// Whether it was supported when the table was written. What is generated must not depend on the day.
    pub fn is_current(&self) -> bool {
        self.status == "supported"
    }
}

/// The oldest first.
pub static RELEASES: LazyLock<Vec<Release>> = LazyLock::new(|| {
    let read = |line: &'static str| {
        let [version, lts, end, status, scala, _source] = Vec::from_iter(line.split(','))[..] else { return None };
        Some(Release {
            version: Version::parse(version)?,
            is_lts: lts == "yes",
            end_of_support: if end.is_empty() { None } else { Some(Day(end.parse().ok()?)) },
            status,
            scala: scala.split_terminator(';').collect(),
        })
    };
    let rows = include_str!("../../cloud-catalogs/runtimes.csv").lines().skip(1);
    rows.map(|line| read(line).expect("the table is compiled in, and the tests read it")).collect()
});

/// The long-term-support versions that are supported on a day, the newest first.
pub fn supported_lts(today: Day) -> impl Iterator<Item = Version> {
    let lts = RELEASES.iter().rev().filter(|release| release.is_lts).map(|release| release.version);
    lts.filter(move |version| version.support(today) == Support::Supported)
}

/// The end of support of a serverless environment version.
pub fn environment_end(version: &str) -> Option<Day> {
    const ENDS: [&str; 6] = ["2027-03-12", "2027-11-21", "2028-06-13", "2028-08-13", "2029-02-25", "2029-09-03"];
    ENDS.get(version.parse::<usize>().ok()?.checked_sub(1)?)?.parse().ok()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Plain,
    CpuMl,
    GpuMl,
    Photon,
    Arm,
    ArmPhoton,
    CpuMlPhoton,
}

impl Variant {
    pub const ALL: [Self; 7] =
        [Self::Plain, Self::CpuMl, Self::GpuMl, Self::Photon, Self::Arm, Self::ArmPhoton, Self::CpuMlPhoton];

    fn infix(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::CpuMl => "-cpu-ml",
            Self::GpuMl => "-gpu-ml",
            Self::Photon => "-photon",
            Self::Arm => "-aarch64",
            Self::ArmPhoton => "-aarch64-photon",
            Self::CpuMlPhoton => "-cpu-ml-photon",
        }
    }
}

/// A `spark_version` such as `16.4.x-gpu-ml-scala2.12`.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    pub version: Version,
    /// What stands between `.x` and `-scala`.
    infix: &'a str,
    pub scala: Option<&'a str>,
}

impl<'a> Key<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (number, rest) = text.split_once(".x")?;
        let version = Version::parse(number)?;
        Some(match rest.rsplit_once("-scala") {
            Some((infix, scala)) => Self { version, infix, scala: Some(scala) },
            None => Self { version, infix: rest, scala: None },
        })
    }

    /// `None` for a variant that Databricks does not list.
    pub fn variant(self) -> Option<Variant> {
        let infix = self.infix.strip_prefix("-snapshot").unwrap_or(self.infix);
        Variant::ALL.into_iter().find(|variant| variant.infix() == infix)
    }

    /// The variant to offer in its place: one for the same work, with no Photon or ARM in its name.
    pub fn basic_variant(self) -> Variant {
        if self.has("gpu") {
            Variant::GpuMl
        } else if self.has("ml") {
            Variant::CpuMl
        } else {
            Variant::Plain
        }
    }

    /// The key of another variant of the same runtime.
    pub fn with_variant(self, variant: Variant) -> String {
        let scala = self.scala.map(|scala| format!("-scala{scala}")).unwrap_or_default();
        format!("{}.x{}{scala}", self.version, variant.infix())
    }

    /// Whether the variant has this part, such as `gpu`, `ml`, `photon` or `aarch64`.
    pub fn has(self, part: &str) -> bool {
        self.infix.split('-').any(|written| written == part)
    }
}

/// Every key of every version in the table, the newest first.
pub static KEYS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let of_release =
        |release: &'static Release| Variant::ALL.into_iter().flat_map(|variant| release.version.keys(variant));
    RELEASES.iter().rev().flat_map(of_release).collect()
});

#[cfg(test)]
mod tests {
    use super::*;

    fn support(key: &str, today: &str) -> Support {
        Key::parse(key).unwrap().version.support(today.parse().unwrap())
    }

    #[test]
    fn the_table_is_in_order_and_its_statuses_are_known() {
        assert!(RELEASES.windows(2).all(|pair| pair[0].version < pair[1].version));
        assert!(RELEASES.iter().all(|release| ["supported", "ended", "removed"].contains(&release.status)));
        assert!(KEYS.iter().all(|key| Key::parse(key).is_some_and(|key| key.variant().is_some())));
    }

    #[test]
    fn support_ends_after_its_last_day_or_by_status() {
        assert_eq!(support("14.3.x-scala2.12", "2027-02-01"), Support::Supported);
        assert_eq!(support("14.3.x-scala2.12", "2027-02-02"), Support::Ended("2027-02-01".parse().ok()));
        assert_eq!(support("18.2.x-scala2.13", "2027-01-02"), Support::Ended(None));
        assert_eq!(support("18.x-scala2.13", "2027-01-02"), Support::Supported);
        assert_eq!(support("9.1.x-cpu-ml-scala2.12", "2027-01-02"), Support::Removed);
        assert_eq!(support("6.4.x-esr-scala2.11", "2027-01-02"), Support::Removed);
        assert_eq!(support("19.x-scala2.13", "2040-01-01"), Support::Supported);
        assert_eq!(support("25.x-scala2.13", "2040-01-01"), Support::Supported);
    }
}
