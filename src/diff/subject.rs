//! The thing that a change is to, and what reports call it.

use std::fmt;

use crate::model::ResourceKind;
use crate::source::Span;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Topic {
    Policy,
    /// The cluster of a job or pipeline is a subject of its own, of the kind `Cluster`.
    Resource(ResourceKind),
    Securable,
    Group,
    /// Who sees masked columns as they are.
    PersonalData,
    Settings,
    Baseline,
    Snapshot,
    /// A file that could not be read in full.
    File,
}

impl Topic {
    /// Whether a subject's name says what it is, as `schema sales.gold` does.
    pub fn is_told_by_name(&self) -> bool {
        matches!(self, Self::Securable | Self::Settings | Self::PersonalData)
    }
}

#[derive(Clone)]
pub struct Subject {
    pub topic: Topic,
    /// A policy's name tells its target too.
    pub name: String,
    pub target: Option<String>,
    /// Of its spec, bundle or root module, from the side's root. Empty for the root itself.
    pub directory: String,
    /// Where it is written now or, if it is gone, where it was.
    pub place: Option<Place>,
}

impl Subject {
    pub fn new(topic: Topic, name: impl Into<String>) -> Self {
        Self { topic, name: name.into(), target: None, directory: String::new(), place: None }
    }

    /// Its name, with whatever tells it from another of that name.
    pub fn label(&self) -> String {
        let mut label = self.name.clone();
        if self.topic == Topic::Policy {
            return label;
        }
        if let Some(target) = self.target.as_deref().filter(|target| *target != "default") {
            label += &format!(" [{target}]");
        }
        if !self.directory.is_empty() {
            label += &format!(" in {}", self.directory);
        }
        label
    }
}

#[derive(Clone)]
pub struct Place {
    /// From the side's root.
    pub file: String,
    pub span: Span,
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Resource(kind) => return kind.fmt(f),
            Self::Policy => "policy",
            Self::Securable => "securable",
            Self::Group => "group",
            Self::PersonalData => "personal data",
            Self::Settings => "settings",
            Self::Baseline => "baseline",
            Self::Snapshot => "snapshot",
            Self::File => "file",
        })
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.topic {
            _ if self.topic.is_told_by_name() => f.write_str(&self.label()),
            // A Terraform address tells its type.
            Topic::Resource(ResourceKind::Other(ref kind)) if self.name.contains(&format!("{kind}.")) => {
                f.write_str(&self.label())
            }
            _ => write!(f, "{} {}", self.topic, self.label()),
        }
    }
}
