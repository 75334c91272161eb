//! How `spark_version` is spelt, and the flags that go with it.

use super::{Candidate, Remedy};
use crate::compute::runtime::{Key, Variant, Version};
use crate::compute::{Fault, Problem};
use crate::policy::attribute as attr;

const KIND: &str = "kind";

pub fn check(cluster: &Candidate, problems: &mut Vec<Problem>) {
    if !cluster.is_pipeline() && cluster.lacks(attr::VERSION) {
        let remedy = Remedy::Runtime(Variant::Plain, Version::EARLIEST);
        problems.push(cluster.problem(
            Fault::ClusterIncomplete,
            attr::VERSION,
            "the cluster has no `spark_version`",
            &[remedy],
        ));
    }
    problems.extend(cluster.text(attr::VERSION).and_then(|text| spelling(cluster, &text)));
    if cluster.runtime_has("photon") && cluster.text(attr::ENGINE).is_some() {
        let message = "Photon is chosen twice, by `runtime_engine` and by the `-photon-` in `spark_version`";
        let remedies = [Remedy::Runtime(Variant::Plain, Version::EARLIEST), Remedy::Remove(attr::ENGINE)];
        problems.push(cluster.problem(Fault::PhotonKey, attr::VERSION, message, &remedies));
    }
    if cluster.is_ml() && cluster.has_photon() && cluster.is_older_than(15, 2) && !cluster.runtime_has("gpu") {
        let remedies =
            [Remedy::Runtime(Variant::CpuMl, Version::new(15, 2)), Remedy::Set(&[(attr::ENGINE, "STANDARD")])];
        problems.push(cluster.problem(
            Fault::PhotonMl,
            attr::VERSION,
            "an ML runtime has Photon only from 15.2",
            &remedies,
        ));
    }
    for flag in [attr::SINGLE_NODE, attr::USE_ML] {
        if cluster.is(flag, "true") && cluster.lacks(KIND) && !cluster.is_pipeline() {
            let message = format!("`{flag}` needs `kind: CLASSIC_PREVIEW`");
            problems.push(cluster.problem(
                Fault::KindMissing,
                flag,
                message,
                &[Remedy::Set(&[(KIND, "CLASSIC_PREVIEW")])],
            ));
        }
    }
}

fn spelling(cluster: &Candidate, text: &str) -> Option<Problem> {
    let report = |fault, why: String, variant| {
        let remedy = Remedy::Runtime(variant, Version::EARLIEST);
        Some(cluster.problem(fault, attr::VERSION, format!("`{text}` {why}"), &[remedy]))
    };
    let Some(key) = Key::parse(text) else {
        // `auto:` versions, custom images and the oldest keys have forms of their own.
        if text.contains(':') || text.contains("-scala") {
            return None;
        }
        return report(Fault::VersionMalformed, "is not the key of a runtime".into(), Variant::Plain);
    };
    let version = key.version;
    let Some(release) = version.release() else {
        if version.is_within_table() {
            let remedy = Remedy::Runtime(key.variant().unwrap_or(Variant::Plain), Version::new(version.major + 1, 0));
            let message = format!("no runtime {version} is known");
            return Some(cluster.problem(Fault::VersionUnlisted, attr::VERSION, message, &[remedy]));
        }
        return None;
    };
    let Some(variant) = key.variant() else {
        return report(Fault::VersionUnlisted, "is not a variant that Databricks lists".into(), key.basic_variant());
    };
    match key.scala {
        None => report(Fault::VersionUnlisted, "names no Scala version".into(), variant),
        Some(scala) if !["2.12", "2.13"].contains(&scala) => {
            report(Fault::VersionMalformed, format!("does not exist, since no such runtime has Scala {scala}"), variant)
        }
        Some(scala) if !release.scala.is_empty() && !release.scala.contains(&scala) => report(
            Fault::VersionUnlisted,
            format!("is not listed: {version} has Scala {}", release.scala.join(" or ")),
            variant,
        ),
        Some(_) => None,
    }
}
