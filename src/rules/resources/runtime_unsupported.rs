//! `runtime-unsupported`

use rustc_hash::FxHashSet;

use crate::compute::runtime::{self, Key, Support};
use crate::finding::{Finding, Rule, Severity};
use crate::model::ResourceKind;
use crate::policy::{Policy, Values, attribute as attr};
use crate::rules::{ClusterCheck, Definition, Hook, PolicyCheck, ResourceCheck};
use crate::source::{Day, Span, walk};

pub const RULE: Definition = Definition {
    summary: "Each cluster's runtime, each that a policy fixes, lists or offers by default, and each serverless \
              environment version is still supported.",
    why: "After its end of support a runtime gets no security fixes. After its end of life it no longer starts, which \
          is an error. The dates are in `cloud-catalogs/runtimes.csv`, and `--today` sets the day. A version that is \
          newer than that table passes, and this rule never stops `generate`.",
    fix: "Move to a version with long-term support. For personas, change `runtimes` or `spark_version` in the spec.",
    hooks: &[
        Hook::Cluster(check_cluster),
        Hook::Policy(check_policy),
        Hook::Resource(ResourceKind::Job, check_environments),
        Hook::Resource(ResourceKind::Pipeline, check_environments),
    ],
};

fn judge(key: Key, span: &Span, today: Day) -> Option<Finding> {
    let version = key.version;
    let (severity, state) = match version.support(today) {
        Support::Supported => return None,
        Support::Ended(Some(day)) => (Severity::Warning, format!("has been out of support since {day}")),
        Support::Ended(None) => (Severity::Warning, "is out of support".into()),
        Support::Removed => (Severity::Error, "is past its end of life, and no longer starts".into()),
    };
    let finding = Finding::new(Rule::RuntimeUnsupported, span, format!("runtime {version} {state}"));
    Some(finding.severity(severity).attribute(attr::VERSION).about(version.to_string()))
}

/// The newest supported key of the same kind, among those that the policy allows.
fn successor(key: Key, today: Day, policy: Option<&Policy>) -> Option<String> {
    let is_allowed = |text: &String| {
        policy.is_none_or(|policy| policy.allowed(attr::VERSION).values.contains(&text.as_str().into()).unwrap_or(true))
    };
    runtime::supported_lts(today).flat_map(|version| version.keys(key.basic_variant())).find(is_allowed)
}

fn check_cluster(check: &ClusterCheck, findings: &mut Vec<Finding>) {
    let Some(text) = check.running.value(attr::VERSION).map(|value| value.literal()) else { return };
    let today = check.context.today;
    if let Some(key) = Key::parse(&text)
        && !check.is_left_to_policy(attr::VERSION)
        && let Some(finding) = judge(key, check.place(attr::VERSION), today)
    {
        findings.push(finding.help(match successor(key, today, check.policy()) {
            Some(newer) => format!("set `spark_version: {newer}`"),
            None if check.linked.is_some() => {
                "its policy allows no supported runtime of this kind; change the policy".into()
            }
            None => "move to a newer runtime".into(),
        }));
    }
}

fn check_policy(check: &PolicyCheck, findings: &mut Vec<Finding>) {
    let Some(element) = check.policy.element(attr::VERSION).filter(|element| !element.broken) else { return };
    let is_blocklist = matches!(element.allowed.values, Values::AllBut(_));
    let offered: Vec<_> =
        if is_blocklist { element.default().into_iter().collect() } else { element.written().collect() };
    let mut seen = FxHashSet::default();
    for node in offered {
        if let Some(key) = node.as_str().and_then(Key::parse)
            && seen.insert(key.version.to_string())
            && let Some(finding) = judge(key, &node.span, check.context.today)
        {
            let newer = successor(key, check.context.today, None).unwrap_or("a newer one".into());
            findings.push(finding.help(format!("offer {newer} in its place")));
        }
    }
}

fn check_environments(check: &ResourceCheck, findings: &mut Vec<Finding>) {
    for pattern in
        ["environments.*.spec.environment_version", "environments.*.spec.client", "environment.environment_version"]
    {
        walk::each(&check.resource.body, pattern, &mut |node| {
            if let Some(version) = node.scalar_text()
                && let Some(end) = runtime::environment_end(&version)
                && end < check.context.today
            {
                let message = format!("environment version {version} has been out of support since {end}");
                let finding =
                    Finding::new(Rule::RuntimeUnsupported, &node.span, message).attribute("environment_version");
                findings.push(finding.about(version).help("move to a newer version"));
            }
        });
    }
}
