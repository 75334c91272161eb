//! How much a run looked at.

use serde::Serialize;

/// How much a run looked at. What several targets deploy counts once for each.
#[derive(Clone, Copy, Debug, Default, Serialize, schemars::JsonSchema)]
pub struct Checked {
    pub files: usize,
    pub policies: usize,
    pub clusters: usize,
    pub jobs: usize,
    pub pipelines: usize,
    pub warehouses: usize,
    pub statements: usize,
    /// Specs and bundles, which count as checked even with no compute in them.
    #[serde(skip)]
    pub projects: usize,
    /// The resources and principals that some rule judges. The summary has no figure for some, such as pools.
    #[serde(skip)]
    pub judged: usize,
    /// The targets that have a name.
    #[serde(skip)]
    pub targets: usize,
    #[serde(skip)]
    pub repeats: Repeats,
}

/// How much of each count comes from meeting the same thing again in another target.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Repeats {
    pub policies: usize,
    pub clusters: usize,
    pub jobs: usize,
    pub pipelines: usize,
    pub warehouses: usize,
}

impl Checked {
    pub fn is_nothing(&self) -> bool {
        let compute = self.policies + self.clusters + self.jobs + self.pipelines + self.warehouses;
        compute + self.statements + self.projects + self.judged == 0
    }

    pub fn absorb(&mut self, other: Checked) {
        self.files += other.files;
        self.policies += other.policies;
        self.clusters += other.clusters;
        self.jobs += other.jobs;
        self.pipelines += other.pipelines;
        self.warehouses += other.warehouses;
        self.statements += other.statements;
        self.projects += other.projects;
        self.judged += other.judged;
        self.targets += other.targets;
        self.repeats.policies += other.repeats.policies;
        self.repeats.clusters += other.repeats.clusters;
        self.repeats.jobs += other.repeats.jobs;
        self.repeats.pipelines += other.repeats.pipelines;
        self.repeats.warehouses += other.repeats.warehouses;
    }
}
