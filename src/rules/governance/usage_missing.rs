//! `usage-missing`

use super::judge::Judge;
use crate::finding::{Rule, Severity};
use crate::rules::{Definition, Hook};
use crate::unity::privilege::USE_CATALOG;
use crate::unity::{Class, Id, Origin, Through, is_placeholder, quote};

pub const RULE: Definition = Definition {
    summary: "Grantees and owners can reach the object: they hold USE CATALOG and USE SCHEMA above it.",
    why: "Without them a grant is saved and does nothing. It is a warning when these files do not create the \
          catalog, since the privilege may come from elsewhere.",
    fix: "Grant the USE privilege that the message names. Generated SQL adds them by itself.",
    hooks: &[Hook::Catalog(check)],
};

fn check(judge: &mut Judge) {
    let (model, rule) = (judge.model, Rule::UsageMissing);
    for gap in model.usage_gaps(Through::Groups) {
        let (container, principal, privilege) = (model.name(gap.container), &gap.principal, gap.privilege);
        if may_be_granted_out_of_sight(judge, gap.container, principal, privilege) {
            continue;
        }
        // Databricks gives everybody USE CATALOG on the catalog `main` that it creates.
        if container.parts == ["main"] && privilege == USE_CATALOG && model[gap.container].origin == Origin::Mentioned {
            continue;
        }
        if model[gap.container].name.is_empty() {
            let because = format!("nothing names {container}");
            judge.cannot_tell(rule, gap.object, &principal.span, container.kind.keyword(), &because);
            continue;
        }
        if model.principals.class(principal) == Class::Unknown {
            judge.placeholder(rule, gap.object, &principal.span, principal);
            continue;
        }
        let (label, object) = (judge.label(principal), model.name(gap.object));
        let message = format!("`{label}` cannot reach {object} without {privilege} on {container}");
        let (on, to) = (quote::securable(&container.as_written()), quote::identifier(principal));
        let mut finding = (judge.finding(rule, gap.object, &principal.span, message))
            .about(principal.as_str())
            .about(privilege)
            .help(format!("add: GRANT {privilege} ON {on} TO {to};"));
        if judge.case.root.is_some() {
            finding = finding.help(format!("grant it {} on {container}", privilege.replace(' ', "_")));
        }
        let catalog_origin = model.lineage(gap.container).last().map(|id| model[id].origin);
        if matches!(catalog_origin, Some(Origin::Mentioned | Origin::Export)) {
            finding.severity = Severity::Warning;
        }
        judge.report(finding);
    }
}

/// Terraform spreads one catalog's grants over root modules, and often leaves names and privileges open until it plans.
fn may_be_granted_out_of_sight(judge: &Judge, container: Id, principal: &str, privilege: &'static str) -> bool {
    let (model, root) = (judge.model, judge.case.root_path());
    model.lineage(container).any(|id| {
        let object = &model[id];
        let is_granted_elsewhere = |name: &&str| judge.supplied.has_usage(name, privilege, &model.name(id), root);
        let is_unknown = |name: &str| model.principals.class(name) == Class::Unknown && name != principal;
        let may_be_any = object.origin == Origin::Mentioned && is_placeholder(&object.name);
        let has_unknown_holder = || {
            let grantees = object.grants.keys().map(String::as_str);
            grantees.chain(object.owner.as_ref().map(|owner| owner.as_str())).any(is_unknown)
        };
        model.principals.identities(principal).iter().any(is_granted_elsewhere)
            || root.is_some() && (may_be_any || object.has_unknown_grants || has_unknown_holder())
    })
}
