//! `cluster-invalid`

use super::refusals;
use crate::compute::cluster::{Candidate, Governed};
use crate::compute::job::MOST_TASKS;
use crate::compute::startable::{self, Verdict};
use crate::compute::{Fault, Problem, pool};
use crate::finding::{Finding, Rule, Severity};
use crate::model::{ResourceKind, Task, TaskCompute};
use crate::policy::{Cluster, Kind, attribute as attr};
use crate::project::{Project, Target};
use crate::rules::{ClusterCheck, Definition, Hook, PolicyCheck, ResourceCheck};
use crate::source::{Node, walk};

pub const RULE: Definition = Definition {
    summary: "Databricks accepts each cluster and can start it, and each policy admits a cluster that can start.",
    why: "`databricks bundle validate` and `terraform plan` pass a cluster whose runtime, machines, access mode and \
          disks do not fit together. It then fails at the deploy, or at the job's first run. A cluster is judged as \
          its client sends it and its policy fills it in. A persona's default cluster must start too, and a listed \
          node type that never can is a warning.",
    fix: "Change one of the settings that the message names. The help offers only values that the policy allows.",
    hooks: &[
        Hook::Cluster(check_cluster),
        Hook::Resource(ResourceKind::Cluster, check_resource),
        Hook::Target(check_pools),
        Hook::Policy(check_policy),
    ],
};

fn check_resource(check: &ResourceCheck, findings: &mut Vec<Finding>) {
    refusals::report(check, Rule::ClusterInvalid, Vec::new(), findings);
}

fn check_pools(_: &Project, target: &Target, findings: &mut Vec<Finding>) {
    for resource in target.deployment.pools() {
        let found =
            pool::problems(&resource.body).into_iter().map(|problem| problem.into_finding(Rule::ClusterInvalid));
        findings.extend(found.map(|finding| finding.subject(resource.key.as_str())));
    }
    for kind in ResourceKind::pools() {
        findings.extend(refusals::repeated_names(
            target,
            kind,
            "instance_pool_name",
            Fault::PoolName,
            Rule::ClusterInvalid,
        ));
    }
}

fn check_cluster(check: &ClusterCheck, findings: &mut Vec<Finding>) {
    let request = check.request;
    let governed = match (check.policy(), &request.policy) {
        (Some(policy), _) => Governed::By(policy),
        (None, Some(_)) => Governed::Unseen,
        (None, None) => Governed::No,
    };
    let candidate = Candidate::new(&check.running, governed, check.context.skus, &request.body);
    let mut problems = candidate.problems_with_request(&request.spec);
    problems.extend(candidate.problems_with_libraries(&request.spec));
    for task in tasks_on(check) {
        problems.extend(candidate.problems_with_task(task));
        let of_libraries = candidate.problems_with_libraries(task.body).into_iter();
        problems.extend(of_libraries.map(|problem| problem.about(task.key().unwrap_or_default())));
    }
    // A job of the 2.0 API has its cluster and its libraries itself.
    if request.kind == Kind::Job && request.subject == check.resource.key.as_str() {
        problems.extend(candidate.problems_with_libraries(&check.resource.body));
    }
    if let Some(id) = walk::given(&request.spec, attr::POOL)
        && let Some(pool) = ResourceKind::pools().into_iter().find_map(|kind| check.target.find(kind, id))
    {
        problems.extend(candidate.problems_with_pool(&pool.body));
    }
    problems.retain(|problem| match problem.fault {
        // `policy-violation` has these.
        _ if check.is_refused(&problem.attribute) => false,
        Fault::AutoscaleReversed => check.linked.is_none(),
        Fault::SizeDoubtful => !check.is_refused(attr::MAX_WORKERS),
        Fault::GpuRuntime | Fault::GpuPhoton | Fault::StandardMl | Fault::MixedArchitecture => {
            !check.is_refused(attr::NODE) && !check.is_refused(attr::DRIVER_NODE)
        }
        // A cluster that exists was accepted, so it has these even if its export does not show them.
        Fault::ClusterIncomplete
        | Fault::KindMissing
        | Fault::VolumeMissing
        | Fault::Destination
        | Fault::PoolTags
        | Fault::PoolProfile => !request.exists(),
        _ => true,
    });
    findings.extend(problems.into_iter().map(|problem| at_request(check, problem)));
}

