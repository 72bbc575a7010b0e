//! Runs Cargo, one build at a time, and knows whether the last one still holds.

use std::collections::HashMap;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;
use std::time::{Instant, SystemTime};
use std::{fs, thread};

use anyhow::{Context, Result, anyhow};
use cargo_metadata::Message;
use cargo_metadata::diagnostic::DiagnosticLevel;
use tempfile::TempDir;

use super::sources::{Sources, listed_beside, reads_whole_package, stamp};
use super::{Event, log};
use crate::project::Selection;

/// Of the errors that a model is shown. Each host passes this much on whole.
const MAX_REPORT_BYTES: usize = 8000;
/// Cargo reads these in the folder of a package, and in each above it.
const SETTINGS: [&str; 6] = [
    "Cargo.toml",
    "Cargo.lock",
    ".cargo/config.toml",
    ".cargo/config",
    "rust-toolchain.toml",
    "rust-toolchain",
];

/// A copy of the program, which goes when the last process that runs it has ended.
pub(super) struct Program {
    pub(super) path: PathBuf,
    pub(super) folder: TempDir,
    /// The time and size of the original.
    origin: Option<(SystemTime, u64)>,
}

pub(super) struct Built {
    /// An error is for the model.
    pub(super) outcome: Result<Arc<Program>, String>,
    sources: Sources,
    began: (Instant, SystemTime),
    is_overtaken: bool,
}

pub(super) struct Builder {
    recipe: Arc<Recipe>,
    events: SyncSender<Event>,
    pub(super) is_building: bool,
    pub(super) last: Option<Built>,
    /// How many builds in a row a change has overtaken.
    overtaken: u8,
}

struct Recipe {
    selection: Selection,
    is_release: bool,
    manifest: PathBuf,
}

impl Builder {
    pub(super) fn new(
        selection: Selection,
        is_release: bool,
        manifest: PathBuf,
        events: SyncSender<Event>,
    ) -> Self {
        let recipe = Arc::new(Recipe { selection, is_release, manifest });
        Self { recipe, events, is_building: false, last: None, overtaken: 0 }
    }

    /// Whether the last build has all that was saved before a request that came at `moment`.
    ///
    /// A failed one may have read files that nobody knows of, or may pass a second time, so it holds for no later request.
    pub(super) fn holds_for(&self, moment: Instant) -> bool {
        self.last.as_ref().is_some_and(|last| {
            last.began.0 >= moment
                || (!self.is_building
                    && last.outcome.is_ok()
                    && !last.is_overtaken
                    && !last.sources.have_changed())
        })
    }

    /// Whether it is worth building though no request waits.
    pub(super) fn is_due(&self) -> bool {
        // A build script that writes a file which it watches overtakes each build.
        const MOST_IN_A_ROW: u8 = 3;
        !self.is_building
            && self.last.as_ref().is_none_or(|last| {
                (1..MOST_IN_A_ROW).contains(&self.overtaken) || last.sources.have_changed()
            })
    }

    /// Does nothing while a build runs.
    pub(super) fn start(&mut self, scratch: &Path) {
        if self.is_building {
            return;
        }
        self.last.iter().for_each(|last| last.sources.touch_those_made_older(last.began.1));
        let known = self.last.as_ref().map(|last| last.sources.places.clone()).unwrap_or_default();
        let (recipe, events, scratch) =
            (Arc::clone(&self.recipe), self.events.clone(), scratch.to_owned());
        let build = move || _ = events.send(Event::Built(Box::new(recipe.build(known, &scratch))));
        // If there is no thread, the next tick tries again.
        self.is_building = thread::Builder::new().spawn(build).is_ok();
    }

    pub(super) fn finish(&mut self, mut built: Built) {
        self.overtaken = if built.is_overtaken { self.overtaken.saturating_add(1) } else { 0 };
        match (&mut built.outcome, self.last.as_ref().map(|last| &last.outcome)) {
            (Ok(new), Some(Ok(old))) if new.origin == old.origin => *new = Arc::clone(old),
            (Ok(_), _) => log(&format!("built in {:.1?}", built.began.0.elapsed())),
            (Err(report), _) => log(report),
        }
        (self.is_building, self.last) = (false, Some(built));
    }
}

impl Recipe {
    fn build(&self, known: Vec<PathBuf>, scratch: &Path) -> Built {
        let (began, mut places) = ((Instant::now(), SystemTime::now()), known.clone());
        let before = Sources::new(known);
        let outcome = self.run_cargo(&mut places, scratch).map_err(|error| format!("{error:#}"));
        if outcome.is_err() {
            // It may have failed in a file that is new.
            places.push(self.manifest.with_file_name("src"));
        }
        let folders = self.manifest.ancestors().skip(1);
        places.extend(folders.flat_map(|folder| SETTINGS.map(|name| folder.join(name))));
        let sources = Sources::new(places);
        Built { outcome, is_overtaken: sources.changed_during(&before, began.1), sources, began }
    }

