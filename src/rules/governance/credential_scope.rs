//! `credential-scope`

use super::judge::Judge;
use crate::finding::Rule;
use crate::rules::{Definition, Hook};
use crate::source::Spanned;
use crate::unity::{Id, Kind, Origin, Url, is_placeholder};

pub const RULE: Definition = Definition {
    summary: "A credential's declared scope is one container or bucket, and its locations lie below that.",
    why: "Only cloud IAM limits a credential. One that reaches a whole storage account, or a location at a \
          container's root, exposes files that nobody meant to share.",
    fix: "Give the identity a role on one container, write that as `scope`, and put each location in a folder of it.",
    hooks: &[Hook::Catalog(check)],
};

fn check(judge: &mut Judge) {
    for (id, object) in judge.model.defined_storage() {
        match object.kind {
            Kind::StorageCredential => check_credential(judge, id),
            Kind::Location => {
                for (url, credential) in object.storage().filter_map(|(url, credential)| url.zip(credential)) {
                    check_location(judge, id, url, credential);
                }
            }
            _ => {}
        }
    }
}

fn check_credential(judge: &mut Judge, id: Id) {
    let (credential, name) = (&judge.model[id], judge.model.name(id));
    let finding = match &credential.url {
        None if credential.origin == Origin::Spec => {
            judge.finding(Rule::CredentialScope, id, &credential.span, format!("{name} declares no `scope`"))
        }
        Some(scope) if !scope.names_container() => {
            let message = format!("the scope of {name} is not one container");
            judge.finding(Rule::CredentialScope, id, &scope.span, message).about(&scope.written)
        }
        _ => return,
    };
    judge.report(finding.help("give the one container or bucket that its identity can reach"));
}

fn check_location(judge: &mut Judge, id: Id, url: &Spanned<Url>, credential_name: &Spanned<String>) {
    let (model, rule) = (judge.model, Rule::CredentialScope);
    let location = &model[id];
    let credential = model.find_credential(credential_name).map(|id| &model[id]);
    let Some(scope) = credential.and_then(|credential| credential.url.as_ref()) else {
        // In the spec, a credential that is missing or has no scope has a finding of its own.
        if location.origin != Origin::Spec && credential.is_none_or(|credential| credential.origin != Origin::Spec) {
            let because = format!("no spec gives the scope of credential `{credential_name}`");
            judge.cannot_tell(rule, id, &url.span, credential_name, &because);
        }
        return;
    };
    if !scope.names_container() || model.is_on_wrong_cloud(url) || model.is_on_wrong_cloud(scope) {
        return;
    }
    let name = model.name(id);
    let finding = if !scope.covers(url) {
        if is_placeholder(&url.written) {
            return judge.placeholder(rule, id, &url.span, &url.written);
        }
        let message = format!("{name} lies outside the scope of credential `{credential_name}`");
        judge.finding(rule, id, &url.span, message).about(credential_name.as_str())
    } else if url.is_container_root() {
        judge.finding(rule, id, &url.span, format!("{name} opens a whole container"))
    } else {
        return;
    };
    judge.report(finding.help(format!("use a folder below `{scope}`")).related(&scope.span, "the scope"));
}