/// The tasks of the cluster's job that run on it.
fn tasks_on<'a>(check: &ClusterCheck<'a>) -> Vec<Task<'a>> {
    let (job, request) = (check.resource, check.request);
    let key = request.subject.strip_prefix(job.key.as_str()).and_then(|rest| rest.strip_prefix('/'));
    if request.kind != Kind::Job || key.is_none() || walk::items(&job.body, "tasks").len() > MOST_TASKS {
        return Vec::new();
    }
    let defines_it = |task: &Task| {
        let field = task.body.as_map().and_then(|fields| fields.get_entry("new_cluster"));
        task.key() == key && field.is_some_and(|field| field.key_span == request.span)
    };
    match job.tasks().find(defines_it) {
        Some(task) => vec![task],
        None => job
            .tasks()
            .filter(|task| matches!(task.compute(), TaskCompute::JobCluster(named) if named.as_str() == key))
            .collect(),
    }
}

/// The finding stands in the request, even where the policy supplies the value.
fn at_request(check: &ClusterCheck, problem: Problem) -> Finding {
    let path = problem.attribute.clone();
    let is_terraform = check.target.deployment.is_terraform();
    // The provider now sends 0 workers where none are given, which deploys and then has nowhere to run.
    let deploys = problem.fault == Fault::SizeMissing && is_terraform;
    let mut finding = problem.into_finding(Rule::ClusterInvalid);
    if deploys {
        finding.severity = Severity::Warning;
    }
    let place = check.place(&path);
    if check.stated.get(&path).is_none() && check.running.get(&path).is_some() && finding.span != *place {
        let supplied = std::mem::replace(&mut finding.span, place.clone());
        finding = finding.related(&supplied, "its policy supplies this");
    }
    finding
}

fn check_policy(check: &PolicyCheck, findings: &mut Vec<Finding>) {
    let (policy, skus) = (check.policy, check.context.skus);
    match startable::judge(policy, skus, false) {
        Verdict::Never(_) if check.admits_nothing() => {}
        Verdict::Never(problem) => {
            let needs_switch = problem.fault == Fault::GpuRuntime
                && check.persona.is_none()
                && matches!(startable::judge(policy, skus, true), Verdict::Starts(_));
            let unless = if needs_switch { " unless its user sets `use_ml_runtime`" } else { "" };
            let mut finding = retold(problem, &format!("no cluster can start under this policy{unless}"));
            if needs_switch {
                finding.severity = Severity::Warning;
            }
            findings.push(finding.help("allow a runtime, an access mode and node types that fit together"));
        }
        Verdict::Starts(unusable) => {
            findings.extend(check.persona.and_then(|_| default_cluster(check)));
            for one in unusable {
                let written = policy.element(one.path).into_iter().flat_map(|element| element.written());
                let listed = written.into_iter().find(|node| node.as_str() == Some(&one.id));
                let span = listed.map_or(policy.place(one.path), |node| &node.span);
                let message = format!("`{}` can never start under this policy: {}", one.id, one.problem.message);
                let finding = Finding::new(Rule::ClusterInvalid, span, message).severity(Severity::Warning);
                findings.push(finding.attribute(one.path).about(one.id).help("remove it, or allow what it needs"));
            }
        }
    }
}

fn retold(problem: Problem, opening: &str) -> Finding {
    Problem { message: format!("{opening}: {}", problem.message), ..problem }.into_finding(Rule::ClusterInvalid)
}

/// The first error of the cluster that a user gets by accepting each of the policy's defaults.
fn default_cluster(check: &PolicyCheck) -> Option<Finding> {
    let policy = check.policy;
    let kind = Kind::ALL.into_iter().find(|kind| policy.serves(*kind))?;
    let request = Node::from_json(&serde_json::json!({attr::APPLY_DEFAULTS: true}), &policy.span);
    let mut running = Cluster::request(kind, &request).under(policy);
    if running.get(attr::USE_ML).is_none() {
        running.set(attr::USE_ML, crate::policy::Scalar::Bool(false));
    }
    let candidate = Candidate::new(&running, Governed::Family(policy), check.context.skus, &policy.span);
    let problem = candidate.problems().into_iter().find(|problem| problem.fault.is_confirmed())?;
    Some(retold(problem, "the persona's default cluster cannot start"))
}
