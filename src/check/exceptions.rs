//! What the spec's `exceptions` and `rules` silence, and the exceptions that have expired or excuse nothing.

use rustc_hash::FxHashMap;

use crate::finding::{Finding, Report, Rule, Severity};
use crate::project::Project;
use crate::spec::upkeep::{Exception, Level};
use crate::spec::{RuleName, Spec};

pub fn apply(project: &Project, report: &mut Report) {
    let Some(spec) = project.spec() else { return };
    let exceptions = &spec.base.exceptions;
    let used = excuse(project, exceptions, report);
    // Only a run that has every finding can tell that an exception excuses none.
    let has_every_finding = project.inventory.whole
        && project.config.flags.exclude.is_empty()
        && !project.config.flags.replace_guardrails()
        && project.config.flags.bundle.target.is_none()
        && project.generated.is_some()
        && !report.findings.iter().any(|finding| finding.rule == Rule::Syntax && finding.is_error());
    for (exception, is_used) in exceptions.iter().zip(used) {
        let Exception { rule, subject, expires, .. } = exception;
        let finding = if expires.value < project.config.today && (project.inventory.has_spec || is_used) {
            Finding::new(
                Rule::ExceptionExpired,
                &expires.span,
                format!("the exception for `{rule}` on `{subject}` ended on {expires}"),
            )
            .help("fix the finding, or agree on a new date")
        } else if has_every_finding
            && !is_used
            && !is_only_in_audit(project, exception)
            && exception.is_for(spec.team())
        {
            Finding::new(
                Rule::ExceptionUnused,
                &subject.span,
                format!("the exception for `{rule}` on `{subject}` excuses nothing"),
            )
            .help("remove it, or correct its subject")
        } else {
            continue;
        };
        report.findings.push(finding.subject(subject.as_str()).about(rule.to_string()));
    }
    set_levels(spec, report);
}

/// Whether only `audit` can raise its rule here. `check` then cannot tell whether it excuses anything.
fn is_only_in_audit(project: &Project, exception: &Exception) -> bool {
    let deployments = project.targets.iter().map(|target| &target.deployment);
    let is_subject = |name: &str| name == exception.subject.as_str();
    match exception.rule.rule {
        Rule::Drift | Rule::InstanceProfile => true,
        // Few repositories declare their people and their pools.
        Rule::UnrestrictedClusterCreate => !deployments
            .flat_map(|deployment| &deployment.principals)
            .any(|principal| is_subject(principal.display_name.as_ref().unwrap_or(&principal.name.value))),
        Rule::IdlePool => !deployments.flat_map(|deployment| deployment.pools()).any(|pool| is_subject(&pool.key)),
        _ => false,
    }
}

/// Takes out the findings that an exception excuses today. Returns whether each exception matched any.
fn excuse(project: &Project, exceptions: &[Exception], report: &mut Report) -> Vec<bool> {
    let team = project.spec().and_then(Spec::team);
    let mut by_subject: FxHashMap<(RuleName, &str), Vec<usize>> = FxHashMap::default();
    for (position, exception) in exceptions.iter().enumerate().filter(|(_, exception)| exception.is_for(team)) {
        by_subject
            .entry((exception.rule.value.clone(), exception.subject.trim_start_matches("./")))
            .or_default()
            .push(position);
    }
    let mut used = vec![false; exceptions.len()];
    report.excuse(|finding| {
        if exceptions.is_empty() || finding.rule == Rule::InvalidSpec {
            return false;
        }
        let path = project.config.relative(&finding.span.source.path);
        // A path that stands in for a name depends on the working directory.
        let name = if finding.subject == finding.span.source.name() { &path } else { &finding.subject };
        let mut is_excused = false;
        let keys = RuleName::all_of(finding).flat_map(|rule| [(rule.clone(), name.as_str()), (rule, path.as_str())]);
        for &position in keys.filter_map(|key| by_subject.get(&key)).flatten() {
            used[position] = true;
            is_excused |= project.config.today <= exceptions[position].expires.value;
        }
        is_excused
    });
    used
}

fn set_levels(spec: &Spec, report: &mut Report) {
    let level = |finding: &Finding| match finding.rule {
        Rule::InvalidSpec => None,
        _ => RuleName::all_of(finding).find_map(|name| spec.base.rules.get(&name)),
    };
    report.excuse(|finding| matches!(level(finding), Some(Level::Off)));
    for finding in &mut report.findings {
        match level(finding) {
            Some(Level::Warning) => finding.severity = Severity::Warning,
            Some(Level::Error) => finding.severity = Severity::Error,
            Some(Level::Off) | None => {}
        }
    }
}
