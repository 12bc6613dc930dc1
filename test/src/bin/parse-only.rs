//! The baselines of `scripts/bench --check`: one thread that reads a file, or a folder's files, and only parses them.

use std::{env, error::Error, fs, hint::black_box, path::PathBuf};

use serde_json::Value;
use serde_saphyr::granit_parser::{self, Parser};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, mode, path] = &*Vec::from_iter(env::args()) else { return Err("usage: values|events PATH".into()) };
    let mut files = vec![PathBuf::from(path)];
    if fs::metadata(path)?.is_dir() {
        files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    }
    for file in files {
        let text = fs::read_to_string(file)?;
        if mode == "events" {
            for event in Parser::new_from_str_with_options(&text, granit_parser::options! { emit_comments: false }) {
                black_box(event?);
            }
        } else {
            // One document at a time, so that no time goes into holding them all.
            for document in text.split("\n---\n") {
                black_box(serde_saphyr::from_str::<Value>(document)?);
            }
        }
    }
    Ok(())
}
