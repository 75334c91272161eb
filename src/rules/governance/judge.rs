//! What every Governance rule works with.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::finding::{Cause, Finding, Rule};
use crate::source::{Day, Span};
use crate::unity::{Id, Model, Supplied, TargetCatalog};

pub struct Judge<'a> {
    pub case: &'a TargetCatalog<'a>,
    pub model: &'a Model<'a>,
    /// What Terraform's root modules and the other files supply to each other.
    pub supplied: &'a Supplied<'a>,
    pub today: Day,
    /// Whether there is a spec or an export, which says what SQL alone cannot.
    pub has_facts: bool,
    pub findings: Vec<Finding>,
    skipped: &'a mut SkippedRules,
    /// Each rule with each thing that it has already reported as unknown.
    reported_unknowns: FxHashSet<(Rule, String)>,
}

/// The rules that SQL alone could not settle, each with the first place where that mattered.
#[derive(Default)]
pub struct SkippedRules(BTreeMap<Rule, Span>);

impl SkippedRules {
    pub fn into_finding(self) -> Option<Finding> {
        let span = self.0.values().next()?;
        let rules: Vec<_> = self.0.keys().map(|rule| format!("`{rule}`")).collect();
        let message =
            format!("these rules need facts that the files do not give, and were not checked: {}", rules.join(", "));
        let help = "declare the cloud, groups and storage in brickguard.yml, or run `brickguard audit` on an export";
        let finding = Finding::new(Rule::Unchecked, span, message).help(help);
        Some(self.0.keys().fold(finding, |finding, rule| finding.about(rule.name())))
    }
}

impl<'a> Judge<'a> {
    pub fn new(
        case: &'a TargetCatalog<'a>,
        supplied: &'a Supplied<'a>,
        today: Day,
        has_facts: bool,
        skipped: &'a mut SkippedRules,
    ) -> Self {
        let (findings, reported_unknowns) = Default::default();
        Self { case, model: &case.model, supplied, today, has_facts, findings, skipped, reported_unknowns }
    }

    /// A finding whose subject is the securable `id`, to be passed to [`Judge::report`].
    pub fn finding(&self, rule: Rule, id: Id, span: &Span, message: impl Into<String>) -> Finding {
        Finding::new(rule, span, message).subject(self.model.name(id).dotted())
    }

    /// Tells a baseline what a principal holds on a securable, so that a further privilege is a new finding.
    pub fn with_privileges(&self, mut finding: Finding, id: Id, principal: &str) -> Finding {
        let object = &self.model[id];
        let granted = object.grants.get(principal).into_iter().flatten().map(|grant| grant.privilege.as_str());
        let held = granted.chain(object.owners().any(|owner| owner.value == principal).then_some("OWNER"));
        finding.extent = held.map(|privilege| crate::finding::Extent::Value(privilege.into())).collect();
        finding
    }

    pub fn report(&mut self, finding: Finding) {
        self.findings.push(finding);
    }

    /// Says that a rule could not be applied, once for each `unknown`: the name of the thing that is not known.
    ///
    /// With no spec or export nearly everything is unknown, so the run then gets a single finding.
    pub fn cannot_tell(&mut self, rule: Rule, id: Id, span: &Span, unknown: &str, because: &str) {
        if self.has_facts {
            let finding = self.first_unknown(rule, id, span, unknown, because);
            self.findings.extend(finding);
        } else {
            self.skipped.0.entry(rule).or_insert_with(|| span.clone());
        }
    }

    /// Says that a rule could not be applied to a name such as `${group}`.
    pub fn placeholder(&mut self, rule: Rule, id: Id, span: &Span, text: &str) {
        let because = format!("`{text}` is a placeholder");
        let help = "write the name out, or run `brickguard audit` on an export to see what it stood for";
        let Some(mut finding) = self.first_unknown(rule, id, span, text, &because) else { return };
        if matches!(rule, Rule::GrantToUser | Rule::UsageMissing) {
            finding = finding.cause(Cause::UnknownGrantee);
        }
        self.report(finding.because(because).help(help));
    }

    /// `None` if the rule has already reported this unknown.
    fn first_unknown(&mut self, rule: Rule, id: Id, span: &Span, unknown: &str, because: &str) -> Option<Finding> {
        if !self.reported_unknowns.insert((rule, unknown.to_owned())) {
            return None;
        }
        let message = format!("`{rule}` was not checked, because {because}");
        Some(self.finding(Rule::Unchecked, id, span, message).about(rule.name()).about(unknown))
    }

    /// The name that people know a principal by.
    pub fn label<'p>(&self, principal: &'p str) -> &'p str
    where
        'a: 'p,
    {
        self.model.principals.label(principal)
    }
}
