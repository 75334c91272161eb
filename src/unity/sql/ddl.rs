//! CREATE, ALTER and DROP. Clauses that do not concern governance are passed over.

use super::cursor::{Cursor, Read, UNMODELLED};
use super::lexer::Class;
use super::{Action, columns};
use crate::source::Spanned;
use crate::unity::{Kind, Name};

/// The kind after the verb. `None` for what is no securable, such as a widget or a temporary view.
fn kind(cursor: &mut Cursor) -> Read<Option<Kind>> {
    if cursor.eat_any(&UNMODELLED) {
        return Err(cursor.unsupported("brickguard has no rules for this kind of object"));
    }
    Ok(cursor.kind())
}

pub fn create(cursor: &mut Cursor, replace: bool) -> Read<()> {
    // A pipeline owns what it creates or refreshes.
    if cursor.sees("OR REFRESH") {
        return Ok(());
    }
    let replace = cursor.eat("OR REPLACE") || replace;
    let mut actions = vec![Action::Create { replace }];
    if cursor.eat("FOREIGN") {
        actions.push(Action::Foreign);
    }
    if !cursor.sees("EXTERNAL LOCATION") {
        cursor.eat("EXTERNAL");
    }
    let Some(kind) = kind(cursor)? else { return Ok(()) };
    if kind == Kind::Metastore || kind.namespace() == Kind::Credential {
        let help = match kind {
            Kind::Metastore => "run `databricks metastores create`",
            _ => "declare it under `storage` in the spec, which generates the CLI calls",
        };
        return Err(cursor.invalid(
            0,
            format!("CREATE {} is not in the Databricks SQL reference", kind.keyword()),
            help,
        ));
    }
    cursor.eat("IF NOT EXISTS");
    let target = cursor.name(kind)?;
    let span = cursor.span(0);
    if replace && kind == Kind::Table {
        actions.extend(columns::replacement(&cursor.tokens[cursor.at..]).map(Action::Columns));
    }
    if !matches!(kind, Kind::Function | Kind::Connection) {
        clauses(cursor, &target, &mut actions)?;
    }
    if kind == Kind::Location && !actions.iter().any(|action| matches!(action, Action::Url(_))) {
        return Err(cursor.unreadable("URL"));
    }
    cursor.emit(span, target, actions)
}

fn clauses(cursor: &mut Cursor, target: &Name, actions: &mut Vec<Action>) -> Read<()> {
    let mut depth = 0_usize;
    let mut column = String::new();
    // A comma between `<` and `>` is part of a column's type.
    let mut type_depth = 0_usize;
    while let Some(token) = cursor.peek() {
        let from = cursor.at;
        let next_class = cursor.tokens.get(from + 1).map(|next| next.class);
        let starts_column = cursor.sees_at(from - 1, "(") || cursor.sees_at(from - 1, ",");
        type_depth = (type_depth + usize::from(token.is("<"))).saturating_sub(usize::from(token.is(">")));
        if depth == 1 && starts_column && type_depth == 0 {
            column = token.value();
        }
        if depth == 1 && !starts_column && next_class != Some(Class::Symbol) && cursor.eat("MASK") {
            actions.push(Action::SetMask { column: column.clone(), function: cursor.name(Kind::Function)? });
        } else if depth == 1 && cursor.sees_at(from - 2, "OPTIONS") && token.value().eq_ignore_ascii_case("path") {
            cursor.at += 1;
            cursor.eat("=");
            actions.push(cursor.url()?);
        } else if depth > 0 || token.class == Class::Symbol {
            depth = (depth + usize::from(token.is("("))).saturating_sub(usize::from(token.is(")")));
            cursor.at += 1;
        } else if cursor.eat("USING MANAGED LOCATION") {
            return Err(cursor.invalid(
                from,
                "Databricks has no USING MANAGED LOCATION",
                "write MANAGED LOCATION 'url'",
            ));
        } else if target.kind == Kind::Schema && cursor.eat("LOCATION") {
            if target.parts[0].is_empty() || target.parts[0] == "hive_metastore" {
                return Err(cursor.unchecked(from, "only a schema outside Unity Catalog takes LOCATION"));
            }
            return Err(cursor.invalid(from, "a schema in Unity Catalog takes no LOCATION", "write MANAGED LOCATION"));
        } else if cursor.eat_any(&["MANAGED LOCATION", "LOCATION", "URL"]) {
            actions.push(cursor.url()?);
        } else if cursor.eat_any(&["WITH ( STORAGE CREDENTIAL", "WITH ( CREDENTIAL"]) {
            actions.push(credential(cursor)?);
            cursor.expect(")")?;
        } else if cursor.eat("COMMENT") {
            actions.push(Action::Comment(cursor.string()?.value));
        } else if cursor.eat("ROW FILTER") {
            actions.push(Action::RowFilter(cursor.name(Kind::Function)?));
        } else if cursor.eat("USING") {
            actions.extend((!cursor.eat("DELTA")).then_some(Action::Foreign));
        } else if cursor.eat_any(&["LIKE", "CLONE"]) {
            cursor.parts()?;
        } else if ["AS", "SELECT", "CREATE", "ALTER", "GRANT", "REVOKE"].iter().any(|word| token.is(word))
            && !cursor.sees_at(from + 1, "OF")
        {
            break;
        } else {
            cursor.at += 1;
        }
    }
    Ok(())
}

