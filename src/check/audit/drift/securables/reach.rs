//! Securables that lie at another path, or that other workspaces can reach. No statement repairs either.

use super::findings::Drift;
use crate::diff::{Pair, Workspaces, workspace_ids};
use crate::export::Listing;
use crate::unity::{self, Id, METASTORE, is_placeholder};

impl Drift<'_> {
    pub fn bindings(&mut self, id: Id, workspaces: Pair<Workspaces>) {
        let (span, name) = (&self.live.model[id].span, self.live.model.name(id));
        let shown = |bound: &Workspaces| format!("[{}]", workspace_ids(bound));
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

    pub fn path(&mut self, id: Id, twin: Id) {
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
}
