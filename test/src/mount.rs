//! A Secret's files, laid out and swapped as a kubelet does it.

use std::{collections::BTreeMap, fs, os::unix::fs::symlink, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

pub type Files = BTreeMap<String, Vec<u8>>;

pub fn files_of(secret: &Value) -> Files {
    let entries = secret["data"].as_object().into_iter().flatten();
    entries.map(|(name, data)| (name.clone(), BASE64_STANDARD.decode(data.as_str().unwrap()).unwrap())).collect()
}

pub fn data_of(files: &Files) -> Value {
    files.iter().map(|(name, contents)| (name.clone(), BASE64_STANDARD.encode(contents))).collect()
}

/// Each file is a link through `..data`, and only that link changes.
pub fn project(folder: &Path, files: &Files) {
    let version = format!("..{}", fastrand::u64(..));
    fs::create_dir_all(folder.join(&version)).unwrap();
    for (name, contents) in files {
        fs::write(folder.join(&version).join(name), contents).unwrap();
        _ = symlink(Path::new("..data").join(name), folder.join(name));
    }
    let previous = fs::read_link(folder.join("..data"));
    symlink(&version, folder.join("..data_tmp")).unwrap();
    fs::rename(folder.join("..data_tmp"), folder.join("..data")).unwrap();
    if let Ok(previous) = previous {
        fs::remove_dir_all(folder.join(previous)).unwrap();
    }
}
