//! `brickguard skus`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::json;

use super::Outcome;
use crate::project::{Flags, ProjectConfig, STDIN, find_spec};
use crate::report::{self, count};
use crate::sku::{Arch, Catalog, Catalogs, Category, Cloud, NodeType, Skus, workspace};
use crate::source::Files;
use crate::write;

/// Browse node types, find the closest match on another cloud, or load a workspace's own list
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// [default: the spec's]
    #[arg(long, global = true, ignore_case = true)]
    cloud: Option<Cloud>,
    /// How to print node types
    #[arg(long, global = true, default_value = "text", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the catalog. An empty cell means unknown
    List {
        /// Only names that hold this text
        text: Option<String>,
        /// Only types that Databricks is known to offer, which are those that a selector picks from
        #[arg(long)]
        offered: bool,
        #[arg(long)]
        category: Option<Category>,
        #[arg(long)]
        arch: Option<Arch>,
        #[arg(long)]
        vcpus: Option<f64>,
    },
    /// Show one type's size, rates and sources
    Show {
        #[arg(value_name = "TYPE")]
        name: String,
    },
    /// List the types of --cloud that are most like this one, the nearest first
    Match {
        #[arg(value_name = "TYPE")]
        name: String,
    },
    /// Load the output of `databricks clusters list-node-types` into the project's cloud-catalogs/
    Import {
        /// JSON or text; - is standard input
        file: PathBuf,
    },
}

pub fn run(args: Args) -> Result<Outcome> {
    let (flags, mut files, mut findings) =
        (Flags { cloud: args.cloud, ..Flags::default() }, Files::default(), Vec::new());
    let stdin = matches!(&args.command, Command::Import { file } if file == Path::new("-"));
    if stdin {
        files.set_stdin(Path::new(STDIN));
    }
    let project = ProjectConfig::open(find_spec(Path::new("")).as_deref(), &flags, &files, &mut findings);
    super::note(&report::text_findings(&findings, false));
    let project = project.context("the spec cannot be read")?;
    anyhow::ensure!(
        !findings.iter().any(|finding| finding.span.source.extension() == "csv"),
        "a catalog cannot be read"
    );
    let skus = project.context(None, None).skus;
    let cloud = || skus.cloud.context("say which cloud with --cloud");
    let types = match &args.command {
        Command::List { text, offered, category, arch, vcpus } => {
            let text = text.as_deref().unwrap_or_default().to_ascii_lowercase();
            let wanted = |node: &&NodeType| {
                node.id.to_ascii_lowercase().contains(&text)
                    && (!offered || node.is_offered())
                    && category.is_none_or(|category| node.category == Some(category))
                    && arch.is_none_or(|arch| node.arch == Some(arch))
                    && vcpus.is_none_or(|vcpus| node.vcpus == Some(vcpus))
            };
            skus.all().filter(wanted).collect()
        }
        Command::Show { name } => {
            let node = find(name, skus)?;
            if let Some(cloud) = args.cloud.filter(|&cloud| cloud != node.cloud) {
                bail!(
                    "`{name}` is a node type of {}; `brickguard skus match {name} --cloud {}` finds its like",
                    node.cloud,
                    cloud.id()
                );
            }
            return super::print(&show(node, args.format)).map(|()| Outcome::Clean);
        }
        Command::Match { name } => {
            let like = project.catalogs.get(cloud()?).most_like(find(name, skus)?, 5);
            Some(like).filter(|like| !like.is_empty()).with_context(|| format!("the size of `{name}` is not known"))?
        }
        Command::Import { file } => return import(if stdin { Path::new(STDIN) } else { file }, cloud()?, &project),
    };
    super::print(&if args.format == Format::Json { format!("{:#}\n", json!(types)) } else { table(&types) })?;
    Ok(Outcome::Clean)
}

fn find<'a>(name: &str, skus: Skus<'a>) -> Result<&'a NodeType> {
    let near = || skus.nearest(name).or_else(|| skus.catalogs.on(None).nearest(name));
    let recased = || skus.on_any_cloud(near().filter(|near| near.eq_ignore_ascii_case(name))?);
    skus.on_any_cloud(name).or_else(recased).ok_or_else(|| {
        anyhow!(
            "there is no node type `{name}`{}",
            near().map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
        )
    })
}

fn show(node: &NodeType, format: Format) -> String {
    let line = |(key, cell): (String, Option<String>)| {
        format!("{key:<14}{}\n", report::escape_controls(cell.as_deref().unwrap_or("unknown")))
    };
    match format {
        Format::Json => format!("{:#}\n", json!(node)),
        Format::Text => node.cells().into_iter().map(line).collect(),
    }
}

fn table(types: &[&NodeType]) -> String {
    const COLUMNS: [&str; 10] = [
        "node_type_id",
        "cloud",
        "vcpus",
        "memory_gib",
        "gpus",
        "arch",
        "category",
        "databricks",
        "dbu_per_hour",
        "usd_per_hour",
    ];
    let rows = types.iter().map(|node| node.cells()).map(|row| COLUMNS.map(|key| row[key].clone().unwrap_or_default()));
    let lines: Vec<_> = [COLUMNS.map(str::to_owned)].into_iter().chain(rows).map(Vec::from).collect();
    report::rows::aligned(&lines)
}

fn import(file: &Path, cloud: Cloud, project: &ProjectConfig) -> Result<Outcome> {
    if project.team_spec().is_some() {
        bail!("a team takes its node types from the platform; run this beside the platform's spec");
    }
    let listed = project.files.read(file).and_then(|source| workspace::read(&source, cloud));
    let mut types = listed.map_err(|error| anyhow!("{}: {}", error.span, error.message))?;
    let elsewhere = |node: &NodeType| {
        Cloud::ALL.into_iter().find(|&other| other != cloud && Catalog::embedded(other).get(&node.id).is_some())
    };
    if let Some((node, other)) = types.iter().find_map(|node| Some((node, elsewhere(node)?))) {
        bail!("`{}` is a node type of {other}, so this is not the list of a workspace on {cloud}", node.id);
    }
    let path = Catalogs::path(&project.root, cloud);
    write::refuse_links(&path, &project.root)?;
    if path.exists() {
        // A workspace prints no rates, so those in the file were typed in.
        let old = project.files.read(&path).and_then(|source| Catalog::read(&source, cloud));
        let old = old.map_err(|error| anyhow!("{}: {}", error.span, error.message))?;
        for node in &mut types {
            (node.dbu_per_hour, node.usd_per_hour) =
                old.get(&node.id).map_or((None, None), |old| (old.dbu_per_hour, old.usd_per_hour));
        }
    }
    types.sort_by(|a, b| a.id.cmp(&b.id));
    types.dedup_by(|a, b| a.id == b.id);
    let new = types.iter().filter(|node| Catalog::embedded(cloud).get(&node.id).is_none()).count();
    let total = count(types.len(), "node type");
    write::replace(&path, Catalog::new(types).to_csv().as_bytes())?;
    super::print(&format!("Wrote {total} to {}; {new} not in the built-in catalog.\n", path.display()))?;
    Ok(Outcome::Clean)
}
