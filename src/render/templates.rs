//! Tera templates: embedded, overridable from the project's `templates/`, and compiled on first use.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tera::{Context, Kwargs, State, Tera};

use crate::finding::{Finding, Rule};
use crate::source::{Files, Span, escapes, may_exist, watchdog};

/// A template that ships in the binary. `name` is its path under `templates/`.
#[derive(Clone, Copy)]
pub struct Embedded {
    pub name: &'static str,
    pub text: &'static str,
}

/// Embeds `templates/NAME`.
macro_rules! embedded {
    ($name:literal) => {
        $crate::render::Embedded {
            name: $name,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/", $name)),
        }
    };
}
pub(crate) use embedded;

/// Spec values reach a template only as data. It has no function that reads files or the environment.
pub struct Templates<'a> {
    root: &'a Path,
    files: &'a Files,
    tera: RefCell<Option<Tera>>,
    /// Whether any is the project's. An embedded one may extend it.
    has_own: Cell<bool>,
}

impl<'a> Templates<'a> {
    pub fn new(root: &'a Path, files: &'a Files) -> Self {
        Self { root, files, tera: RefCell::new(None), has_own: Cell::new(false) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join("templates").join(name)
    }

    /// Renders the project's file of this name if it has one, else the embedded one.
    pub fn render(&self, template: Embedded, context: &impl Serialize) -> Result<String, Finding> {
        self.add(template.name, template.text)?;
        self.render_added(template.name, context)
    }

    /// Makes a template known, so that it can be rendered or extended.
    pub fn add(&self, name: &str, fallback: &str) -> Result<(), Finding> {
        let mut tera = self.tera.borrow_mut();
        let tera = tera.get_or_insert_with(engine);
        if !tera.contains_template(name) {
            let own = self.own(name)?.inspect(|_| self.has_own.set(true));
            self.watched(name, || tera.add_raw_template(name, own.as_deref().unwrap_or(fallback)))?;
        }
        Ok(())
    }

    pub fn render_added(&self, name: &str, context: &impl Serialize) -> Result<String, Finding> {
        let context = Context::from_serialize(context).map_err(|error| self.failed(name, &error))?;
        let mut tera = self.tera.borrow_mut();
        let tera = tera.get_or_insert_with(engine);
        self.watched(name, || tera.render(name, &context))
    }

    fn watched<T: Send>(&self, name: &str, work: impl FnOnce() -> tera::TeraResult<T> + Send) -> Result<T, Finding> {
        let outcome = if self.has_own.get() { watchdog::watch(&self.path(name), work) } else { work() };
        outcome.map_err(|error| self.failed(name, &error))
    }

    fn failed(&self, name: &str, error: &tera::Error) -> Finding {
        Finding::new(Rule::InvalidSpec, &Span::of_path(self.path(name)), format!("the template failed: {error}"))
    }

    /// The files at the top of the project's `templates/`, sorted.
    pub fn own_names(&self) -> Vec<String> {
        let entries = self.path("").read_dir().into_iter().flatten().flatten().filter(|entry| !entry.path().is_dir());
        let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    fn own(&self, name: &str) -> Result<Option<String>, Finding> {
        let path = self.path(name);
        if !may_exist(&path) {
            return Ok(None);
        }
        if escapes(&path, self.root) {
            let message = "the template is a link that leads out of the project";
            return Err(Finding::new(Rule::InvalidSpec, &Span::of_path(path), message));
        }
        Ok(Some(self.files.read(&path)?.text.replace("\r\n", "\n")))
    }
}

fn engine() -> Tera {
    let mut tera = Tera::new();
    tera.register_filter("json", |value: &tera::Value, _: Kwargs, _: &State| {
        super::quote::flow(&serde_json::json!(value))
    });
    tera.register_filter("markdown", |text: &str, _: Kwargs, _: &State| super::quote::markdown(text));
    super::governance::register_filters(&mut tera);
    tera
}
