//! What a rule on clusters works with: the request, the cluster that it becomes, and what its policy says of that.

use super::unknowns::{MAKE_IT_KNOWN, unknown_value, unproved_guardrail};
use crate::finding::{Extent, Finding, Rule};
use crate::model::{ClusterRequest, Resource};
use crate::policy::{Allowed, Certainty, Cluster, Guardrail, Objection, Policy, Region, Scalar, attribute as attr};
use crate::project::{Context, LinkedCluster, LoadedPolicy, Project, Target};
use crate::source::{Entry, Span, secrets};

pub struct ClusterCheck<'a> {
    pub project: &'a Project,
    pub target: &'a Target,
    pub context: Context<'a>,
    /// The job or pipeline that it is part of, or the all-purpose cluster itself.
    pub resource: &'a Resource,
    pub request: &'a ClusterRequest,
    /// Its policy, if that is known offline.
    pub linked: Option<&'a LoadedPolicy>,
    /// As the request states it.
    pub stated: Cluster,
    /// As its policy leaves it.
    pub running: Cluster,
    /// What its policy has against it, without what only follows from another objection.
    pub objections: Vec<Objection<'a>>,
}

impl<'a> ClusterCheck<'a> {
    pub fn new(project: &'a Project, target: &'a Target, cluster: LinkedCluster<'a>) -> Self {
        let LinkedCluster { request, resource, policy } = cluster;
        let (context, linked) = (project.context_of(target), policy.map(|policy| &**policy));
        let policy = linked.map(|linked| &linked.document.policy);
        let stated = request.stated();
        let running = request.running(&stated, policy);
        let objections = policy.map(|policy| policy.objections(&running, context.skus)).unwrap_or_default();
        let mut check =
            Self { project, target, context, resource, request, linked, stated, running, objections: Vec::new() };
        check.objections = check.root_causes(objections);
        check
    }