fn credential(cursor: &mut Cursor) -> Read<Action> {
    let (from, name) = (cursor.at, cursor.identifier("a credential")?);
    Ok(Action::Credential(Spanned::new(name, &cursor.span(from))))
}

pub fn alter(cursor: &mut Cursor) -> Read<()> {
    let Some(kind) = kind(cursor)? else {
        let transfers = (1..cursor.tokens.len()).any(|at| cursor.sees_at(at, "OWNER TO"));
        return if transfers { Err(cursor.unreadable("a kind of securable")) } else { Ok(()) };
    };
    let target = cursor.name(kind)?;
    let span = cursor.span(0);
    let name_end = cursor.at;
    let mut actions = Vec::new();
    if cursor.eat_any(&["OWNER TO", "SET OWNER TO"]) {
        actions.push(Action::Owner(cursor.principal()?));
        cursor.end()?;
    } else if cursor.eat("RENAME TO") {
        // A short new name stays in the same schema.
        let parts = cursor.parts()?;
        let kept = target.parts.len().checked_sub(parts.len()).ok_or_else(|| cursor.unreadable("a shorter name"))?;
        actions.push(Action::Rename(Name::new(kind, target.parts[..kept].iter().chain(&parts))));
    } else if cursor.eat_any(&["SET URL", "SET LOCATION", "SET MANAGED LOCATION"]) {
        actions.push(cursor.url()?);
    } else if cursor.eat("SET STORAGE CREDENTIAL") {
        actions.push(credential(cursor)?);
    } else if kind == Kind::Table {
        actions.extend(columns::in_alter(cursor).into_iter().map(Action::Columns));
    }
    let mut added_column = String::new();
    while let Some(token) = cursor.peek() {
        // In `ALTER COLUMN c SET MASK f`, the column is the word before the clause.
        let previous = cursor.tokens[cursor.at - 1];
        if ["ADD", "COLUMN", "COLUMNS", "(", ","].iter().any(|word| previous.is(word)) {
            added_column = token.value();
        }
        if cursor.sees("OWNER TO") {
            return Err(cursor.unchecked(cursor.at, "OWNER TO follows another clause"));
        } else if cursor.eat("SET MASK") {
            actions.push(Action::SetMask { column: previous.value(), function: cursor.name(Kind::Function)? });
        } else if cursor.at > name_end && cursor.eat("DROP MASK") {
            actions.push(Action::DropMask { column: previous.value() });
        } else if adds_mask(cursor) && cursor.eat("MASK") {
            actions.push(Action::SetMask { column: added_column.clone(), function: cursor.name(Kind::Function)? });
        } else if cursor.eat("SET ROW FILTER") {
            actions.push(Action::RowFilter(cursor.name(Kind::Function)?));
        } else if cursor.eat("DROP ROW FILTER") {
            actions.push(Action::DropRowFilter);
        } else if cursor.eat("SET TAGS (") {
            while cursor.peek().is_some() && !cursor.eat(")") {
                actions.push(tag(cursor));
                cursor.eat(",");
            }
        } else {
            cursor.at += 1;
        }
    }
    let is_harmless = actions.iter().all(|action| matches!(action, Action::Tag { .. } | Action::Columns(_)));
    cursor.emit(span, target, actions).or_else(|outside| if is_harmless { Ok(()) } else { Err(outside) })
}

/// `ADD COLUMN c STRING MASK f`, as opposed to a column that is called `mask`.
fn adds_mask(cursor: &Cursor) -> bool {
    let before = ["DROP", "COLUMN", "ADD", "ALTER", "TO", "AFTER", "(", ",", "."];
    !before.iter().any(|word| cursor.sees_at(cursor.at - 1, word))
        && cursor.tokens.get(cursor.at + 1).is_some_and(|next| matches!(next.class, Class::Word | Class::Quoted))
}

/// Reads `key [= value]`.
fn tag(cursor: &mut Cursor) -> Action {
    let next = |cursor: &mut Cursor| {
        cursor.at += 1;
        cursor.tokens.get(cursor.at - 1).map(|token| token.value().to_lowercase()).unwrap_or_default()
    };
    let key = next(cursor);
    let value = if cursor.eat("=") { next(cursor) } else { String::new() };
    Action::Tag { key, value }
}

/// SET TAG ON.
pub fn set_tag(cursor: &mut Cursor) -> Read<()> {
    let target = if cursor.eat("COLUMN") {
        let mut parts = cursor.parts()?;
        parts.pop();
        cursor.complete(Kind::Table, parts, 3)?
    } else {
        let Some(kind) = cursor.kind() else { return Ok(()) };
        cursor.name(kind)?
    };
    let span = cursor.span(0);
    let tag = tag(cursor);
    cursor.emit(span, target, vec![tag])
}

pub fn drop(cursor: &mut Cursor) -> Read<()> {
    // It takes away the masks or the row filter of everything below a catalog or schema.
    if cursor.eat("POLICY") {
        return Err(cursor.unsupported("brickguard has no rules for this kind of object"));
    }
    let Some(kind) = cursor.kind().filter(|kind| *kind != Kind::Metastore) else { return Ok(()) };
    cursor.eat("IF EXISTS");
    let target = cursor.name(kind)?;
    cursor.emit(cursor.span(0), target, vec![Action::Drop])
}
