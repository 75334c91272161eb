//! The `.tf` files of one directory, parsed but not evaluated.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{self, Structure};
use indexmap::IndexMap;

use crate::finding::{Finding, Rule, Severity};
use crate::parallel;
use crate::source::{Files, Source, Span, absolute, limits, normalize, unreadable};

#[derive(Default)]
pub struct Config {
    pub directory: PathBuf,
    /// By the name that an expression uses: `var.x`, `module.x`, `data.type.x`, `type.x`; also `output.x`.
    pub blocks: IndexMap<String, Block>,
    pub locals: IndexMap<String, Attribute>,
    pub providers: Vec<Block>,
    pub files: Vec<PathBuf>,
    /// Why some of the files could not be read.
    pub problems: Vec<Finding>,
    pub mentions_databricks: bool,
}

/// By the [`identity`] of each directory.
pub type Configs = IndexMap<PathBuf, Config>;

pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    /// The words that open it.
    pub span: Span,
    pub attributes: IndexMap<String, Attribute>,
    pub blocks: Vec<Block>,
}

pub struct Attribute {
    pub key: Span,
    pub expression: Expression,
}

pub fn span(source: &Arc<Source>, part: &impl hcl_edit::Span) -> Span {
    Span::new(source, part.span().unwrap_or_default())
}

/// The parser takes some hundred bytes for each value, so they are counted first.
pub fn require_modest(source: &Arc<Source>) -> Result<(), Finding> {
    match source.text.bytes().filter(|byte| b",.=([{".contains(byte)).nth(limits::HCL_MARKS) {
        Some(_) => Err(limits::too_many_values(&Span::start_of(source), limits::HCL_MARKS)),
        None => Ok(()),
    }
}

/// Terraform lets the later of two equal keys win, and the parser refuses them. So it is shown the later one under
/// a name of the same length, and the evaluator reads each key from the file.
pub fn parse(source: &Arc<Source>, findings: &mut Vec<Finding>) -> Result<Block, Finding> {
    require_modest(source)?;
    let (mut text, mut stand_ins) = (source.text.clone(), ('A'..='Z').chain('a'..='z'));
    loop {
        let error = match hcl_edit::parser::parse_body(&text) {
            Ok(body) => return Ok(Block::new(String::new(), Vec::new(), Span::start_of(source), body)),
            Err(error) => error,
        };
        let at = error.location().offset();
        let key = plain_key(&text[text.floor_char_boundary(at)..])
            .filter(|_| error.message().contains("redefined object key"));
        let Some((length, letter)) = key.zip(stand_ins.next()) else {
            let message = format!("not valid HCL: {}", error.message());
            return Err(crate::source::malformed(&Span::new(source, at..at), message));
        };
        let key = Span::new(source, at..at + length);
        let name = key.text().trim_matches('"');
        let finding = Finding::new(Rule::DuplicateKey, &key, format!("`{name}` is written twice, and this one wins"));
        findings.push(finding.attribute(name).severity(Severity::Warning).help("keep one of them"));
        text.replace_range(key.range(), &letter.to_string().repeat(length));
    }
}

/// The length of the name, or of the string with no escape or interpolation, that starts the text.
fn plain_key(text: &str) -> Option<usize> {
    match text.strip_prefix('"') {
        Some(rest) => rest.find(['"', '\\', '{']).filter(|&end| rest[end..].starts_with('"')).map(|end| end + 2),
        None => text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').filter(|&end| end > 0),
    }
}

/// The files of a directory, in the order Terraform reads them. Git-ignored ones count, as they do for Terraform.
pub fn listing(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(".").join(directory)).into_iter().flatten().flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = visible.map(|entry| directory.join(entry.file_name())).filter(|p| !p.is_dir()).collect();
    paths.sort();
    paths
}

/// The same for each path that leads to one directory.
pub fn identity(directory: &Path) -> PathBuf {
    Path::new(".").join(directory).canonicalize().unwrap_or_else(|_| absolute(directory))
}

pub fn ends_with(path: &Path, ending: &str) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes())
}

