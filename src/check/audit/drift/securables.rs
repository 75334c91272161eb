//! How Unity Catalog differs from what is declared, and the statements that would end each difference.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::fields::{Comparison, Ids};
use super::views::{self, Sides};
use super::{EXPORT_AGAIN, absent, drift, not_exported, undeclared};
use crate::check::audit::consequences::OWNER;
use crate::check::audit::declared::Declared;
use crate::check::audit::repair::{Access, Repair, Repairs, Step};
use crate::diff::{self, Detail, Pair, Workspaces};
use crate::export::{Export, Listing, Live};
use crate::finding::{Finding, Rule};
use crate::project::Project;
use crate::render::governance::mask_function;
use crate::source::{Node, Span, walk};
use crate::unity::{self, Class, Id, Kind, METASTORE, Model, Name, Origin, is_placeholder, privilege, quote};

const APPLY: &str = "run the generated script and SQL";

struct Drift<'a> {
    spec: &'a Model<'a>,
    live: &'a Live<'a>,
    export: &'a Export,
    /// Whom the workspace's jobs and pipelines run as.
    runners: FxHashSet<String>,
    findings: Vec<Finding>,
    repairs: &'a mut Repairs,
}

pub fn check(declared: &Declared, project: &Project, live: &Live, repairs: &mut Repairs) -> Vec<Finding> {
    let (spec, export) = (&declared.catalog, &project.export);
    let resources = project.targets.iter().flat_map(|target| target.resources());
    let run_as = resources.flat_map(|resource| walk::entries(&resource.body, "run_as"));
    let runners = run_as.filter_map(|identity| Some(spec.principals.resolve(identity.node.as_str()?))).collect();
    let sides = Sides { spec, neighbours: declared.neighbours.iter().map(|other| Model::of(other)).collect(), live };
    let mut drift = Drift { spec, live, export, runners, findings: Vec::new(), repairs };
    drift.absent(declared);
    drift.unseen_metastore_grants();
    for (id, _) in live.model.objects().filter(|(id, object)| object.origin == Origin::Export || *id == METASTORE) {
        let Some(access) = sides.access(id) else {
            drift.undeclared(id, &sides.neighbours);
            continue;
        };
        diff::between_securables(access.as_ref()).into_iter().for_each(|change| drift.explain(id, change.detail));
        if let Some(twin) = views::twin(spec, live, id) {
            drift.path(id, twin);
            drift.settings(id, twin, declared.source_of(&spec[twin].span));
            drift.note_unseen_grants(id, twin);
        }
    }
    drift.findings
}

