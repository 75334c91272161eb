//! One finding: what is wrong, where, and how to mend it.

use std::hash::Hash;

use super::{Choice, Extent, Help, Respelling, Rule, Severity, Witness};
use crate::span::Span;

/// Boxed, so that it is cheap as the error of a `Result`.
#[derive(Clone, Debug)]
pub struct Finding(Box<Details>);

/// All that a [`Finding`] holds. A finding derefs to it, so these are its fields.
#[derive(Clone, Debug)]
pub struct Details {
    pub rule: Rule,
    pub severity: Severity,
    /// The place to edit.
    pub span: Span,
    /// What exceptions name: a policy, resource or securable. Left empty, the run fills in the file's path.
    pub subject: String,
    /// The bundle target or environment.
    pub target: Option<String>,
    pub attribute: Option<String>,
    pub message: String,
    pub help: String,
    /// The spelling that `help` suggests.
    pub respelling: Option<Box<Respelling>>,
    pub witness: Option<Witness>,
    /// Other places that explain the finding, each with a label.
    pub related: Vec<(Span, String)>,
    pub repair: Option<Repair>,
    /// A value that the policy refuses now, and admits once it is repaired.
    pub repair_admits: Option<String>,
    /// With the rule, file, subject, target and attribute, these names identify the finding, whatever its wording.
    pub about: Vec<String>,
    /// What the offending attribute admits or is set to.
    pub extent: Vec<Extent>,
    pub cause: Option<Cause>,
    pub team_copy: Option<TeamCopy>,
    /// Why something that it depends on is not known offline. Findings with one reason are shown as one.
    pub why_unknown: Option<String>,
    /// The choice that it rests on. Until a spec or a flag makes that, it is lowered or left out.
    pub choice: Option<Choice>,
}

/// Why a finding was raised, for the few causes that other code must tell apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The file is too large to be read at all.
    FileTooLarge,
    /// The input is past some other limit of size or nesting.
    PastLimit,
    /// A later release wrote the file.
    NewerFormat,
    /// A policy, or part of its definition, is not among the files.
    UnseenRules,
    /// A grantee is a placeholder, and only rules that most grants pass depend on it.
    UnknownGrantee,
}

/// Marks a finding as one team's copy of a fault.
#[derive(Clone, Debug)]
pub struct TeamCopy {
    /// The subject as the spec writes it, such as `${team}_etl`.
    pub subject: String,
    /// One team can have several such findings. Its first goes with the others' first, and so on.
    pub position: usize,
    pub teams: Vec<String>,
    /// False if the finding does not show whose it is. `teams` are then all that the entry is repeated for.
    pub is_attributed: bool,
}

/// What is wrong, wherever it shows and however it is worded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fault<'a> {
    pub rule: Rule,
    pub subject: &'a str,
    pub attribute: Option<&'a str>,
    pub about: &'a [String],
}

/// The one right answer to a finding, which `check --fix` turns into an edit.
#[derive(Clone, Debug)]
pub enum Repair {
    /// Write `value` in place of the JSON or YAML value at `span`.
    Replace { span: Span, value: serde_json::Value },
    /// Add an entry to the map at `map`.
    Insert { map: Span, key: String, value: serde_json::Value },
}

impl Finding {
    pub fn new(rule: Rule, span: &Span, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            rule,
            severity: rule.severity(),
            span: span.clone(),
            subject: String::new(),
            target: None,
            attribute: None,
            message: message.into(),
            help: String::new(),
            respelling: None,
            witness: None,
            related: Vec::new(),
            repair: None,
            repair_admits: None,
            about: Vec::new(),
            extent: Vec::new(),
            cause: None,
            team_copy: None,
            why_unknown: None,
            choice: None,
        }))
    }

    pub fn subject(mut self, subject: impl Into<String>) -> Self {
        self.subject = subject.into();
        self
    }

    pub fn target(mut self, target: Option<&str>) -> Self {
        self.target = target.map(str::to_owned);
        self
    }

    pub fn attribute(mut self, attribute: impl Into<String>) -> Self {
        self.attribute = Some(attribute.into());
        self
    }

    pub fn help(mut self, help: impl Into<Help>) -> Self {
        let help = help.into();
        self.help = help.text;
        self.respelling = help.respelling;
        self
    }

    pub fn witness(mut self, witness: Option<Witness>) -> Self {
        self.witness = witness;
        self
    }

    pub fn related(mut self, span: &Span, label: impl Into<String>) -> Self {
        self.related.push((span.clone(), label.into()));
        self
    }

    pub fn repair(mut self, repair: Option<Repair>) -> Self {
        self.repair = repair;
        self
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    /// Names something that sets this finding apart from the next of its rule, such as a principal or a node type.
    pub fn about(mut self, name: impl Into<String>) -> Self {
        self.about.push(name.into());
        self
    }

    pub fn cause(mut self, cause: Cause) -> Self {
        self.cause = Some(cause);
        self
    }

    pub fn because(mut self, why_unknown: impl Into<String>) -> Self {
        self.why_unknown = Some(why_unknown.into());
        self
    }

    pub fn rests_on(mut self, choice: Choice) -> Self {
        self.choice = Some(choice);
        self
    }

    /// Tells a baseline that a smaller figure is no worse.
    pub fn set_magnitude(&mut self, figure: f64) {
        self.extent = vec![Extent::magnitude(figure)];
    }

    pub fn fault(&self) -> Fault<'_> {
        Fault { rule: self.rule, subject: &self.subject, attribute: self.attribute.as_deref(), about: &self.about }
    }

    /// The same for two findings that differ only in their target.
    pub fn identity(&self) -> impl Eq + Hash + Copy + '_ {
        (self.fault(), &self.span, &self.message)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl std::ops::Deref for Finding {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl std::ops::DerefMut for Finding {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}