impl Block {
    fn new(kind: String, labels: Vec<String>, opening: Span, body: structure::Body) -> Self {
        let source = Arc::clone(&opening.source);
        let mut block = Self { kind, labels, span: opening, attributes: IndexMap::new(), blocks: Vec::new() };
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => {
                    let (name, key) = (attribute.key.as_str().to_owned(), span(&source, &attribute.key));
                    block.attributes.insert(name, Attribute { key, expression: attribute.value });
                }
                Structure::Block(inner) => {
                    let ident = span(&source, &inner.ident).range();
                    let end = inner.labels.last().map_or(ident.end, |label| span(&source, label).range().end);
                    let labels = inner.labels.iter().map(|label| label.as_str().to_owned()).collect();
                    let opening = Span::new(&source, ident.start..end);
                    block.blocks.push(Self::new(inner.ident.as_str().to_owned(), labels, opening, inner.body));
                }
            }
        }
        block
    }

    /// What a nested block makes, whether it is written out or `dynamic`.
    pub fn makes(&self) -> &str {
        self.labels.first().filter(|_| self.kind == "dynamic").unwrap_or(&self.kind)
    }

    pub fn literal(&self, name: &str) -> Option<&Expression> {
        self.attributes.get(name).map(|attribute| &attribute.expression)
    }

    fn overridden_by(&mut self, over: Block) {
        self.attributes.extend(over.attributes);
        self.blocks.retain(|block| over.blocks.iter().all(|other| other.makes() != block.makes()));
        self.blocks.extend(over.blocks);
    }
}

impl Config {
    /// Only a file whose text is `wanted` is parsed.
    pub fn read(directory: &Path, paths: &[PathBuf], files: &Files, wanted: fn(&str) -> bool) -> Self {
        let mut paths = paths.to_vec();
        let is_override = |path: &Path| path.ends_with("override.tf") || ends_with(path, "_override.tf");
        paths.retain(|path| [".tf", ".tf.json", ".tofu"].iter().any(|ending| ends_with(path, ending)));
        paths.sort_by_key(|path| (is_override(path), path.clone()));
        paths.dedup();
        let mut config = Self { directory: directory.to_owned(), ..Self::default() };
        if let Err(error) = Path::new(".").join(directory).read_dir()
            && error.kind() == std::io::ErrorKind::PermissionDenied
        {
            config.problems.push(unreadable(directory, &error));
        }
        let read = |path: &PathBuf| {
            let (read, mut problems) = (files.read(path), Vec::new());
            let source = read.as_ref().unwrap_or_else(|problem| &problem.span.source);
            let is_ours = source.text.contains("databricks") || read.is_err() && source.text.is_empty();
            if !ends_with(path, ".tf") {
                let message = "only `.tf` files are evaluated, and this one can add to them or override them";
                let finding = Finding::new(Rule::Unchecked, &Span::start_of(source), message);
                return (is_ours, None, vec![finding.help(super::USE_THE_PLAN)]);
            }
            let file = read.and_then(|source| wanted(&source.text).then(|| parse(&source, &mut problems)).transpose());
            (is_ours, file.map_err(|problem| problems.push(problem)).ok().flatten(), problems)
        };
        for (path, (is_ours, file, problems)) in paths.iter().zip(parallel::map(&paths, read)) {
            config.mentions_databricks |= is_ours;
            config.problems.extend(problems);
            file.into_iter().flat_map(|file| file.blocks).for_each(|block| config.add(block, is_override(path)));
            config.files.extend(ends_with(path, ".tf").then(|| path.clone()));
        }
        config
    }

    fn add(&mut self, block: Block, overrides: bool) {
        let name = match (block.kind.as_str(), &block.labels[..]) {
            ("locals", _) => return self.locals.extend(block.attributes),
            ("provider", [name]) if name == "databricks" => return self.providers.push(block),
            ("variable", [name]) => format!("var.{name}"),
            (kind @ ("module" | "output"), [name]) => format!("{kind}.{name}"),
            ("data", [kind, name]) => format!("data.{kind}.{name}"),
            ("resource", [kind, name]) => format!("{kind}.{name}"),
            _ => return,
        };
        match self.blocks.get_mut(&name) {
            Some(earlier) if overrides => earlier.overridden_by(block),
            Some(earlier) => self.problems.push(
                Finding::new(Rule::Syntax, &block.span, format!("`{name}` is declared twice"))
                    .related(&earlier.span, "first here"),
            ),
            None => drop(self.blocks.insert(name, block)),
        }
    }

    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = (&'a String, &'a Block)> {
        self.blocks.iter().filter(move |(_, block)| block.kind == kind)
    }

    /// The directory of a module that is called by a relative path.
    pub fn local_source(&self, call: &Block) -> Option<PathBuf> {
        let source = call.literal("source")?.as_str()?.replace('\\', "/");
        let is_local = matches!(source.split('/').next(), Some("." | ".."));
        is_local.then(|| normalize(&self.directory.join(source)))
    }
}
