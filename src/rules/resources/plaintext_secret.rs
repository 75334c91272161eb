//! `plaintext-secret`

use rustc_hash::FxHashSet;

use crate::finding::{Extent, Finding, Rule};
use crate::model::Format;
use crate::policy::{Values, attribute as attr};
use crate::project::{Project, Target};
use crate::rules::{Definition, Hook, PolicyCheck};
use crate::source::{Span, secrets};

pub const RULE: Definition = Definition {
    summary: "No token, key or password stands in a Spark setting, an environment variable, a parameter or a URL.",
    why: "Everyone who can read the repository, or view the job, has it. A secret is told by its form, such as a \
          Databricks token's, or by a name such as `password`. It is never printed, and neither is its line.",
    fix: "Replace the secret, since it has been seen. Put the new one in a secret scope. Write \
          `{{secrets/SCOPE/KEY}}` in a Spark setting or an environment variable; for a parameter, call \
          `dbutils.secrets.get` in the code.",
    hooks: &[Hook::Target(check_target), Hook::Policy(check_policy)],
};

fn finding(span: &Span, path: &str, what: &str) -> Finding {
    span.mark_secret();
    let help = if path.contains("spark_conf.") || path.contains("spark_env_vars.") || path.starts_with("configuration.")
    {
        "move it to a secret scope, and write `{{secrets/SCOPE/KEY}}` here"
    } else {
        "move it to a secret scope, and read it from there"
    };
    let mut finding = Finding::new(Rule::PlaintextSecret, span, format!("`{path}` holds {what} in plain text"));
    // Without an extent a baseline would store a digest of the value, from which a weak password can be guessed.
    finding.extent = vec![Extent::AnyValue];
    finding.attribute(path).help(help)
}

fn check_target(_: &Project, target: &Target, findings: &mut Vec<Finding>) {
    // A variable's value is copied to each of its uses, and is reported once.
    let mut seen = FxHashSet::default();
    for resource in target.resources() {
        // Terraform has resources that exist to hold a secret, such as `databricks_secret`.
        let is_judged = resource.kind.is_compute()
            || target.deployment.format == Format::Bundle
            || resource.configures_warehouses();
        if !is_judged {
            continue;
        }
        for secret in secrets::in_tree(&resource.body) {
            if seen.insert((secret.span.clone(), secret.what)) {
                findings.push(finding(&secret.span, &secret.path, secret.what).subject(resource.key.as_str()));
            }
        }
    }
}

fn check_policy(check: &PolicyCheck, findings: &mut Vec<Finding>) {
    // A blocklist keeps its values out of clusters.
    let offering =
        check.policy.elements.iter().filter(|(_, element)| !matches!(element.allowed.values, Values::AllBut(_)));
    for (path, element) in offering.filter(|(path, _)| attr::takes_any_text(path)) {
        let found = element
            .written()
            .filter_map(|node| Some(finding(&node.span, path, secrets::in_setting(path, &node.scalar_text()?)?)));
        // Each is marked, and the first is reported.
        findings.extend(found.collect::<Vec<_>>().into_iter().next());
    }
}
