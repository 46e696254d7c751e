//! The folders that a session's SQL may touch. [`Confinement::check`] alone decides, before a path is opened.

use std::io::{self, ErrorKind::PermissionDenied};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};

/// Folders, with their links resolved. The default allows every path.
#[derive(Clone, Debug, Default)]
pub struct Confinement(Option<Arc<[PathBuf]>>);

impl Confinement {
    pub fn to(folders: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let real = |folder: &Path| {
            let is_folder = |real: PathBuf| real.is_dir().then_some(real).ok_or(io::ErrorKind::NotADirectory.into());
            folder.canonicalize().and_then(is_folder).map_err(|cause| Error::from(cause).in_file(folder))
        };
        Ok(Self(Some(folders.into_iter().map(|folder| real(folder.as_ref())).collect::<Result<_>>()?)))
    }

    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    /// Fails unless `path`, which need not exist, leads to a file or folder inside.
    ///
    /// The refusal is the same whether or not something is there, and names nothing that lies behind a link.
    pub fn check(&self, path: &Path) -> Result<()> {
        let Some(folders) = &self.0 else { return Ok(()) };
        let is_inside = |real: &Path| folders.iter().any(|folder| real.starts_with(folder));
        let start = if path.is_absolute() { PathBuf::new() } else { std::env::current_dir()? };
        let is_on_the_way = |real: &Path| folders.iter().chain([&start]).any(|folder| folder.starts_with(real));
        let (mut real, mut walked) = (start.clone(), PathBuf::new());
        for part in path.components() {
            let was_inside = is_inside(&real);
            if part == Component::ParentDir && !was_inside && !is_on_the_way(&real) {
                return Err(outside(path));
            }
            real.push(part);
            walked.push(part);
            if part == Component::ParentDir {
                real = real.canonicalize().map_err(|_| outside(path))?;
            } else if real.is_symlink() {
                // Writing to a link that leads nowhere would make its target.
                let target = real.canonicalize().ok().filter(|target| !was_inside || is_inside(target));
                real = target.ok_or_else(|| outside(if was_inside { &walked } else { path }))?;
            }
        }
        match real.metadata() {
            _ if !is_inside(&real) => Err(outside(path)),
            Ok(found) if !found.is_file() && !found.is_dir() => Err(refusal(path, "is a device or a pipe")),
            _ => Ok(()),
        }
    }

    /// A confined session reaches no other machine, nor any server on this one.
    pub fn check_network(&self, address: &str) -> Result<()> {
        if self.is_set() { Err(outside(Path::new(address))) } else { Ok(()) }
    }

    /// Fails if the part of a glob from its first wildcard on could climb, since `.*` also matches `..`.
    pub fn check_wildcards(&self, pattern: &Path, root: &Path) -> Result<()> {
        let mut names = pattern.iter().skip(root.iter().count());
        if self.is_set() && names.any(|name| name.as_encoded_bytes().starts_with(b".")) {
            return Err(outside(pattern));
        }
        Ok(())
    }
}

fn outside(path: &Path) -> Error {
    refusal(path, "leads outside the allowed folders")
}

fn refusal(path: &Path, reason: &str) -> Error {
    Error::of_kind(
        ErrorKind::Io(PermissionDenied),
        format!("this session may not use `{}`: it {reason}", path.display()),
    )
}
