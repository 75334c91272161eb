//! `storage-wrong-cloud`

use super::judge::Judge;
use crate::finding::Rule;
use crate::rules::{Definition, Hook};
use crate::unity::Url;

pub const RULE: Definition = Definition {
    summary: "The URL's scheme suits the cloud: `s3`, `abfss` or `gs`. `r2` suits all.",
    why: "A path copied from another cloud's setup cannot be reached with this cloud's credentials.",
    fix: "Give the path on this cloud. For storage that really is in another cloud, add an exception.",
    hooks: &[Hook::Catalog(check)],
};

fn check(judge: &mut Judge) {
    let (model, rule) = (judge.model, Rule::StorageWrongCloud);
    for (id, url) in model.objects().flat_map(|(id, object)| object.urls().map(move |url| (id, url))) {
        if url.is_dbfs() {
            let finding = judge.finding(rule, id, &url.span, format!("`{url}` is a DBFS path, outside Unity Catalog"));
            judge.report(finding.about(&url.written).help("give a path in cloud storage, inside an external location"));
            continue;
        }
        let Some(cloud) = model.cloud else {
            judge.cannot_tell(rule, id, &url.span, "cloud", "the cloud is not known");
            continue;
        };
        match url.suits(cloud) {
            Some(true) => {}
            Some(false) => {
                let finding = judge.finding(rule, id, &url.span, format!("`{url}` is not storage on {cloud}"));
                let help = format!("on {cloud}, a path begins with {}://", Url::scheme_of(cloud));
                judge.report(finding.about(&url.written).help(help));
            }
            None => judge.placeholder(rule, id, &url.span, &url.written),
        }
    }
}
