//! An MCP bundle. Its manifest cannot choose a program by the processor, so each system has a bundle of its own.

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::archive::{Archive, Entry};
use super::binary::Binary;
use super::declared::Setting;
use super::{Release, without_nulls};

pub(super) fn bundle(release: &Release, binary: &Binary) -> Result<Archive> {
    let Release { project, declared, .. } = release;
    let (package, program) =
        (&project.package, format!("server/{}", binary.file_name(&project.bin)));
    let (mut form, mut variables, mut arguments) =
        (Map::new(), Map::new(), declared.before.clone());
    for setting in &declared.settings {
        let key = setting.id.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let placeholder = format!("${{user_config.{key}}}");
        if setting.is_word {
            arguments.push(placeholder);
        } else {
            variables.insert(setting.variable.clone(), placeholder.into());
        }
        form.insert(key, field(setting));
    }
    arguments.extend(declared.after.iter().cloned());
    let tool = |tool: &Value| json!({"name": tool["name"], "description": tool["description"].as_str().unwrap_or_default()});
    // An address is for those who have the source.
    let author = package.authors.first().and_then(|author| author.split('<').next()).map(str::trim);
    let owner = declared.repository().and_then(|url| url.split('/').nth(3));
    let manifest = json!({
        "manifest_version": "0.3",
        "name": project.bin,
        "display_name": declared.manifest["title"],
        "version": release.version(),
        "description": declared.description(),
        "author": {"name": author.or(owner).unwrap_or(&package.name)},
        "license": package.license,
        "homepage": package.homepage,
        "repository": declared.repository().map(|url| json!({"type": "git", "url": url})),
        "keywords": package.keywords,
        "server": {
            "type": "binary",
            "entry_point": program,
            "mcp_config": {"command": format!("${{__dirname}}/{program}"), "args": arguments, "env": variables},
        },
        "tools": declared.tools.iter().map(tool).collect::<Value>(),
        // Its settings may add others.
        "tools_generated": true,
        "user_config": form,
        "compatibility": {"platforms": [binary.platform()]},
    });
    let own = [
        Entry::file("manifest.json", without_nulls(manifest)),
        Entry::program(program, &*binary.bytes),
    ];
    let name = format!("{}-{}-{}.mcpb", project.bin, release.version(), binary.system());
    Archive::zip(name, &[&own[..], &release.documents].concat())
}

/// A path gets a picker if its `value_hint` says for what, or if it is a list, which only a picker can fill.
fn field(setting: &Setting) -> Value {
    let kind = match &*setting.format {
        _ if setting.is_switch => "boolean",
        _ if setting.is_file => "file",
        "filepath" if setting.is_folder || setting.is_list => "directory",
        "number" => "number",
        _ => "string",
    };
    let mut title = setting.id.replace(['-', '_'], " ");
    title.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    let choices =
        (!setting.choices.is_empty()).then(|| format!(" (one of: {})", setting.choices.join(", ")));
    let description = [&*setting.description, choices.as_deref().unwrap_or_default()].concat();
    let mut field = json!({"type": kind, "title": title, "description": description.trim(), "required": setting.is_required});
    (field["sensitive"], field["multiple"]) = (setting.is_secret.into(), setting.is_list.into());
    // Without a default, a host passes the placeholder itself as a word.
    if setting.is_word && !setting.is_required {
        field["default"] = json!([]);
    }
    field
}
