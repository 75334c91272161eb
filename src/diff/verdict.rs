//! How a policy stands to its earlier self.

use schemars::JsonSchema;
use serde::Serialize;

use super::pair::Pair;
use crate::finding::Witness;
use crate::policy::Cost;

/// In the order in which a reviewer should read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Wider,
    Incomparable,
    Unknown,
    Added,
    Narrower,
    Removed,
    Equivalent,
}

impl Verdict {
    /// Whether anything is, or may be, newly admitted.
    pub fn may_widen(self) -> bool {
        self <= Verdict::Added
    }

    pub fn of(admits_more: bool, admits_less: bool) -> Self {
        match (admits_more, admits_less) {
            (true, true) => Self::Incomparable,
            (true, false) => Self::Wider,
            (false, true) => Self::Narrower,
            (false, false) => Self::Equivalent,
        }
    }

    /// What follows the name of one policy, or the number of several.
    pub fn in_words(self, is_plural: bool) -> &'static str {
        let (singular, plural) = match self {
            Self::Wider => ("admits more", "admit more"),
            Self::Incomparable => {
                ("admits some new clusters and refuses others", "admit some new clusters and refuse others")
            }
            Self::Unknown => ("may admit more", "may admit more"),
            Self::Added => ("is new", "are new"),
            Self::Narrower => ("admits less", "admit less"),
            Self::Removed => ("is removed", "are removed"),
            Self::Equivalent => ("admits the same", "admit the same"),
        };
        if is_plural { plural } else { singular }
    }
}

/// How two policies stand to each other as sets of clusters.
pub struct Comparison {
    pub verdict: Verdict,
    /// Why the verdict is unknown.
    pub reason: Option<String>,
    pub newly_admitted: Option<Example>,
    pub newly_refused: Option<Example>,
    pub cost: Pair<Cost>,
}

/// A cluster that one policy admits and the other does not.
pub struct Example {
    pub witness: Witness,
    /// The attributes that the other policy objects to.
    pub paths: Vec<String>,
}
