//! Warehouses, jobs, pipelines, clusters and pools that are missing, changed or not declared.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::Comparison;
use super::values::{FILE_PATH, Ids};
use super::{EXPORT_AGAIN, absent, not_exported, permissions, undeclared};
use crate::check::audit::declared::{Claim, Declared, DeclaredResource, name_of};
use crate::diff::fields::Fields;
use crate::export::{Export, Listing, is_starter_warehouse, listing_of};
use crate::finding::{Finding, Rule};
use crate::model::{Resource, id_text};
use crate::policy::Kind;
use crate::project::Target;
use crate::source::{Node, walk};

/// These are for the CLI, or are compared apart.
const NOT_COMPARED: [&str; 5] = ["permissions", "lifecycle", "deployment", "allow_duplicate_names", "dry_run"];

pub fn check(declared: &Declared, export: &Export, workspace: &Target) -> Vec<Finding> {
    let (ids, no_ids) = (ids_by_target(declared), Ids::default());
    let cut_short: FxHashSet<_> = export.cut_short().collect();
    let mut findings = Vec::new();
    for one in declared.resources.iter().filter(|one| one.claim != Claim::Named) {
        let (name, span) = (name_of(&one.resource), &one.resource.key.span);
        let what = describe(&one.resource, one.listing);
        let finding = match one.live {
            _ if cut_short.contains(&(one.listing, name.as_str())) => continue,
            Some(live) => {
                let differences = compare(declared, one, live, one.target.map_or(&no_ids, |position| &ids[position]));
                let unseen = unseen_permissions(one, live, export);
                findings
                    .extend(differences.into_iter().chain(unseen).map(|finding| finding.subject(live.key.as_str())));
                continue;
            }
            None if one.claim == Claim::Optional || export.has_failure(one.listing) => continue,
            None if !export.has(one.listing) => not_exported(span, &what, one.listing),
            None if name.contains("${") => {
                let message = format!("{what} was not compared with the export, because its name is not known offline");
                Finding::new(Rule::Unchecked, span, message)
            }
            None => absent(declared, span, &what),
        };
        findings.push(finding.subject(name));
    }
    findings.extend(only_in_workspace(declared, workspace));
    findings
}

fn describe(resource: &Resource, listing: Listing) -> String {
    let kind = if listing == Listing::Pools { "pool".to_owned() } else { resource.kind.to_string() };
    format!("the {kind} `{}`", name_of(resource))
}

/// A repository that deploys no resource of a kind leaves that kind to something else.
fn only_in_workspace(declared: &Declared, workspace: &Target) -> Vec<Finding> {
    let deployed = declared.resources.iter().filter(|one| one.claim == Claim::Deployed);
    let written = deployed.filter(|one| one.listing == Listing::Warehouses || !one.resource.is_generated);
    let listings: FxHashSet<Listing> = written.map(|one| one.listing).collect();
    let paired: FxHashSet<_> = declared.resources.iter().filter_map(|one| one.live).map(std::ptr::from_ref).collect();
    let finding = |live: &Resource| {
        let listing = listing_of(&live.kind).filter(|listing| listings.contains(listing))?;
        let is_of_run = listing == Listing::Clusters && live.clusters.iter().any(|one| one.kind != Kind::AllPurpose);
        if paired.contains(&std::ptr::from_ref(live)) || is_of_run || is_starter_warehouse(&live.body) {
            return None;
        }
        Some(undeclared(&live.key.span, &describe(live, listing)).subject(live.key.as_str()))
    };
    workspace.resources().filter_map(finding).collect()
}

/// For each of [`Declared::targets`], what its references to resources and policies have become.
fn ids_by_target(declared: &Declared) -> Vec<Ids> {
    let mut all = vec![Ids::default(); declared.targets.len()];
    for one in &declared.resources {
        if let (Some(position), Some(id)) = (one.target, one.live.and_then(|live| live.ids.first())) {
            all[position].extend(one.resource.ids.iter().map(|reference| (reference.clone(), id.clone())));
        }
    }
    let policies =
        declared.policies.iter().filter_map(|one| Some((std::ptr::from_ref(one.policy), one.live?.document.id()?)));
    let policies: FxHashMap<_, _> = policies.collect();
    for ((target, _), ids) in declared.targets.iter().zip(&mut all) {
        ids.extend(target.deployment.file_path.clone().map(|folder| (FILE_PATH.to_owned(), folder)));
        for cluster in target.clusters() {
            if let Some(reference) = cluster.request.spec.get("policy_id").and_then(id_text)
                && reference.contains("${")
                && let Some(id) = cluster.policy.and_then(|policy| policies.get(&std::sync::Arc::as_ptr(policy)))
            {
                ids.insert(reference, id.to_string());
            }
        }
    }
    all
}

fn compare(declared: &Declared, one: &DeclaredResource, live: &Resource, ids: &Ids) -> Vec<Finding> {
    let (wanted, source) = (&one.resource, declared.source_of(&one.resource.key.span));
    let mut comparison = Comparison {
        declared: fields_of(&wanted.body),
        live: fields_of(&live.body),
        body: &live.body,
        never_added: &["schedule", "trigger", "continuous"],
        ids,
        source,
    };
    let mut findings = Vec::new();
    if wanted.body.get("run_as").is_some() && live.body.get("run_as").is_none() {
        comparison.declared.retain(|path| !path.starts_with("run_as"));
        let message = format!("`run_as` was not compared with {source}, because the export does not have it");
        findings.push(Finding::new(Rule::Unchecked, &live.key.span, message).attribute("run_as"));
    }
    findings.extend(comparison.findings());
    if declares_permissions(wanted) {
        findings.extend(permissions::check(&wanted.kind, &wanted.body, &live.body, source));
    }
    findings
}

/// What the spec generates is for those whom it names, and for nobody if it names none.
fn declares_permissions(resource: &Resource) -> bool {
    resource.body.get("permissions").is_some() || resource.is_generated
}

/// An export with no permissions at all gets one note instead.
fn unseen_permissions(one: &DeclaredResource, live: &Resource, export: &Export) -> Option<Finding> {
    let has_others = export.has(Listing::ResourcePermissions) && !export.has_failure(Listing::ResourcePermissions);
    if !has_others || !declares_permissions(&one.resource) || live.body.get("permissions").is_some() {
        return None;
    }
    let message = "its permissions were not compared, because the export does not have them";
    Some(Finding::new(Rule::Unchecked, &live.key.span, message).attribute("permissions").help(EXPORT_AGAIN))
}

fn fields_of(body: &Node) -> Fields {
    let mut body = body.clone();
    // A pipeline's cluster with no label is the default one.
    walk::each_mut(&mut body, "clusters.*", &mut |cluster| {
        walk::set_default(cluster, "label", walk::string("default"))
    });
    Fields::without(&body, &NOT_COMPARED)
}
