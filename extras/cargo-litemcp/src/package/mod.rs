//! `package`: makes what people without Rust install. It publishes nothing.

mod archive;
mod binary;
mod declared;
mod mcpb;
mod npm;
mod wheel;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};

use self::archive::{Archive, Entry};
use self::binary::Binary;
use self::declared::Declared;
use crate::project::{Project, Selection};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// A bundle for each system, which Claude Desktop installs by a click
    Mcpb,
    /// A package for each system and a launcher, for `npx`
    Npm,
    /// A wheel for each system, for `uvx`
    Wheel,
}

#[derive(clap::Args)]
pub struct Package {
    /// What to make [default: all]
    formats: Vec<Format>,
    /// Where to put it
    #[arg(long, value_name = "FOLDER")]
    out: PathBuf,
    /// Pack these programs, one for each system, and build none
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "target")]
    binary: Vec<PathBuf>,
    /// Have Cargo build for this system; repeat it for others [default: this one]
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
    /// Its name in the MCP registry, such as io.github.OWNER/NAME [default: from the repository]
    #[arg(long)]
    name: Option<String>,
    /// Its name on npm, such as @OWNER/NAME [default: the program's]
    #[arg(long, value_name = "NAME")]
    npm_name: Option<String>,
    /// Its name on the Python Package Index [default: the program's]
    #[arg(long, value_name = "NAME")]
    pypi_name: Option<String>,
    /// Where the bundles will be [default: the GitHub release `vVERSION`]
    #[arg(long, value_name = "URL")]
    download_url: Option<String>,
    /// The program's own subcommands that lead to the server, such as `mcp`
    #[arg(last = true)]
    subcommands: Vec<String>,
    #[command(flatten)]
    selection: Selection,
}

/// All that the packages are made from.
struct Release {
    project: Project,
    declared: Declared,
    binaries: Vec<Binary>,
    /// The licences and the README.
    documents: Vec<Entry>,
    readme: String,
}

impl Package {
    pub fn run(self) -> Result<()> {
        let release = self.release()?;
        let (bin, version) = (&release.project.bin, release.version());
        let wants = |format| self.formats.is_empty() || self.formats.contains(&format);
        let (mut archives, mut listed) = (Vec::new(), Vec::new());
        if wants(Format::Mcpb) {
            let of_github =
                release.declared.repository().filter(|url| url.starts_with("https://github.com/"));
            let url = self
                .download_url
                .clone()
                .or_else(|| Some(format!("{}/releases/download/v{version}", of_github?)));
            if url.is_none() {
                eprintln!(
                    "warning: server.json lists no bundle; give `--download-url`, or a `repository` on GitHub in Cargo.toml"
                );
            }
            for binary in &release.binaries {
                let bundle = mcpb::bundle(&release, binary)?;
                listed.extend(url.as_ref().map(|url| {
                    let identifier = format!("{}/{}", url.trim_end_matches('/'), bundle.name);
                    json!({"registryType": "mcpb", "identifier": identifier, "fileSha256": bundle.sha256(), "transport": {"type": "stdio"}})
                }));
                archives.push(bundle);
            }
        }
        if wants(Format::Npm) {
            let name = self.npm_name.clone().unwrap_or_else(|| bin.to_lowercase());
            archives.extend(npm::packages(&release, &name)?);
            // The registry refuses a hash for any package but a bundle.
            listed.push(release.declared.registry_entry("npm", "npx", &name, &version));
        }
        if wants(Format::Wheel) {
            let (name, version) = (
                self.pypi_name.as_ref().unwrap_or(bin),
                wheel::version(&release.project.package.version)?,
            );
            for binary in &release.binaries {
                archives.push(wheel::wheel(&release, binary, name, &version)?);
            }
            listed.push(release.declared.registry_entry("pypi", "uvx", name, &version));
        }
        let mut manifest = release.declared.manifest;
        manifest["packages"] = Value::Array(listed);
        archives.push(Archive {
            name: "server.json".to_owned(),
            bytes: format!("{manifest:#}\n").into_bytes(),
        });

        fs::create_dir_all(&self.out)
            .with_context(|| format!("cannot make {}", self.out.display()))?;
        for Archive { name, bytes } in archives {
            let file = self.out.join(name);
            fs::write(&file, bytes).with_context(|| format!("cannot write {}", file.display()))?;
            println!("{}", file.display());
        }
        Ok(())
    }

    fn release(&self) -> Result<Release> {
        let project = self.selection.read()?;
        let files = match (&self.binary[..], &self.target[..]) {
            ([], []) => vec![binary::build(&project, &["--release"])?],
            ([], targets) => targets
                .iter()
                .map(|target| binary::build(&project, &["--release", "--target", target]))
                .collect::<Result<_>>()?,
            (given, _) => given.to_vec(),
        };
        let binaries = files.iter().map(|file| Binary::read(file)).collect::<Result<Vec<_>>>()?;
        for (place, binary) in binaries.iter().enumerate() {
            let is_twice = binaries[..place].iter().any(|other| other.system() == binary.system());
            ensure!(!is_twice, "two of the programs are for {}", binary.system());
        }
        let declared =
            Declared::read(&project, &binaries, &self.subcommands, self.name.as_deref())?;

        let mut documents = Vec::new();
        // A workspace keeps its licences at its root.
        for folder in [project.folder(), &project.workspace_root] {
            for file in fs::read_dir(folder)?.flatten().filter(|file| file.path().is_file()) {
                let name = file.file_name().to_string_lossy().into_owned();
                let is_licence =
                    ["LICENSE", "LICENCE", "COPYING"].iter().any(|start| name.starts_with(start));
                if is_licence && !documents.iter().any(|other: &Entry| other.name == name) {
                    documents.push(Entry::file(name, fs::read(file.path())?));
                }
            }
        }
        documents.sort_by(|a, b| a.name.cmp(&b.name));
        let readme = project
            .package
            .readme()
            .map(fs::read_to_string)
            .transpose()
            .context("cannot read the README")?;
        // The MCP registry takes this line for proof that the package is the server's.
        let readme = format!(
            "{}\n\nmcp-name: {}\n",
            readme.as_deref().unwrap_or(declared.description()).trim_end(),
            declared.name()
        );
        documents.push(Entry::file("README.md", readme.as_bytes()));
        Ok(Release { project, declared, binaries, documents, readme })
    }
}

impl Release {
    fn version(&self) -> String {
        self.project.package.version.to_string()
    }
}

/// Leaves out the members that are `null`.
fn without_nulls(mut object: Value) -> Vec<u8> {
    object
        .as_object_mut()
        .into_iter()
        .for_each(|members| members.retain(|_, value| !value.is_null()));
    format!("{object:#}\n").into_bytes()
}
