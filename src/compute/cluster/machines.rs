//! Node types against the runtime, Photon and each other.

use super::{Candidate, Remedy, has_gpus};
use crate::compute::runtime::{Variant, Version};
use crate::compute::{Fault, Problem};
use crate::policy::attribute as attr;
use crate::sku::{Arch, Cloud, NodeType};

const IMAGE: &str = "docker_image.url";
const NO_PHOTON: Remedy = Remedy::Set(&[(attr::ENGINE, "STANDARD")]);

pub fn check(cluster: &Candidate, problems: &mut Vec<Problem>) {
    if !cluster.is_pipeline() && cluster.lacks(attr::NODE) && cluster.lacks(attr::POOL) {
        let message = "the cluster has neither `node_type_id` nor `instance_pool_id`";
        let remedy = Remedy::NodeType(attr::NODE, "a type", &|_| true);
        problems.push(cluster.problem(Fault::ClusterIncomplete, attr::NODE, message, &[remedy]));
    }
    gpus(cluster, problems);
    architecture(cluster, problems);
    if let Some((path, node)) = cluster.machine(|node| node.photon == Some(false) && !has_gpus(node))
        && cluster.has_photon()
    {
        let remedies = [NO_PHOTON, Remedy::NodeType(path, "a type with Photon", &|node| node.photon == Some(true))];
        problems.push(cluster.problem(
            Fault::PhotonNodeType,
            path,
            format!("`{}` cannot run Photon", node.id),
            &remedies,
        ));
    }
    // The catalogs that are compiled in do not say which types have Photon. This family was reported to lack it.
    let lacks_photon = |node: &NodeType| node.photon.is_none() && node.id.starts_with("c7g.");
    if let Some((path, node)) = cluster.machine(lacks_photon)
        && cluster.has_photon()
    {
        let message = format!("`{}` is reported to have no Photon", node.id);
        problems.push(cluster.problem(Fault::MachinesDoubtful, path, message, &[NO_PHOTON]));
    }
    if let Some((path, node)) = cluster.machine(is_retired) {
        let remedy = Remedy::NodeType(path, "another GPU type", &|node| has_gpus(node) && !is_retired(node));
        let message = format!("Databricks no longer offers `{}`", node.id);
        problems.push(cluster.problem(Fault::RetiredNodeType, path, message, &[remedy]));
    }
    let confidential = "gcp_attributes.confidential_compute_type";
    let is_n2d = |node: &NodeType| node.id.starts_with("n2d-");
    if cluster.text(confidential).is_some_and(|kind| !kind.contains("NONE") && !kind.contains("UNSPECIFIED"))
        && let Some((path, node)) = cluster.machine(|node| node.cloud == Cloud::Gcp && !is_n2d(node))
    {
        let message = format!("confidential computing needs an N2D type, and `{}` is not one", node.id);
        let remedies = [Remedy::NodeType(path, "an N2D type", &is_n2d), Remedy::Remove(confidential)];
        problems.push(cluster.problem(Fault::ConfidentialNodeType, path, message, &remedies));
    }
}

fn is_retired(node: &NodeType) -> bool {
    node.cloud == Cloud::Aws && node.id.starts_with("p2.")
}

