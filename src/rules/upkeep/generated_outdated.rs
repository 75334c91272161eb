//! `generated-outdated`

use crate::finding::{Finding, Rule};
use crate::policy::listing;
use crate::project::generated::{Generated, OnDisk};
use crate::project::{Project, Purpose, is_tracked};
use crate::render::MANIFEST;
use crate::rules::{Definition, Hook};
use crate::source::Span;
use crate::spec::Spec;

pub const RULE: Definition = Definition {
    summary: "`generated/` is what the spec generates.",
    why: "What gets deployed is the files, not the spec. An edited file is also checked as it stands.",
    fix: "Run `brickguard generate`. Move a hand edit into the spec first, then add `--force`.",
    hooks: &[Hook::Project(check_project)],
};

fn check_project(project: &Project, findings: &mut Vec<Finding>) {
    if let (Some(spec), Some(generated)) = (project.spec(), project.checked_output())
        && project.purpose == Purpose::Files
        && (generated.directory.exists() || is_missed(project, spec, generated))
    {
        findings.extend(outdated(spec, generated));
    }
}

/// A spec needs no `generated/` unless a bundle includes it: that bundle would deploy without its policies.
/// One that `init` has just written, and that is not in git yet, is not about to be deployed.
fn is_missed(project: &Project, spec: &Spec, generated: &Generated) -> bool {
    let mut patterns = project.bundles.iter().flat_map(|bundle| &bundle.unmatched_includes);
    patterns.any(|pattern| pattern.starts_with(&generated.directory))
        && generated.fresh("bundle/").next().is_some()
        && is_tracked(&spec.source.path)
}

/// The files that `generate` will not touch without `--force`.
pub fn edited(generated: &Generated) -> impl Iterator<Item = Finding> {
    generated.outdated().filter(|(_, file)| file.on_disk == OnDisk::Edited).map(|(path, _)| {
        Finding::new(Rule::GeneratedOutdated, &Span::of_path(path), "this file is not as `generate` left it")
            .help("move the edit into the spec, then run `brickguard generate --force`")
    })
}

/// One finding for each edited file, and one for all that merely lag behind the spec.
pub fn outdated(spec: &Spec, generated: &Generated) -> Vec<Finding> {
    let mut findings: Vec<Finding> = edited(generated).collect();
    let behind = generated.outdated().filter(|(_, file)| file.on_disk != OnDisk::Edited);
    let mut names: Vec<String> = behind.map(|(path, _)| Span::of_path(path).source.name()).collect();
    if names.is_empty() && findings.is_empty() && generated.old_manifest != generated.manifest {
        names.push(Span::of_path(generated.directory.join(MANIFEST)).source.name());
    }
    if !names.is_empty() {
        let message = format!("the spec no longer matches {}", listing(&names, 8));
        findings.push(
            Finding::new(Rule::GeneratedOutdated, &Span::start_of(&spec.source), message)
                .help("run `brickguard generate`"),
        );
    }
    findings
}
