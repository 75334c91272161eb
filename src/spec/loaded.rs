//! A spec made from its trees, which both loading and extending a spec do.

use std::sync::Arc;

use super::environments::Trees;
use super::repeats::Repeats;
use super::{Environment, Spec, top_level, validate};
use crate::finding::{Finding, Rule};
use crate::source::{self, Source, walk};

/// A spec, with the trees that a spec which extends it is made from.
pub struct Loaded {
    pub spec: Spec,
    pub trees: Trees,
}

/// `None` when the trees are too broken to use.
pub fn typed(source: &Arc<Source>, trees: &Trees, findings: &mut Vec<Finding>) -> Option<Spec> {
    let mut environments = Vec::new();
    for tree in &trees.environments {
        let settings = source::deserialize(&tree.settings, Rule::InvalidSpec, findings)?;
        environments.push(Environment {
            name: tree.name.clone(),
            settings,
            tree: tree.settings.clone(),
            extends: None,
        });
    }
    let mut problems = Vec::new();
    let spec = source::deserialize(&trees.base, Rule::InvalidSpec, &mut problems).map(|base| Spec {
        source: Arc::clone(source),
        included: Vec::new(),
        base,
        base_tree: trees.base.clone(),
        environments,
        repeats: Repeats::default(),
        inherited: None,
    });
    let refusals = spec.as_ref().map(validate::spec).unwrap_or_default();
    let is_usable = refusals.is_empty();
    problems.extend(refusals);
    // Without vars, `${env.KEY}` is the spec's own text.
    if trees.environments.iter().any(|tree| !walk::entries(&tree.settings, "vars").is_empty()) {
        top_level::blame_unsettled_vars(&trees.base, &mut problems);
    }
    findings.extend(problems);
    spec.filter(|_| is_usable)
}
