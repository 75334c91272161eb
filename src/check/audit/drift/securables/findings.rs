//! Collects the findings on Unity Catalog, each with its repair if it has one.

use rustc_hash::FxHashSet;

use crate::check::audit::drift::drift;
use crate::check::audit::repair::{Repair, Repairs};
use crate::export::{Export, Live};
use crate::finding::Finding;
use crate::source::Span;
use crate::unity::{Id, Model};

pub const APPLY: &str = "run the generated script and SQL";

/// An [`Id`] is of the export's model, and a `twin` of the spec's.
pub struct Drift<'a> {
    pub spec: &'a Model<'a>,
    pub live: &'a Live<'a>,
    pub export: &'a Export,
    /// Whom the workspace's jobs and pipelines run as.
    pub runners: FxHashSet<String>,
    pub findings: Vec<Finding>,
    pub repairs: &'a mut Repairs,
}

impl Drift<'_> {
    /// `about` is the setting that differs, then the names that tell this difference from the next.
    pub fn finding(&self, id: Id, span: &Span, about: &[&str], message: String) -> Finding {
        let finding = drift(span, message).subject(self.live.model.name(id).dotted()).help(APPLY);
        about.iter().fold(finding, |finding, name| finding.about(*name))
    }

    pub fn report_with(&mut self, finding: Finding, repair: Repair) {
        let help = match &repair.caution {
            Some(reason) if repair.is_held_back => reason.clone(),
            _ => format!("run: {}", repair.statements.join(" ")),
        };
        self.repairs.add(&finding, repair);
        self.findings.push(finding.help(help));
    }
}
