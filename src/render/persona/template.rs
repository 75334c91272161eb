//! Which file a persona's `template` stands for.

use crate::finding::Finding;
use crate::render::{Embedded, Templates, embedded};
use crate::source::{Spanned, did_you_mean};
use crate::spec::invalid;

pub const DEFAULT: &str = "interactive";

const BASE: Embedded = embedded!("persona.yml.tera");
const TEMPLATES: [(&str, Embedded); 5] = [
    ("interactive", embedded!("interactive.yml.tera")),
    ("single-node", embedded!("single-node.yml.tera")),
    ("ml", embedded!("ml.yml.tera")),
    ("job", embedded!("job.yml.tera")),
    ("pipeline", embedded!("pipeline.yml.tera")),
];

/// The file that a template's name stands for: the project's, with any extension, else the embedded one.
pub fn choose(name: &Spanned<String>, templates: &Templates) -> Result<String, Finding> {
    templates.add(BASE.name, BASE.text)?;
    let stem = |file: &'_ str| file.split('.').next().unwrap_or_default().to_owned();
    let project_files: Vec<String> =
        templates.own_names().iter().filter(|file| *file != BASE.name && *file != "OVERVIEW.md").cloned().collect();
    let embedded = TEMPLATES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, template)| template);
    let file = project_files.iter().map(String::as_str).find(|file| stem(file).eq_ignore_ascii_case(name));
    let Some(file) = file.or(embedded.map(|template| template.name)) else {
        let stems: Vec<String> = project_files.iter().map(|file| stem(file)).collect();
        let names: Vec<&str> =
            TEMPLATES.iter().map(|(name, _)| *name).chain(stems.iter().map(String::as_str)).collect();
        return Err(invalid(&name.span, format!("there is no template `{name}`")).help(did_you_mean(name, &names)));
    };
    templates.add(file, embedded.map_or("", |template| template.text))?;
    Ok(file.to_owned())
}
