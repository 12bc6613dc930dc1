//! What `check` has to say.

use std::fmt::{self, Display};

use super::{node::Span, objects::Identity};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Severity {
    Error,
    Warning,
}

impl Severity {
    /// Compilers, SARIF and GitHub agree on these words.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Remark {
    pub(super) severity: Severity,
    /// A cause's type, or one of `Syntax`, `Refused` and `Warning`.
    pub(super) reason: &'static str,
    pub(super) field: Option<String>,
    /// The field to point at, if that is another.
    pub(super) shown_at: Option<String>,
    pub(super) message: String,
}

/// A remark, and where in its document it belongs.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub(super) span: Span,
    pub(super) object: Option<Identity>,
    pub(super) remark: Remark,
}

impl Finding {
    pub(super) fn syntax(severity: Severity, span: Span, message: String) -> Self {
        Self { span, object: None, remark: Remark { severity, reason: "Syntax", field: None, shown_at: None, message } }
    }
}

impl Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Identity { kind, name, .. }) = &self.object {
            write!(formatter, "{} {name:?}: ", if kind.is_empty() { "object" } else { kind })?;
        }
        // A warning's field was found in its text.
        if let (Some(field), Severity::Error) = (&self.remark.field, self.remark.severity) {
            write!(formatter, "{field}: ")?;
        }
        formatter.write_str(&self.remark.message)
    }
}
