//! Reading a team's guardrails for jobs, tasks, pipelines and warehouses, and holding resources to them.

mod path;

use super::job::{self, job_is_serverless, task_is_serverless};
use super::pipeline;
use super::schedule::is_scheduled;
use crate::finding::Finding;
use crate::model::{Resource, ResourceKind, Task};
use crate::policy::{Condition, Element, GuardedKind, ResourceGuardrail, Scalar, Values};
use crate::source::{Node, Span, Unknown, Value, secrets, walk};
use path::{Reached, SCHEDULED, SERVERLESS};

/// A condition that a resource does not meet, or may not.
pub struct Breach<'a> {
    pub condition: &'a Condition,
    /// The value, or the nearest map above it.
    pub span: Span,
    pub reason: Reason,
}

#[derive(Clone, PartialEq)]
pub enum Reason {
    Absent,
    /// The value, fit to print, unless it is a list or a map.
    Value(Option<String>),
    /// With a clause that follows "because".
    Unknown(String),
}

/// A job, task, pipeline or warehouse, with the two facts that are no field of it.
pub struct Guarded<'a> {
    pub kind: GuardedKind,
    pub body: &'a Node,
    /// The key, if it is a task that has one.
    pub task: Option<&'a str>,
    serverless: Node,
    scheduled: Node,
}

impl<'a> Guarded<'a> {
    /// The resource itself, and each task of a job.
    pub fn of(resource: &'a Resource) -> Vec<Self> {
        let body = &resource.body;
        let fact = |answer: Result<bool, &Unknown>| {
            let value = answer.map_or_else(|unknown| Value::unknown(&unknown.text, &unknown.reason), Value::Bool);
            Node::new(value, resource.key.span.clone())
        };
        let flag = |path| match walk::given(body, path).unwrap_or(body) {
            node if let Some(unknown) = node.as_unknown() => Err(unknown),
            node => Ok(node.as_bool() == Some(true)),
        };
        let whole = |kind, serverless, scheduled| Self {
            kind,
            body,
            task: None,
            serverless: fact(serverless),
            scheduled: fact(scheduled),
        };
        match resource.kind {
            ResourceKind::Job => {
                let scheduled = is_scheduled(body);
                // A job of the 2.0 API is its one task, and a list that is unknown stands for the tasks in it.
                let unknown_list = Some(body.get("tasks").unwrap_or(body)).filter(|list| list.as_unknown().is_some());
                let unlisted = if job::is_one_task(body) { Some(body) } else { unknown_list };
                let tasks = resource.tasks().chain(unlisted.map(|body| Task { body })).map(|task| Self {
                    body: task.body,
                    task: task.key(),
                    ..whole(GuardedKind::Task, task_is_serverless(task, body), scheduled)
                });
                [whole(GuardedKind::Job, job_is_serverless(body), scheduled)].into_iter().chain(tasks).collect()
            }
            ResourceKind::Pipeline => {
                let scheduled = if walk::given(body, "trigger.cron").is_some() { Ok(true) } else { flag("continuous") };
                vec![whole(GuardedKind::Pipeline, pipeline::is_serverless(body), scheduled)]
            }
            ResourceKind::Warehouse => {
                vec![whole(GuardedKind::Warehouse, flag("enable_serverless_compute"), Ok(false))]
            }
            _ => Vec::new(),
        }
    }
}

