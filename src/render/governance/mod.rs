//! `generated/sql`, `generated/api`, `generated/audit` and the jobs that run them.

mod api;
mod audit;
mod former;
mod jobs;
mod ledger;
mod sql;
mod tables;

use std::collections::BTreeSet;

use tera::Context;

pub use self::api::create_body;
pub use self::former::pending_revokes;
pub(super) use self::jobs::warehouse_permissions;
pub use self::tables::mask_function;
use super::{Embedded, Output, Templates};
use crate::finding::Finding;
use crate::source::hex_digest;
use crate::spec::Spec;
use crate::spec::upkeep::Folder;
use crate::unity::Model;

/// `ledger` holds each grant ever emitted. Those that left the spec are revoked, until `prune` forgets them.
pub fn render(
    spec: &Spec,
    templates: &Templates,
    ledger: &mut BTreeSet<String>,
    prune: bool,
) -> Result<Vec<Output>, Finding> {
    if prune {
        ledger.clear();
    }
    let earlier = ledger::read(ledger, spec)?;
    let (mut outputs, mut targets) = (Vec::new(), Vec::new());
    let workspaces = api::DeclaredWorkspaces::of(spec);
    for environment in &spec.environments {
        let (name, model) = (environment.name.as_str(), Model::of(environment));
        let revoked = ledger::update(ledger, &earlier, name, &model);
        let mut destination = Destination { templates, environment: name, outputs: &mut outputs };
        let (ddl, maintenance) =
            (sql::render(&model, &revoked, &mut destination)?, sql::maintenance(&model, &mut destination)?);
        api::render(&model, &environment.settings, &workspaces, &mut destination)?;
        let assertions = audit::render(&model, &environment.settings, &mut destination)?;
        targets.extend(jobs::target(environment, &model.principals, ddl, assertions, maintenance));
    }
    for (name, leftovers) in former::leftovers(ledger, &earlier, spec) {
        sql::former_environment(&leftovers, &mut Destination { templates, environment: name, outputs: &mut outputs })?;
    }
    outputs.extend(jobs::render(&targets, templates)?);
    if spec.wants(Folder::Api) {
        outputs.push(api::git_attributes());
    }
    Ok(outputs)
}

/// Where one environment's files go.
struct Destination<'a> {
    templates: &'a Templates<'a>,
    environment: &'a str,
    outputs: &'a mut Vec<Output>,
}

impl Destination<'_> {
    /// Returns the path of the file.
    fn add(&mut self, top: &str, name: &str, text: String) -> String {
        let path = format!("{top}/{}/{name}", self.environment);
        self.outputs.push(Output { path: path.clone(), text });
        path
    }

    /// The template `sql/x.sql.tera` becomes `sql/<environment>/x.sql`.
    fn render(&mut self, template: Embedded, context: &Context) -> Result<String, Finding> {
        let text = self.templates.render(template, context)?;
        let (top, name) = template.name.trim_end_matches(".tera").split_once('/').unwrap_or_default();
        Ok(self.add(top, name, format!("{}\n", text.trim_end())))
    }
}

/// Letters, digits and `_`, for a file's or function's name. A hash keeps different texts apart.
fn slug(text: &str) -> String {
    let plain: String = text.chars().take(60).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if plain == text {
        return plain;
    }
    format!("{}_{}", plain.trim_matches('_'), hex_digest(text, 4))
}
