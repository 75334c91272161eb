//! Existing policies into a spec, each proved to admit what it did before.

mod fit;
mod gather;
mod ids;
mod yaml;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use crate::finding::{Finding, Report, Rule, Severity};
use crate::project::{Flags, LoadedPolicy, Project};
use crate::sku::Catalogs;
use crate::source::{self, Day, Files, Source};
use crate::spec::{FILE_NAMES, VERSION};
use crate::{check, parallel};
use fit::Fitter;

pub struct Options {
    pub flags: Flags,
    pub today: Day,
    /// The last day of the exceptions.
    pub expires: Day,
    /// Copy Spark settings and environment variables out of exports and plans.
    pub keep_values: bool,
}

#[derive(Default)]
pub struct Imported {
    /// The text of the spec; none if no policy could be imported.
    pub spec: Option<String>,
    /// By key.
    pub personas: IndexMap<String, ImportedPersona>,
    /// An error for each policy or file that was left out, and a warning for each thing that changed on the way.
    pub findings: Vec<Finding>,
}

pub struct ImportedPersona {
    pub file: String,
    /// As the spec holds it.
    pub fields: Value,
    /// The rules that it breaks.
    pub excepted: IndexSet<Rule>,
}

pub fn import(paths: &[PathBuf], options: &Options, files: &Files) -> Result<Imported> {
    let mut imported = Imported::default();
    let mut policies = gather::policies(paths, &options.flags, files, &mut imported.findings)?;
    if policies.is_empty() {
        return Ok(imported);
    }
    let cloud = options.flags.cloud.or(policies.iter().find_map(|loaded| loaded.host_cloud));
    let cloud = cloud.context("the cloud is not known; pass --cloud aws, azure or gcp")?;
    let mut spec = json!({"version": VERSION, "cloud": cloud, "guardrails": guardrails(&options.flags)});
    let catalogs = Catalogs::of_project(Path::new(""), files, &mut imported.findings);
    let fitter = Fitter::new(spec.clone(), cloud, &catalogs, files);
    let fit = |loaded: &LoadedPolicy| {
        gather::why_not_importable(loaded, options.keep_values).map_or_else(|| fitter.fit(loaded), Err)
    };
    let notes: Vec<Vec<Finding>> = policies.iter_mut().map(ids::set_aside).collect();
    let outcomes = parallel::map(&policies, fit);
    let original = outcomes.iter().flatten().map(|fields| name_in(fields).to_lowercase()).collect();
    let mut names = Names { original, ..Names::default() };
    for ((loaded, outcome), notes) in policies.iter().zip(outcomes).zip(notes) {
        match outcome {
            Ok(fields) => {
                imported.findings.extend(notes);
                imported.add(loaded, fields, &mut names);
            }
            Err(refusal) => imported.findings.push(loaded.with_subject(refusal)),
        }
    }
    if imported.personas.is_empty() {
        return Ok(imported);
    }
    spec["personas"] = imported.personas.iter().map(|(key, persona)| (key, persona.fields.clone())).collect();
    let mut text = yaml::spec(&spec);
    let mut exceptions = IndexSet::new();
    for finding in errors_to_excuse(&text, options, files)? {
        if let Some(persona) = imported.personas.get_mut(&finding.subject) {
            persona.excepted.insert(finding.rule);
        }
        exceptions.insert((finding.subject.clone(), finding.rule));
    }
    if !exceptions.is_empty() {
        let exception = |(subject, rule): &(String, Rule)| {
            let reason = format!("Imported as it was on {}.", options.today);
            json!({"rule": rule, "subject": subject, "reason": reason, "expires": options.expires.to_string()})
        };
        text += &yaml::entry("exceptions", &exceptions.iter().map(exception).collect());
        // The exceptions may have taken the spec past a limit on its size.
        source::parse(&Source::new(FILE_NAMES[0], text.as_str())).map_err(would_not_generate)?;
    }
    Ok(Imported { spec: Some(text), ..imported })
}

fn guardrails(flags: &Flags) -> serde_json::Map<String, Value> {
    yaml::without_blanks(json!({
        "max_idle_minutes": flags.max_idle_minutes,
        "access_modes": flags.access_modes,
        "required_tags": flags.required_tags,
    }))
}

/// The errors that would stop `generate` on this spec. It fails if there is one that no exception can excuse.
fn errors_to_excuse(text: &str, options: &Options, files: &Files) -> Result<Vec<Finding>> {
    let (path, mut files) = (Path::new(FILE_NAMES[0]), files.clone());
    files.set(path, text.to_owned());
    let flags = Flags { today: Some(options.today), ..Flags::default() };
    let project = Project::load_for_generate(path, &flags, &files, false);
    let is_usable = project.is_ok();
    let mut report = project.map_or_else(Report::of, |project| check::project(&project));
    report.tidy();
    let errors: Vec<Finding> = report.findings.into_iter().filter(Finding::is_error).collect();
    match errors.iter().rfind(|error| !is_usable || error.rule == Rule::InvalidSpec) {
        Some(error) => Err(would_not_generate(error.clone())),
        None => Ok(errors),
    }
}

fn would_not_generate(error: Finding) -> anyhow::Error {
    anyhow!("the imported spec would not generate: {}: {}", error.subject, error.message)
}

/// What is taken. Keys and policy names are both kept unique in any letter case.
#[derive(Default)]
struct Names {
    /// The last number that was tried after each key.
    suffixes: FxHashMap<String, usize>,
    /// The names of all the policies, in lower case. A policy that is renamed must take none of them.
    original: FxHashSet<String>,
    /// Those that a persona has so far.
    used: FxHashSet<String>,
    /// A policy that stands in several targets or files is imported once.
    contents: FxHashSet<String>,
}

fn name_in(fields: &Value) -> &str {
    fields["name"].as_str().unwrap_or_default()
}

impl Imported {
    fn add(&mut self, loaded: &LoadedPolicy, mut fields: Value, names: &mut Names) {
        if !names.contents.insert(fields.to_string()) {
            return;
        }
        let name = name_in(&fields).to_owned();
        let is_renamed = !names.used.insert(name.to_lowercase());
        let stem = key_of(&name);
        let mut key = stem.clone();
        while self.personas.contains_key(&key) || (is_renamed && names.original.contains(&key)) {
            let suffix = names.suffixes.entry(stem.clone()).or_insert(1);
            *suffix += 1;
            key = format!("{stem}_{suffix}");
        }
        let span = &loaded.document.object.span;
        let mut warn = |message: String| {
            self.findings
                .push(loaded.with_subject(Finding::new(Rule::Unchecked, span, message)).severity(Severity::Warning));
        };
        if is_renamed {
            warn(format!("another policy is named `{name}` too, so this one is now `{key}`"));
            fields["name"] = key.as_str().into();
        }
        for user in gather::holders(loaded, "user_name") {
            warn(format!("`{user}` may use this policy, and a persona lists no single users; add them to a group"));
        }
        let persona = ImportedPersona { file: span.source.name(), fields, excepted: IndexSet::new() };
        self.personas.insert(key, persona);
    }
}

/// A name as a persona's key: lower-case words joined by `_`.
fn key_of(name: &str) -> String {
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut key = words.join("_").to_ascii_lowercase();
    if !key.starts_with(|c: char| c.is_ascii_alphabetic()) {
        key.insert_str(0, "policy_");
    }
    key.truncate(56);
    key.trim_end_matches('_').to_owned()
}
