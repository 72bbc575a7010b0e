//! The build script of the servers with 100 tools. Each tool has a struct of four documented arguments, and a struct
//! of four results. A new value of `EDIT` changes the body of one tool.

use std::fmt::Write;
use std::{env, fs};

const TYPES: [&str; 7] = ["String", "u32", "bool", "Option<String>", "Vec<String>", "f64", "i64"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=EDIT");
    let (package, edit) = (env::var("CARGO_PKG_NAME")?, env::var("EDIT").unwrap_or_default());
    let (mut types, mut tools, mut chain) = (String::new(), String::new(), String::new());
    for n in 0..100 {
        let fields = |prefix: &str| {
            let field = |i: usize| {
                let kind = TYPES[(n / 7_usize.pow(u32::from(i > 1)) + i) % 7];
                format!(
                    "/// What the call is to take for number {i} of tool {n}.\n{prefix}{n}_{i}: {kind},\n"
                )
            };
            (0..4).map(field).collect::<String>()
        };
        let derive = "#[allow(clippy::struct_field_names)] #[derive(schemars::JsonSchema, serde::";
        writeln!(types, "{derive}Deserialize)] struct In{n} {{ {} }}", fields("a"))?;
        writeln!(types, "{derive}Serialize)] struct Out{n} {{ {} }}", fields("r"))?;

        let edit = if n == 0 { format!("std::hint::black_box({edit:?});") } else { String::new() };
        let moves = [0, 1, 2, 3].map(|i| format!("r{n}_{i}: input.a{n}_{i},")).concat();
        let result = format!("Out{n} {{ {moves} }}");
        write!(tools, "/// Does the work of tool {n}.\n#[tool] ")?;
        match &*package {
            "ours-hundred" => {
                writeln!(tools, "fn tool_{n}(input: In{n}) -> Out{n} {{ {edit} {result} }}")
            }
            "rmcp-hundred" => writeln!(
                tools,
                "fn tool_{n}(Parameters(input): Parameters<In{n}>) -> Json<Out{n}> {{ {edit} Json({result}) }}"
            ),
            _ => writeln!(
                tools,
                "async fn tool_{n}(input: In{n}) -> Json<Out{n}> {{ {edit} Json({result}) }}"
            ),
        }?;
        write!(chain, ".tool::<tool_{n}>()")?;
    }
    let source = match &*package {
        "ours-hundred" => types + &tools,
        "rmcp-hundred" => {
            format!("{types} #[tool_router(router = hundred)] impl Race {{ {tools} }}")
        }
        _ => format!(
            "{types} {tools} macro_rules! hundred {{ ($builder:expr) => {{ $builder{chain} }} }}"
        ),
    };
    Ok(fs::write(env::var("OUT_DIR")? + "/hundred.rs", source)?)
}