    pub fn policy(&self) -> Option<&'a Policy> {
        self.linked.map(|linked| &linked.document.policy)
    }

    pub fn field(&self, key: &str) -> Option<&'a Entry> {
        self.request.spec.as_map()?.get_entry(key)
    }

    /// The line to edit for an attribute: the one that sets it, or that rules it out, or the cluster's first.
    pub fn place(&self, path: &str) -> &Span {
        let set = |path| self.stated.get(path)?.span.as_ref();
        let instead = match path {
            attr::WORKERS => self.field("autoscale").map(|entry| &entry.key_span),
            attr::MIN_WORKERS | attr::MAX_WORKERS => set(attr::WORKERS),
            attr::NODE | attr::DRIVER_NODE => set(attr::NODE).or(set(attr::POOL)),
            attr::POOL | attr::DRIVER_POOL => set(attr::POOL).or(set(attr::NODE)),
            attr::DBUS => set(self.running.shape().size_path()).or(set(attr::NODE)),
            attr::CLUSTER_TYPE => Some(&self.request.span),
            _ => None,
        };
        set(path).or(instead).unwrap_or(&self.request.body)
    }

    /// A finding at the line for an attribute, which a baseline holds only while the value gets no worse.
    pub fn finding(&self, rule: Rule, path: &str, message: impl Into<String>) -> Finding {
        let mut finding = Finding::new(rule, self.place(path), message).attribute(path);
        let value = self.running.value(path);
        let figure = match path {
            attr::DBUS => self.running.dbus_per_hour(self.context.skus).ok(),
            _ if attr::domain(path).is_numeric() => value.and_then(Scalar::number),
            _ => None,
        };
        if let Some(figure) = figure {
            finding.set_magnitude(figure);
        } else if self.running.get(path).is_none() {
            finding.extent = vec![Extent::Absent];
        } else if let Some(value) = value
            && !attr::is_secret(path)
        {
            // With no extent at all, a baseline would store a digest of the secret.
            let is_secret = secrets::is_marked_by_name(path, &value.literal());
            finding.extent = vec![if is_secret { Extent::AnyValue } else { Extent::Value(value.to_string()) }];
        }
        finding
    }

    pub fn unchecked(&self, path: &str, reason: &str) -> Finding {
        unknown_value(self.place(path), path, reason)
    }

    /// Whether the cluster's policy admits only these values at a path, so that Databricks refuses any other.
    pub fn is_held_by_policy(&self, path: &str, allowed: &Allowed) -> bool {
        self.policy().is_some_and(|policy| policy.allowed(path).is_within(allowed, attr::domain(path)))
    }

    /// The error for a guardrail that depends on an unknown value, unless the policy holds it.
    pub fn unproved(&self, rule: Rule, path: &str, allowed: &Allowed, reason: &str) -> Option<Finding> {
        if self.is_held_by_policy(path, allowed) {
            return None;
        }
        Some(unproved_guardrail(rule, self.place(path), path, reason))
    }

    /// If the cluster's value at a path is not known offline, says so on a finding about it, with what to do.
    pub fn with_unknown_cause(&self, finding: Finding, path: &str) -> Finding {
        match self.running.get(path).map(|setting| &setting.value) {
            Some(Err(unknown)) => finding.because(&unknown.reason).help(MAKE_IT_KNOWN),
            _ => finding,
        }
    }

    /// Explains a value that stands on no line, because the client adds it.
    pub fn added_by_client(&self, path: &str) -> Option<String> {
        let value = self.stated.value(path)?;
        (*self.place(path) == self.request.body)
            .then(|| format!("set `{path}` yourself; left out, it is sent as {value}"))
    }

    /// Leaves out an objection that only follows from another: the driver takes after the workers, and the DBUs after both.
    pub fn root_causes<'p>(&self, mut objections: Vec<Objection<'p>>) -> Vec<Objection<'p>> {
        let follows_from = |effect: &Objection, cause: &Objection| {
            let is_related = match (effect.path.as_str(), cause.path.as_str()) {
                (attr::DRIVER_NODE, attr::NODE)
                | (attr::DRIVER_POOL, attr::POOL)
                | (attr::MIN_WORKERS, attr::MAX_WORKERS) => self.place(&cause.path) == self.place(&effect.path),
                (attr::DBUS, path) => attr::SIZE_AND_MACHINES.contains(&path),
                _ => false,
            };
            is_related && cause.certainty >= effect.certainty
        };
        let may_follow =
            |path: &str| [attr::DRIVER_NODE, attr::DRIVER_POOL, attr::MIN_WORKERS, attr::DBUS].contains(&path);
        let is_effect =
            |effect: &Objection| may_follow(&effect.path) && objections.iter().any(|cause| follows_from(effect, cause));
        let effects: Vec<String> = objections.iter().filter(|one| is_effect(one)).map(|one| one.path.clone()).collect();
        objections.retain(|objection| !effects.contains(&objection.path));
        objections
    }

    /// Whether the cluster lacks a tag that its job or pipeline has, with a value that the policy does not refuse.
    pub fn lacks_only_inherited_tag(&self, objection: &Objection) -> bool {
        let inherited =
            objection.path.strip_prefix(attr::TAGS).and_then(|key| self.request.inherited_tags.as_ref()?.get(key));
        let is_refused = |value| matches!(objection.element.allowed.values.contains(&value), Ok(false));
        objection.span.is_none() && inherited.is_some_and(|tag| !Scalar::of(tag).is_some_and(is_refused))
    }

    /// Why it is not known whether the cluster gets the policy's default for what it leaves out, if it is not.
    pub fn unknown_default(&self, objection: &Objection) -> Option<&'a Entry> {
        let takes_default = objection.span.is_none() && objection.element.default().is_some();
        self.field(attr::APPLY_DEFAULTS).filter(|flag| takes_default && flag.node.as_unknown().is_some())
    }

    /// Whether the policy is sure to refuse an attribute. One cause is one finding, so no other rule reports that one.
    pub fn is_refused(&self, path: &str) -> bool {
        self.objections.iter().any(|objection| {
            objection.path == path
                && objection.certainty == Certainty::Refused
                && !self.lacks_only_inherited_tag(objection)
                && self.unknown_default(objection).is_none()
        })
    }

    /// Whether a policy that is out of sight may supply what the cluster leaves out. That is reported as `unchecked` once.
    fn may_be_supplied(&self, path: &str) -> bool {
        let is_out_of_sight = match self.policy() {
            Some(policy) => policy.unseen.is_some() && policy.element(path).is_none(),
            None => self.request.policy.is_some(),
        };
        is_out_of_sight && path != attr::DBUS && self.running.get(path).is_none() && !self.request.exists()
    }

    /// A value that a policy supplies is that policy's fault, if the run checks the policy.
    /// An empty default is not: a policy passes `required-tag` as long as it does not force the tag to be empty.
    pub fn is_left_to_policy(&self, path: &str) -> bool {
        let element = self.policy().and_then(|policy| policy.element(path));
        let fixed = element.and_then(|element| Scalar::of(element.supplied(false)?));
        let repeats_policy = fixed.is_some() && fixed.as_ref() == self.stated.value(path) && !self.request.exists();
        let is_supplied = self.stated.get(path).is_none() && self.running.get(path).is_some() || repeats_policy;
        let is_empty_default =
            path.starts_with(attr::TAGS) && element.and_then(|tag| tag.default()?.as_str()) == Some("");
        self.may_be_supplied(path)
            || is_supplied && !is_empty_default && self.linked.is_some_and(|linked| linked.is_checked)
    }

    /// Help for a guardrail that no cluster of this policy can meet.
    fn ruled_out_by_policy(&self, guardrail: &Guardrail) -> Option<String> {
        let allowed = &self.policy()?.allowed(&guardrail.path).values;
        let shared = Region::new(attr::domain(&guardrail.path), allowed).within(&guardrail.allowed.values);
        matches!(shared.pick(), Ok(None))
            .then(|| "its policy allows no such value: change the policy, or use another".into())
    }

    /// The finding if the cluster does not meet a guardrail. `demand` follows "`path` is 5, ".
    pub fn enforce(&self, guardrail: &Guardrail, demand: impl FnOnce() -> String) -> Option<Finding> {
        let path = guardrail.path.as_str();
        if !guardrail.binds(self.request.kind) || self.is_left_to_policy(path) || self.is_refused(path) {
            return None;
        }
        let setting = self.running.get(path);
        let problem = match setting.map(|setting| &setting.value) {
            Some(Err(unknown)) => return self.unproved(guardrail.rule, path, &guardrail.allowed, &unknown.reason),
            Some(Ok(value)) if matches!(guardrail.allowed.values.contains(value), Ok(true)) => return None,
            Some(Ok(value)) => format!("is {value}"),
            None => "is not set".into(),
        };
        let help = self
            .ruled_out_by_policy(guardrail)
            .or_else(|| self.added_by_client(path))
            .unwrap_or("set it on the cluster, or use a policy that fixes it".into());
        let finding = self.finding(guardrail.rule, path, format!("`{path}` {problem}, {}", demand())).help(help);
        Some(match setting.and_then(|setting| setting.span.as_ref()) {
            Some(supplied) if self.stated.get(path).is_none() => finding.related(supplied, "its policy supplies this"),
            _ => finding,
        })
    }
}