fn gpus(cluster: &Candidate, problems: &mut Vec<Problem>) {
    let lacks_gpus = |node: &NodeType| node.gpus == Some(0.0);
    let Some((path, node)) = cluster.machine(has_gpus) else {
        let both_lack =
            [attr::NODE, attr::DRIVER_NODE].iter().all(|path| cluster.node_type(path).is_some_and(lacks_gpus));
        if cluster.runtime_has("gpu") && both_lack {
            let remedies = [
                Remedy::Runtime(Variant::CpuMl, Version::EARLIEST),
                Remedy::NodeType(attr::NODE, "a GPU type", &has_gpus),
            ];
            let message = "this is a GPU runtime, and the machines have no GPUs";
            problems.push(cluster.problem(Fault::MachinesDoubtful, attr::VERSION, message, &remedies));
        }
        return;
    };
    let other_type = Remedy::NodeType(path, "a type without GPUs", &lacks_gpus);
    if cluster.has_photon() {
        let message = format!("`{}` has GPUs, which cannot run Photon", node.id);
        let is_in_key = cluster.runtime_has("photon");
        let first = if is_in_key { Remedy::Runtime(Variant::GpuMl, Version::EARLIEST) } else { NO_PHOTON };
        let place = if cluster.is(attr::ENGINE, "PHOTON") { attr::ENGINE } else { path };
        problems.push(cluster.problem(Fault::GpuPhoton, place, message, &[first, other_type]));
    } else if cluster.key().is_some() && !cluster.runtime_has("gpu") && cluster.is_off(attr::USE_ML) {
        // A container may bring its own GPU drivers.
        let fault = if cluster.running.get(IMAGE).is_some() { Fault::MachinesDoubtful } else { Fault::GpuRuntime };
        let message = format!("`{}` has GPUs, which need a `gpu-ml` runtime", node.id);
        problems.push(cluster.problem(
            fault,
            attr::VERSION,
            message,
            &[Remedy::Runtime(Variant::GpuMl, Version::EARLIEST), other_type],
        ));
    } else if let Some((path, without)) = cluster.machine(lacks_gpus) {
        let message = format!("`{}` has GPUs and `{}` has none, and one cluster may not mix them", node.id, without.id);
        problems.push(cluster.problem(
            Fault::MachinesDoubtful,
            path,
            message,
            &[Remedy::NodeType(path, "a GPU type", &has_gpus)],
        ));
    }
}

fn architecture(cluster: &Candidate, problems: &mut Vec<Problem>) {
    let arm = cluster.machine(|node| node.arch == Some(Arch::Arm64));
    let x86 = cluster.machine(|node| node.arch == Some(Arch::X86_64));
    let Some((path, node)) = arm else {
        if let Some((_, node)) = x86
            && cluster.runtime_has("aarch64")
        {
            let message = format!("this runtime is for ARM, and `{}` is x86", node.id);
            let remedy = Remedy::Runtime(Variant::Plain, Version::EARLIEST);
            problems.push(cluster.problem(Fault::MachinesDoubtful, attr::VERSION, message, &[remedy]));
        }
        return;
    };
    // The manual speaks only of Graviton, which is the ARM of AWS.
    let on_graviton = |fault| if node.cloud == Cloud::Aws { fault } else { Fault::MachinesDoubtful };
    if let Some((_, other)) = x86 {
        let arch_of = |path| cluster.node_type(path).and_then(|node| node.arch);
        let remedies = [
            Remedy::NodeType(attr::DRIVER_NODE, "a type of the workers' kind", &|node| {
                node.arch == arch_of(attr::NODE)
            }),
            Remedy::NodeType(attr::NODE, "a type of the driver's kind", &|node| {
                node.arch == arch_of(attr::DRIVER_NODE)
            }),
        ];
        let message = format!("`{}` is ARM and `{}` is x86, and one cluster cannot mix them", node.id, other.id);
        problems.push(cluster.problem(on_graviton(Fault::MixedArchitecture), attr::DRIVER_NODE, message, &remedies));
    }
    let (what, variant, oldest) = match (cluster.is_ml(), cluster.has_photon()) {
        (true, _) => ("an ML runtime", Variant::CpuMl, Version::new(15, 4)),
        (false, true) => ("Photon", Variant::Plain, Version::new(10, 2)),
        (false, false) => ("a runtime", Variant::Plain, Version::new(9, 1)),
    };
    let x86_type = || Remedy::NodeType(path, "an x86 type", &|node| node.arch == Some(Arch::X86_64));
    if cluster.key().is_some_and(|key| key.version < oldest) {
        let message = format!("`{}` is ARM, which has {what} only from {oldest}", node.id);
        let remedies = [Remedy::Runtime(variant, oldest), x86_type()];
        problems.push(cluster.problem(on_graviton(Fault::GravitonRuntime), attr::VERSION, message, &remedies));
    } else if cluster.text(IMAGE).is_some() && cluster.is_older_than(18, 0) {
        let message = format!("`{}` is ARM, which runs containers only from runtime 18", node.id);
        problems.push(cluster.problem(Fault::MachinesDoubtful, IMAGE, message, &[x86_type()]));
    }
}
