//! `--make-symlinks`.

use std::{env, fs, os::unix::fs::symlink};

use anyhow::Context;

/// Links each role's name to this binary, in its folder. The links are relative, so the folder can be moved.
pub(crate) fn make(roles: &[String]) -> anyhow::Result<()> {
    let binary = env::current_exe().and_then(fs::canonicalize).context("cannot find this binary")?;
    let name = binary.file_name().context("this binary has no name")?;
    for link in roles.iter().map(|role| binary.with_file_name(role)) {
        if !fs::canonicalize(&link).is_ok_and(|target| target == binary) {
            symlink(name, &link).with_context(|| format!("cannot create {}", link.display()))?;
        }
    }
    Ok(())
}