impl Condition {
    /// Reads a map from paths to elements, and reports each mistake in it.
    pub fn read_all(kind: GuardedKind, map: &Node, findings: &mut Vec<Finding>) -> Vec<Self> {
        let read = |entry: &crate::source::Entry| {
            let (path, of) = path::read(kind, &entry.key, &entry.key_span, findings);
            let mut element = Element::read(&entry.key, entry.key_span.clone(), entry.node.clone(), findings);
            // In a policy, a path that ends in `*` is always optional. Here an empty item is absent, and fails.
            let is_forbidden = walk::text(&entry.node, "type") == "forbidden";
            let is_optional =
                entry.node.get("isOptional").and_then(Scalar::of).is_some_and(|flag| flag.literal() == "true");
            element.allowed.absent = is_forbidden || is_optional;
            if !is_forbidden && !matches!(element.allowed.values, Values::Any) && !element.broken {
                findings.extend(path::require_scalar(&entry.key, of, &entry.key_span));
            }
            Self { path, element }
        };
        map.entries().iter().map(read).collect()
    }

    fn path(&self) -> &str {
        &self.path.text
    }

    fn values<'a>(&self, subject: &'a Guarded) -> Vec<Reached<'a>> {
        match self.path() {
            SERVERLESS => vec![Reached::of(&subject.serverless)],
            SCHEDULED => vec![Reached::of(&subject.scheduled)],
            _ => self.path.follow(subject.body),
        }
    }

    /// The breach that is most certain.
    fn breach(&self, subject: &Guarded) -> Option<Breach<'_>> {
        let breaches = self.values(subject).into_iter().filter_map(|reached| {
            Some(Breach { condition: self, span: reached.node().span.clone(), reason: self.objection(&reached)? })
        });
        breaches.min_by_key(Breach::is_unknown)
    }

    fn objection(&self, reached: &Reached) -> Option<Reason> {
        let allowed = &self.element.allowed;
        let takes_anything = matches!(allowed.values, Values::Any);
        match *reached {
            _ if takes_anything && allowed.absent => None,
            Reached::Absent(_) => (!allowed.absent).then_some(Reason::Absent),
            // As for a policy, a value that is set will do, whatever it turns out to be.
            Reached::Unknown { is_the_field: true, .. } if takes_anything && self.path.domain.is_some() => None,
            Reached::Unknown { node, .. } => Some(Reason::Unknown(node.as_unknown()?.reason.clone())),
            Reached::Value(node) => match Scalar::of(node) {
                None => (!takes_anything).then_some(Reason::Value(None)),
                Some(value) => match allowed.values.contains(&value) {
                    Ok(true) => None,
                    Ok(false) if node.span.source.is_sensitive() && self.path.is_in_map => Some(Reason::Value(None)),
                    Ok(false) => {
                        Some(Reason::Value(Some(secrets::redact_setting(self.path(), &value.to_string()).into())))
                    }
                    Err(undecided) => Some(Reason::Unknown(undecided.reason)),
                },
            },
        }
    }
}

impl Breach<'_> {
    pub fn is_unknown(&self) -> bool {
        matches!(self.reason, Reason::Unknown(_))
    }
}

impl ResourceGuardrail {
    /// An unknown value leaves the guardrail in force. An absent one does not, nor does `*` over an absent list.
    pub fn applies_to(&self, subject: &Guarded) -> bool {
        let matches = |condition: &Condition| {
            let has_nothing_to_match = condition.values(subject).is_empty() && !condition.element.allowed.absent;
            !has_nothing_to_match && condition.breach(subject).is_none_or(|breach| breach.is_unknown())
        };
        subject.kind == self.kind && self.when.iter().all(matches)
    }

    /// Empty if the guardrail holds. Otherwise the breaches of the alternative that comes nearest: one that may hold
    /// if there is such a one, and else the one with the fewest.
    pub fn breaches(&self, subject: &Guarded) -> Vec<Breach<'_>> {
        if !self.applies_to(subject) {
            return Vec::new();
        }
        let of_each = self
            .alternatives
            .iter()
            .map(|conditions| conditions.iter().filter_map(|condition| condition.breach(subject)).collect::<Vec<_>>());
        let distance =
            |breaches: &Vec<Breach>| (breaches.iter().filter(|breach| !breach.is_unknown()).count(), breaches.len());
        of_each.min_by_key(distance).unwrap_or_default()
    }
}