impl Drift<'_> {
    /// `about` is the setting that differs, then the names that tell this difference from the next.
    fn finding(&self, id: Id, span: &Span, about: &[&str], message: String) -> Finding {
        let finding = drift(span, message).subject(self.live.model.name(id).dotted()).help(APPLY);
        about.iter().fold(finding, |finding, name| finding.about(*name))
    }

    fn report_with(&mut self, finding: Finding, repair: Repair) {
        let help = match &repair.caution {
            Some(reason) if repair.is_held_back => reason.clone(),
            _ => format!("run: {}", repair.statements.join(" ")),
        };
        self.repairs.add(&finding, repair);
        self.findings.push(finding.help(help));
    }

    fn absent(&mut self, declared: &Declared) {
        let live = &self.live.model;
        let is_listed =
            |id| id == METASTORE || live.find(&self.spec.name(id)).is_some_and(|id| live[id].origin == Origin::Export);
        for (id, object) in self.spec.objects().filter(|(id, object)| !is_listed(*id) && is_listed(object.parent)) {
            let (name, Some(listing)) = (self.spec.name(id), Listing::of_securables(object.kind)) else { continue };
            // The `default` schema may be dropped, and a table that is made elsewhere may not exist yet.
            let may_be_absent =
                (object.kind, object.name.as_str()) == (Kind::Schema, "default") || object.is_made_elsewhere();
            let is_declared =
                object.origin == Origin::Spec || object.origin == Origin::Bundle && !is_placeholder(&object.name);
            let is_unseen = match object.parent {
                METASTORE => self.export.has_failure(listing),
                parent => self.export.has_failure_at(listing, &self.spec.name(parent).dotted()),
            };
            if may_be_absent || !is_declared || is_unseen {
                continue;
            }
            let finding = match self.export.has(listing) {
                true => absent(declared, &object.span, &name.to_string()).help(APPLY),
                false => not_exported(&object.span, &name.to_string(), listing),
            };
            self.findings.push(finding.subject(name.dotted()).about("absent"));
        }
    }

    /// The grants of any other securable are a gap in every export that lacks them.
    fn unseen_metastore_grants(&mut self) {
        let is_reported = self.export.has_failure(Listing::Metastore) || self.export.has_failure(Listing::Grants);
        if let Some(grant) = self.spec[METASTORE].grants.values().flatten().next()
            && !self.live.has_grants.contains(&METASTORE)
            && !is_reported
        {
            let message = "the grants on the metastore were not compared, because the export does not have them";
            let finding =
                Finding::new(Rule::Unchecked, &grant.grantee, message).subject(self.spec.name(METASTORE).dotted());
            self.findings.push(finding.help(EXPORT_AGAIN));
        }
    }

    /// Names a catalog, location or credential that no environment declares, if this one declares any of its kind.
    fn undeclared(&mut self, id: Id, neighbours: &[Model]) {
        let (object, name) = (&self.live.model[id], self.live.model.name(id));
        if object.parent == METASTORE
            && !self.live.is_made_by_databricks(id)
            && neighbours.iter().all(|neighbour| neighbour.find(&name).is_none())
            && self.spec.of_kind(object.kind).any(|(_, other)| other.origin == Origin::Spec)
        {
            self.findings.push(undeclared(&object.span, &name.to_string()).subject(name.dotted()));
        }
    }

    /// Where the export does not show the grants, those that are declared may be missing.
    fn note_unseen_grants(&mut self, id: Id, twin: Id) {
        if !self.live.has_grants.contains(&id) {
            for (principal, privileges) in views::grants(&self.spec[twin]) {
                let access = self.access(id, &principal, privileges);
                self.repairs.unmet.push(access);
            }
        }
    }

    fn access(&self, id: Id, principal: &str, privileges: impl IntoIterator<Item = String>) -> Access {
        let (securable, principal) = (self.live.model.name(id), principal.to_owned());
        Access { securable, principal, privileges: privileges.into_iter().collect() }
    }

    /// The repair, with a note of what it takes from whom.
    fn taking(&self, mut repair: Repair, taken: Access) -> Repair {
        let identities = [self.spec, &self.live.model].map(|model| model.principals.identities(&taken.principal));
        repair.identities = identities.into_iter().flatten().map(str::to_owned).collect();
        Repair { takes: Some(taken), ..repair }
    }

    fn explain(&mut self, id: Id, detail: Detail) {
        match detail {
            Detail::Owner(Pair { old: Some(wanted), new: Some(actual) }) => self.owner(id, &wanted, &actual),
            Detail::Grant { principal, privileges } => {
                let (wanted, actual) = (privileges.old.unwrap_or_default(), privileges.new.unwrap_or_default());
                self.missing_grants(id, &principal, &wanted, &actual);
                self.extra_grants(id, &principal, &wanted, &actual);
            }
            Detail::Mask { column, function } => self.mask(id, &column, function),
            Detail::Binding(workspaces) => self.bindings(id, workspaces),
            other => {
                let message = format!("{} differs from the spec in {other}", self.live.model.name(id));
                let finding = self.finding(id, &self.live.model[id].span, &[], message);
                self.findings.push(finding);
            }
        }
    }

    fn owner(&mut self, id: Id, wanted: &str, actual: &str) {
        let (object, name, principals) = (&self.live.model[id], self.live.model.name(id), &self.spec.principals);
        let span = object.owner.as_ref().map_or(&object.span, |owner| &owner.span);
        let label = principals.label(actual);
        let message = format!("{name} is owned by `{label}`, not by `{}`", principals.label(wanted));
        let finding = self.finding(id, span, &[OWNER, actual], message);
        if self.live.belongs_to_pipeline(id) {
            let help =
                "a pipeline writes it, and has to own it; let its owner create tables here, or delete the pipeline";
            return self.findings.push(finding.help(help));
        }
        let statement = format!("ALTER {} OWNER TO {};", quote::securable(&name), quote::identifier(wanted));
        let all = || [privilege::ALL.to_owned()];
        let mut repair = self.taking(Repair::new(Step::Owner, vec![statement]), self.access(id, actual, all()));
        repair.gives = Some(self.access(id, wanted, all()));
        if object.kind.is_data() && object.kind != Kind::View && !self.may_still_write(id, actual) {
            let is_made_here = self.spec.find(&name).is_some_and(|twin| !self.spec[twin].is_made_elsewhere());
            // Another workspace's job, or a tool such as dbt, may write as a service principal too.
            let may_be_writer = !is_made_here && principals.class(actual) == Class::ServicePrincipal;
            repair.is_held_back = !principals.is_deployer(actual) && (self.runners.contains(actual) || may_be_writer);
            let needs = if object.kind == Kind::Volume { "READ VOLUME or WRITE VOLUME" } else { "SELECT or MODIFY" };
            repair.caution = Some(match repair.is_held_back {
                true => {
                    format!("a job may write it as `{label}`, who would lose {needs}; grant both in the spec first")
                }
                false => format!("`{label}` loses {needs} with the ownership"),
            });
        }
        self.report_with(finding, repair);
    }

    /// Whether the spec lets a principal read and write a table or volume that it does not own.
    fn may_still_write(&self, id: Id, principal: &str) -> bool {
        let live = &self.live.model;
        let needs = if live[id].kind == Kind::Volume { ["READ VOLUME", "WRITE VOLUME"] } else { ["SELECT", "MODIFY"] };
        let identities = live.principals.identities(principal);
        let declared: Vec<Id> = live.lineage(id).filter_map(|id| self.spec.find(&live.name(id))).collect();
        let new_owner = views::governing(self.spec, self.live, id).map(|id| &self.spec[id]);
        let is_granted = |wanted: &&str| {
            declared.iter().any(|&id| identities.iter().any(|name| self.spec[id].has_grant(name, wanted)))
        };
        new_owner.is_some_and(|object| identities.iter().any(|name| object.is_owned_by(name)))
            || needs.iter().all(is_granted)
    }

    fn missing_grants(&mut self, id: Id, grantee: &str, wanted: &BTreeSet<String>, actual: &BTreeSet<String>) {
        let name = self.live.model.name(id);
        let Some(declared) = self.spec.find(&name).and_then(|twin| self.spec[twin].grants.get(grantee)) else { return };
        let is_held = |wanted: &str| actual.iter().any(|held| privilege::implies(held, wanted));
        let lacking =
            declared.iter().map(|grant| &grant.privilege).filter(|one| wanted.contains(one.as_str()) && !is_held(one));
        let lacking: Vec<_> = lacking.collect();
        let Some(first) = lacking.first() else { return };
        let privileges: Vec<String> = lacking.iter().map(|privilege| privilege.value.clone()).collect();
        let message = format!("`{}` lacks {} on {name}", self.spec.principals.label(grantee), privileges.join(", "));
        let finding = self.finding(id, &first.span, &["missing grant", grantee, &privileges.join(", ")], message);
        let mut repair = Repair::new(Step::Grant, privileges.iter().map(|one| grant(one, &name, grantee)).collect());
        repair.gives = Some(self.access(id, grantee, privileges));
        self.report_with(finding, repair);
    }

    fn extra_grants(&mut self, id: Id, grantee: &str, wanted: &BTreeSet<String>, actual: &BTreeSet<String>) {
        let name = self.live.model.name(id);
        let held = self.live.model[id].grants.get(grantee).into_iter().flatten().map(|grant| &grant.privilege);
        let (extra, kept): (Vec<_>, Vec<_>) =
            held.partition(|one| actual.contains(one.as_str()) && !wanted.contains(one.as_str()));
        let Some(first) = extra.first() else { return };
        let privileges: Vec<String> = extra.iter().map(|privilege| privilege.value.clone()).collect();
        let label = self.spec.principals.label(grantee);
        let message = format!("`{label}` holds {} on {name}, which the spec does not grant", privileges.join(", "));
        let finding = self.finding(id, &first.span, &["extra grant", grantee, &privileges.join(", ")], message);
        let (on, from) = (quote::securable(&name), quote::identifier(grantee));
        let mut repair = Repair::new(Step::Revoke, Vec::new());
        let (all, single): (Vec<_>, Vec<_>) = privileges.iter().partition(|one| *one == privilege::ALL);
        repair.statements.extend(single.iter().chain(&all).map(|one| format!("REVOKE {one} ON {on} FROM {from};")));
        // Revoking ALL PRIVILEGES also takes the single grants that should stay. SQL has no way around that.
        let mut staying: BTreeSet<&str> = kept.iter().map(|one| one.as_str()).collect();
        staying.extend(wanted.iter().map(String::as_str));
        if !all.is_empty() && !staying.is_empty() {
            repair.statements.extend(staying.iter().map(|one| grant(one, &name, grantee)));
            repair.caution =
                Some("run these together, since revoking ALL PRIVILEGES also takes what is granted again".into());
        }
        let repair = self.taking(repair, self.access(id, grantee, privileges));
        self.report_with(finding, repair);
    }

    fn mask(&mut self, id: Id, column: &str, function: Pair<String>) {
        let name = self.live.model.name(id);
        let Some(twin) = self.spec.find(&name) else { return };
        let Some(written) = self.spec[twin].pii_columns().iter().find(|one| one.to_lowercase() == column) else {
            return;
        };
        let finding = match &function.new {
            None => {
                self.finding(id, &written.span, &["mask", written], format!("column `{written}` of {name} has no mask"))
            }
            Some(actual) => {
                let wanted = function.old.unwrap_or_default();
                let message = format!("column `{written}` of {name} is masked by `{actual}`, not by `{wanted}`");
                self.finding(id, &self.live.model[id].span, &["mask", written, actual], message)
            }
        };
        let columns = self.live.printed.get(&id).map_or(&[][..], |table| walk::items(table, "columns"));
        let exists = columns.iter().any(|one: &Node| walk::text(one, "name").to_lowercase() == column);
        match (self.spec[twin].declared, mask_function(self.spec, twin, written)) {
            (unity::Declared::Table(table), Some(function)) if exists => {
                let (kind, table) = (table.kind().keyword(), quote::path(&name.parts));
                let (column, function) = (quote::identifier(column), quote::path(&function));
                let statement = format!("ALTER {kind} {table} ALTER COLUMN {column} SET MASK {function};");
                self.report_with(finding, Repair::new(Step::Mask, vec![statement]));
            }
            _ => self.findings.push(finding),
        }
    }

    fn bindings(&mut self, id: Id, workspaces: Pair<Workspaces>) {
        let (span, name) = (&self.live.model[id].span, self.live.model.name(id));
        let shown = |bound: &Workspaces| {
            let one = |(id, access): (&String, &diff::WorkspaceAccess)| match access {
                diff::WorkspaceAccess::ReadOnly => format!("{id} (read-only)"),
                diff::WorkspaceAccess::ReadWrite => id.clone(),
            };
            format!("[{}]", bound.iter().map(one).collect::<Vec<_>>().join(", "))
        };
        let finding = match workspaces.as_ref().map(shown).zip() {
            None => self.finding(id, span, &["isolation"], format!("{name} is open to every workspace")),
            Some((wanted, actual)) => {
                let message = format!("{name} is bound to {actual}, and the spec says {wanted}");
                let help = "change them with `databricks workspace-bindings update-bindings`";
                self.finding(id, span, &["bindings", &actual], message).help(help)
            }
        };
        self.findings.push(finding);
    }

    fn path(&mut self, id: Id, twin: Id) {
        let (object, declared) = (&self.live.model[id], &self.spec[twin]);
        let is_unknown = declared.url.as_ref().is_some_and(|url| is_placeholder(&url.written));
        // Where the spec names no managed location, any will do.
        let has_path = declared.url.is_some() || object.kind.is_data();
        let is_shown = id != METASTORE || !self.export.of(Listing::Metastore).is_empty();
        if has_path && is_shown && !is_unknown && object.url != declared.url {
            let shown =
                |object: &unity::Object| object.url.as_ref().map_or("managed storage".into(), |url| format!("`{url}`"));
            let span = object.url.as_ref().map_or(&object.span, |url| &url.span);
            let message =
                format!("{} is at {}, and the spec says {}", self.live.model.name(id), shown(object), shown(declared));
            let finding = self.finding(id, span, &["path"], message);
            self.findings.push(finding.help("generated SQL moves no data: move it, or change the spec"));
        }
    }

    fn settings(&mut self, id: Id, twin: Id, source: &str) {
        let Some(&printed) = self.live.printed.get(&id) else { return };
        let Some((declared, live)) = views::settings(self.spec, twin, printed).zip() else { return };
        let name = self.live.model.name(id);
        let comparison = Comparison { declared, live, body: printed, never_added: &[], ids: &Ids::default(), source };
        for finding in comparison.findings() {
            let mut finding = finding.subject(name.dotted()).help("change it in the workspace, or in the spec");
            finding.message = format!("in {name}, {}", finding.message);
            // Baselines know drift in Unity Catalog by what it is about.
            let field = finding.attribute.take().unwrap_or_default();
            let finding = finding.about(&field);
            match &self.spec[twin].comment {
                Some(comment) if field == "comment" && name.kind_at(0) == Kind::Catalog => {
                    let kind = name.kind.namespace().keyword();
                    let statement =
                        format!("COMMENT ON {kind} {} IS {};", quote::path(&name.parts), quote::string(comment));
                    self.report_with(finding, Repair::new(Step::Comment, vec![statement]));
                }
                _ => self.findings.push(finding),
            }
        }
    }
}

fn grant(privilege: &str, securable: &Name, grantee: &str) -> String {
    format!("GRANT {privilege} ON {} TO {};", quote::securable(securable), quote::identifier(grantee))
}
