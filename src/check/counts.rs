//! Counting the resources that a run looks at, for the summary.

use std::path::Path;

use rustc_hash::FxHashSet;

use crate::finding::Checked;
use crate::model::ResourceKind;
use crate::project::{Origin, Project};

/// What stays the same when a resource is deployed to another target.
#[derive(PartialEq, Eq, Hash)]
struct Written<'a> {
    /// The bundle or root module.
    directory: &'a Path,
    kind: &'a ResourceKind,
    key: &'a str,
}

pub fn count_resources(project: &Project, checked: &mut Checked) {
    let [mut policies, mut resources, mut clusters] = [(); 3].map(|()| FxHashSet::<Written>::default());
    for target in project.targets.iter().chain(&project.disabled) {
        let (directory, has_name) = (target.deployment.path.as_path(), target.name().is_some());
        checked.targets += usize::from(has_name);
        checked.judged += target.resources().filter(|resource| resource.is_judged()).count();
        checked.judged += target.deployment.principals.len();
        for policy in target.policies.iter().filter(|policy| has_name && policy.is_checked && policy.persona.is_none())
        {
            if let Origin::Resource(key) = &policy.origin {
                let is_repeat = !policies.insert(Written { directory, kind: &ResourceKind::Policy, key });
                checked.repeats.policies += usize::from(is_repeat);
            }
        }
        for resource in target.resources() {
            // The spec generates a resource anew for each environment, so that is no repeat.
            let (kind, may_repeat) = (&resource.kind, has_name && !resource.is_generated);
            for cluster in resource.clusters.iter().filter(|cluster| cluster.spec.as_unknown().is_none()) {
                let is_repeat = may_repeat && !clusters.insert(Written { directory, kind, key: &cluster.subject });
                checked.clusters += 1;
                checked.repeats.clusters += usize::from(is_repeat);
            }
            let (total, repeats) = match kind {
                ResourceKind::Job => (&mut checked.jobs, &mut checked.repeats.jobs),
                ResourceKind::Pipeline => (&mut checked.pipelines, &mut checked.repeats.pipelines),
                ResourceKind::Warehouse => (&mut checked.warehouses, &mut checked.repeats.warehouses),
                _ => continue,
            };
            *total += 1;
            *repeats += usize::from(may_repeat && !resources.insert(Written { directory, kind, key: &resource.key }));
        }
    }
}
