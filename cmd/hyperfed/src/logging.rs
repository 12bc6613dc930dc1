//! Logs on standard error, as text or as JSON, one record a line.

use std::io::{self, Write};

use clap::{Arg, Args, ValueEnum};
use log::{
    LevelFilter, Record,
    kv::{self, VisitSource},
};

/// From this `--v` up, as is usual in Kubernetes, debug records are written.
const DEBUG_VERBOSITY: u8 = 4;

#[derive(Args)]
#[group(skip)]
#[command(next_help_heading = "Logging")]
pub(crate) struct Flags {
    /// Verbosity; from 4 up, allowed reviews are logged too
    #[arg(short, long, global = true, value_name = "LEVEL", default_value_t = 0)]
    v: u8,

    /// How each record is written
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    log_format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Flags {
    pub(crate) fn start(&self) {
        let (format, level) =
            (self.log_format, if self.v >= DEBUG_VERBOSITY { LevelFilter::Debug } else { LevelFilter::Info });
        env_logger::Builder::new()
            .filter_level(LevelFilter::Error)
            // kube's records repeat errors that are reported with more context, and may hold whole objects.
            .filter_module("kube", LevelFilter::Off)
            // One for each malformed request, which anyone can send.
            .filter_module("actix_http", LevelFilter::Off)
            .filter_module("hyperfed", level)
            .format(move |out, record| format.write(out, record))
            .init();
    }
}

/// Reports the error that ends the program.
pub(crate) fn fatal(error: &anyhow::Error) {
    log::error!("{error:#}");
}

/// klog's other flags, which KubeFed took and charts may still pass.
pub(crate) fn ignored_klog_flags() -> impl Iterator<Item = Arg> {
    let switches =
        ["add_dir_header", "alsologtostderr", "logtostderr", "one_output", "skip_headers", "skip_log_headers"];
    let with_values = [
        "log_backtrace_at",
        "log_dir",
        "log_file",
        "log_file_max_size",
        "log_flush_frequency",
        "stderrthreshold",
        "vmodule",
    ];
    let flag = |name: &'static str| {
        let dashed = name.contains('_').then(|| name.replace('_', "-"));
        Arg::new(name).long(name).aliases(dashed).global(true).hide(true)
    };
    let switches = switches.map(|name| flag(name).num_args(0..=1).require_equals(true));
    switches.into_iter().chain(with_values.map(flag))
}

impl Format {
    fn write(self, out: &mut impl Write, record: &Record) -> io::Result<()> {
        let time = format!("{:.3}", jiff::Timestamp::now());
        let (level, message) = (record.level(), record.args().to_string());
        let mut fields = Fields(Vec::new());
        record.key_values().visit(&mut fields).map_err(io::Error::other)?;
        match self {
            Self::Text => {
                write!(out, "{time} {level:<5} {}", message.replace(char::is_control, " "))?;
                for (key, value) in fields.0 {
                    // Users choose some values, so anything that could pass for another field or line is quoted.
                    if value.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"=".contains(&byte)) {
                        write!(out, " {key}={value}")?;
                    } else {
                        write!(out, " {key}={value:?}")?;
                    }
                }
                writeln!(out)
            }
            Self::Json => {
                let head = [("time", time), ("level", level.as_str().to_ascii_lowercase()), ("message", message)];
                let all = head.into_iter().map(|(key, value)| (key.to_owned(), value)).chain(fields.0);
                writeln!(out, "{}", all.collect::<serde_json::Value>())
            }
        }
    }
}

/// A record's fields, without the empty ones.
struct Fields(Vec<(String, String)>);

impl VisitSource<'_> for Fields {
    fn visit_pair(&mut self, key: kv::Key, value: kv::Value) -> Result<(), kv::Error> {
        self.0.extend(Some((key.to_string(), value.to_string())).filter(|(_, value)| !value.is_empty()));
        Ok(())
    }
}