    /// Adds the sources that it learns of to `places`. After a success they replace the earlier ones.
    fn run_cargo(&self, places: &mut Vec<PathBuf>, scratch: &Path) -> Result<Arc<Program>> {
        let project = self.selection.read().context("The server does not build")?;
        let (mut command, stderr) = (project.build()?, tempfile::NamedTempFile::new_in(scratch)?);
        command
            .args(["--quiet", "--message-format", "json"])
            .args(self.is_release.then_some("--release"));
        let mut cargo = command
            .stdout(Stdio::piped())
            .stderr(stderr.reopen()?)
            .spawn()
            .context("cannot run `cargo`")?;
        let (mut errors, mut manifests, mut made) = (Vec::new(), HashMap::new(), None);
        let mut packages = Vec::new();
        for message in Message::parse_stream(io::BufReader::new(
            cargo.stdout.take().context("Cargo has no output")?,
        ))
        .flatten()
        {
            match message {
                Message::CompilerArtifact(artifact) => {
                    if artifact.package_id.repr.starts_with("path+") {
                        manifests
                            .insert(artifact.package_id, PathBuf::from(artifact.manifest_path));
                    }
                    // It is copied at once, since another build may be waiting for the target folder.
                    made = artifact
                        .executable
                        .map(|path| (copy(path.as_ref(), scratch), PathBuf::from(path)))
                        .or(made);
                }
                Message::BuildScriptExecuted(script)
                    if reads_whole_package(script.out_dir.as_ref()) =>
                {
                    packages.extend(
                        manifests
                            .get(&script.package_id)
                            .and_then(|file| file.parent())
                            .map(Path::to_owned),
                    );
                }
                Message::CompilerMessage(report)
                    if matches!(
                        report.message.level,
                        DiagnosticLevel::Error | DiagnosticLevel::Ice
                    ) =>
                {
                    places.extend(
                        report
                            .message
                            .spans
                            .iter()
                            .map(|span| project.workspace_root.join(&span.file_name)),
                    );
                    errors.extend(report.message.rendered);
                }
                _ => {}
            }
        }
        let manifests = manifests.into_values().chain(packages);
        let Some((program, original)) = cargo.wait()?.success().then_some(made).flatten() else {
            places.extend(manifests);
            let heading = format!(
                "The server does not build, so nothing was run. In {}:",
                project.workspace_root.display()
            );
            return Err(anyhow!("{heading}\n\n{}", report(errors, stderr.path())));
        };
        let listed =
            listed_beside(&original).context("Cargo has not listed the program's sources")?;
        let is_source = |file: &PathBuf| !file.starts_with(&project.target_folder);
        *places = listed
            .iter()
            .map(|file| project.workspace_root.join(file))
            .filter(is_source)
            .chain(manifests)
            .collect();
        Ok(Arc::new(program.context("cannot copy the program")?))
    }
}

fn copy(original: &Path, scratch: &Path) -> io::Result<Program> {
    let folder = tempfile::tempdir_in(scratch)?;
    let path = folder.path().join(original.file_name().unwrap_or_default());
    fs::copy(original, &path)?;
    Ok(Program {
        path,
        folder,
        origin: stamp(original).map(|(modified, size, _)| (modified, size)),
    })
}

/// The first errors, since the later ones often follow from them. Without any, it is Cargo itself that has failed.
fn report(mut errors: Vec<String>, stderr: &Path) -> String {
    errors.retain(|error| !error.starts_with("error: aborting due to"));
    if errors.is_empty() {
        return last_words(stderr, MAX_REPORT_BYTES);
    }
    let mut text = String::new();
    for (shown, error) in errors.iter().enumerate() {
        if shown > 0 && text.len() + error.len() > MAX_REPORT_BYTES {
            return format!("{text}{} more errors are left out.", errors.len() - shown);
        }
        text += &String::from_utf8_lossy(&error.as_bytes()[..error.len().min(MAX_REPORT_BYTES)]);
    }
    text.trim_end().to_owned()
}

/// The end of a file of what a process has printed.
pub(super) fn last_words(file: &Path, most_bytes: usize) -> String {
    let read = || {
        let (mut file, mut bytes) = (fs::File::open(file)?, Vec::new());
        file.seek(io::SeekFrom::Start(file.metadata()?.len().saturating_sub(most_bytes as u64)))?;
        file.take(most_bytes as u64).read_to_end(&mut bytes).map(|_| bytes)
    };
    String::from_utf8_lossy(&read().unwrap_or_default()).trim().to_owned()
}
