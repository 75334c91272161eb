//! Turns `cloud-catalogs/*.csv` into Rust constants, so that no run spends time on parsing them.
//! A test in `src/sku/catalog.rs` holds the result to what the CSV reader makes of the same files.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=cloud-catalogs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    for (file, cloud) in [("aws", "Aws"), ("azure", "Azure"), ("gcp", "Gcp")] {
        let text = fs::read_to_string(format!("cloud-catalogs/{file}.csv"))?;
        let mut lines = text.lines();
        let header = lines.next().unwrap_or_default();
        let row = |line: &str| {
            let fields: String = header.split(',').zip(line.split(',')).map(|(name, cell)| field(name, cell)).collect();
            format!("NodeType {{ cloud: Cloud::{cloud}, {fields}}},\n")
        };
        fs::write(out.join(format!("{file}.rs")), format!("[\n{}]", lines.map(row).collect::<String>()))?;
    }
    Ok(())
}

fn field(name: &str, cell: &str) -> String {
    let variant = || cell[..1].to_uppercase() + &cell[1..];
    match (name, cell) {
        ("node_type_id", _) => format!("id: Text::const_new({cell:?}), "),
        ("source", _) => format!("source: Text::const_new({cell:?}), "),
        (_, "") => format!("{name}: None, "),
        (_, "yes" | "no") => format!("{name}: Some({}), ", cell == "yes"),
        ("arch", _) => format!("arch: Some(Arch::{}), ", variant()),
        ("category", _) => format!("category: Some(Category::{}), ", variant()),
        _ => format!("{name}: Some({cell}_f64), "),
    }
}
