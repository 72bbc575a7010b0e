//! `skills/list`, `skills/get`, and a resource for each file.

use std::ops::Bound;
use std::sync::Arc;

use litemcp::prelude::*;
use litemcp::protocol::ResourceContents;
use litemcp::server::{Extension, Method};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::skill::{Library, Skill};

/// A cursor is this, and the URI of the last skill that was sent. So it works on any replica.
const CURSOR_PREFIX: &str = "v1.";
/// A page ends with the skill that takes it past this many files.
const FILES_PER_PAGE: usize = 2000;

#[derive(Deserialize, JsonSchema)]
struct List {
    cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Get {
    uri: String,
}

pub(crate) fn extension(library: &Arc<Library>) -> Extension {
    let [listed, known] = [(); 2].map(|()| Arc::clone(library));
    let list = Method::new("skills/list", move |List { cursor }, ctx| {
        list(&listed, cursor.as_deref(), ctx)
    });
    let get = Method::new("skills/get", move |Get { uri }, ctx| {
        let skill = known.skills.get(&uri).filter(|_| ctx.is_listed(&uri));
        let skill =
            skill.ok_or_else(|| ToolError::not_found("no skill has its SKILL.md at this URI"))?;
        Ok(json!({"skill": entry(&known, &uri, skill, ctx)}))
    });
    let extension = Extension::new("io.modelcontextprotocol/skills")
        .method(list.lists_resources().allow_unknown_arguments())
        .method(get.lists_resources().allow_unknown_arguments());
    library.files.iter().enumerate().fold(extension, |extension, (place, file)| {
        // A skill that is hidden hides all that is in its folder.
        let skills = file.skills.iter().filter(|uri| **uri != file.uri);
        let mains = skills.map(|uri| resource(library, library.skills[uri].main));
        extension.register(mains.fold(resource(library, place), |own, main| own.part_of(&main)))
    })
}

fn list(library: &Library, cursor: Option<&str>, ctx: &CallContext) -> ToolResult {
    let after = cursor
        .filter(|cursor| !cursor.is_empty())
        .map_or(Some(""), |cursor| cursor.strip_prefix(CURSOR_PREFIX));
    let after = after.ok_or_else(|| {
        ToolError::invalid_input("`cursor` must be the `nextCursor` of an earlier page")
    })?;
    let (mut page, mut files, mut last) = (Vec::new(), 0, "");
    let rest = library.skills.range::<str, _>((Bound::Excluded(after), Bound::Unbounded));
    for (uri, skill) in
        rest.filter(|(uri, skill)| skill.frontmatter.can_be_listed && ctx.is_listed(uri))
    {
        if page.len() >= ctx.page_size() || files >= FILES_PER_PAGE {
            return Ok(json!({"skills": page, "nextCursor": format!("{CURSOR_PREFIX}{last}")}));
        }
        page.push(entry(library, uri, skill, ctx));
        (files, last) = (files + skill.files.len(), uri);
    }
    Ok(json!({"skills": page}))
}

fn entry(library: &Library, uri: &str, skill: &Skill, ctx: &CallContext) -> Value {
    let files = skill.files.iter().map(|&place| &library.files[place]);
    let resources: Vec<_> = files
        .filter(|file| ctx.is_listed(&file.uri))
        .map(|file| json!({"uri": file.uri, "digest": file.digest, "size": file.bytes.len()}))
        .collect();
    json!({"uri": uri, "frontmatter": skill.frontmatter.fields, "resources": resources})
}

/// Each file has the name of its skill.
fn resource(library: &Arc<Library>, place: usize) -> Resource {
    let (file, shared) = (&library.files[place], Arc::clone(library));
    let skill = &library.skills[&file.skills[file.skills.len() - 1]].frontmatter;
    let resource = Resource::new(&file.uri, &skill.name, move |(), _| {
        let file = &shared.files[place];
        Ok(file.text().map_or_else(|| ResourceContents::bytes(&file.bytes), ResourceContents::text))
    });
    let resource = resource.mime_type(file.media_type()).scopes(&file.scopes);
    if file.skills.contains(&file.uri) {
        resource.description(&skill.description)
    } else {
        resource.title(&file.path)
    }
}
